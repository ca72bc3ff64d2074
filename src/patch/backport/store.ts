import QuickLRU from "quick-lru";
import { git, gitFailure, tryGit } from "../../data/git/git.js";
import { ObjectReader } from "../../data/git/object-reader.js";
import { renamesBetween } from "../../data/git/tree-files.js";
import type { Bytes } from "../../parse/diff/bytes.js";
import { createExtractor, type Extractor } from "../../parse/source/extract.js";
import { isName, Source } from "../merge/source.js";

export const SUBMODULE = "160000";
export const SOURCE_GLOBS = ["c", "h", "S", "inc", "cc", "cpp", "hpp"].map((extension) => `*.${extension}`);
const FOLDER = "40000";

/** A file, a symlink or a submodule. For a submodule, `bytes` is its commit hash. */
export interface Entry {
  mode: string;
  bytes: Bytes;
}

/** One path of a commit. A side is undefined where it does not exist. */
export interface ChangedFile {
  oldPath: string;
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

type Listing = Map<string, { mode: string; oid: string }>;

/** Reads a repository's objects, and remembers what a search for prerequisites asks again and again. */
export class Store {
  readonly #reader: ObjectReader;
  readonly #answers = new QuickLRU<string, Promise<unknown>>({ maxSize: 2000 });
  readonly #holders = new Map<string, string[]>();
  readonly #searches = new Map<string, (name: string) => Promise<string[]>>();
  readonly #sources = new QuickLRU<Bytes, Source>({ maxSize: 50 });

  private constructor(
    readonly repository: string,
    private readonly extract: Extractor,
    readonly signal: AbortSignal | undefined,
  ) {
    this.#reader = new ObjectReader(repository, "contents");
  }

  static async using<Value>(
    repository: string,
    signal: AbortSignal | undefined,
    work: (store: Store) => Promise<Value>,
  ): Promise<Value> {
    const store = new Store(repository, await createExtractor(), signal);
    return work(store).finally(() => store.#reader.close());
  }

  #once<Value>(question: unknown[], work: () => Promise<Value>): Promise<Value> {
    const key = JSON.stringify(question);
    const answer = this.#answers.get(key) ?? work();
    this.#answers.set(key, answer);
    return answer as Promise<Value>;
  }

  git(...args: string[]): Promise<string> {
    return this.#once(args, () => git(this.repository, args, { signal: this.signal }));
  }

  source(path: string, bytes: Bytes): Source {
    const known = this.#sources.get(bytes);
    const source = known?.path === path ? known : new Source(path, bytes, this.extract);
    this.#sources.set(bytes, source);
    return source;
  }

  async #entry(mode: string, oid: string): Promise<Entry | undefined> {
    if (Number(mode) === 0 || mode === FOLDER) return undefined;
    if (mode === SUBMODULE) return { mode, bytes: oid };
    const blob = await this.#reader.read(oid);
    if (!blob) throw gitFailure(this.repository, ["cat-file"], `the object ${oid} is missing`);
    return { mode, bytes: blob.content.toString("latin1") };
  }

  /** The entries of a folder in a commit; empty if there is no such folder. */
  list(commit: string, folder: string): Promise<Listing> {
    return this.#once(["list", commit, folder], async () => {
      const place = folder ? ["--", `${folder}/`] : [];
      const listed = await this.git("ls-tree", "-z", "--full-tree", commit, ...place);
      const rows = [...listed.matchAll(/0?(\d+) \w+ (\w+)\t([^\0]+)\0/g)];
      return new Map(rows.map(([, mode = "", oid = "", path = ""]) => [path, { mode, oid }]));
    });
  }

  async read(commit: string, path: string): Promise<Entry | undefined> {
    const listed = (await this.list(commit, folderOf(path))).get(path);
    return listed && this.#entry(listed.mode, listed.oid);
  }

  async changedFiles(from: string, to: string): Promise<ChangedFile[]> {
    const listed = await this.git("diff-tree", "-r", "-z", "--raw", "-M", from, to);
    const rows = [...listed.matchAll(/:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/g)];
    return Promise.all(
      rows.map(async ([, oldMode = "", mode = "", oldOid = "", oid = "", oldPath, path = ""]) => ({
        oldPath: oldPath ?? path,
        path,
        before: await this.#entry(oldMode, oldOid),
        after: await this.#entry(mode, oid),
      })),
    );
  }

  renames(from: string, to: string): Promise<Map<string, string>> {
    return this.#once(["renames", from, to], () => renamesBetween(this.repository, from, to));
  }

  /** Lets something faster than `git grep` search one commit. */
  searchWith(commit: string, search: (name: string) => Promise<string[]>): void {
    this.#searches.set(commit, search);
  }

  /** For each name, the C files of a commit that contain it as a word. */
  async filesWith(commit: string, names: string[]): Promise<Map<string, string[]>> {
    const keyOf = (name: string): string => `${commit} ${name}`;
    const unknown = names.filter((name) => !this.#holders.has(keyOf(name)));
    const search = this.#searches.get(commit);
    const found = search || unknown.length === 0 ? undefined : await this.#grep(commit, unknown);
    for (const name of unknown)
      this.#holders.set(keyOf(name), search ? await search(name) : [...(found?.get(name) ?? [])]);
    return new Map(names.map((name) => [name, this.#holders.get(keyOf(name)) ?? []]));
  }

  async #grep(commit: string, names: string[]): Promise<Map<string, Set<string>>> {
    const format = [
      "-z",
      "-o",
      "-a",
      "--no-line-number",
      "--no-column",
      "--no-color",
      "--full-name",
      "--no-recurse-submodules",
    ];
    const args = ["grep", ...format, "-E", "-w", "-f", "-", commit, "--", ...SOURCE_GLOBS];
    // One alternation, since git makes a pass over the files for each pattern.
    const pattern = names.filter(isName).join("|");
    const options = { input: `${pattern}\n`, env: { GIT_LITERAL_PATHSPECS: "0" }, signal: this.signal };
    const { ok, stdout, stderr } = await tryGit(this.repository, args, options);
    if (!ok && stderr) throw gitFailure(this.repository, args, stderr);
    const found = new Map(names.map((name) => [name, new Set<string>()]));
    for (const [, path = "", name = ""] of stdout.toString().matchAll(/^[^:]+:([^\0]+)\0(\w+)$/gm))
      found.get(name)?.add(path);
    return found;
  }
}

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
