import { CallerError } from "../../contract/errors.js";
import { REF_FOLDERS } from "../git/watch-ref.js";
import type { Database } from "./database.js";
import { listRefs, listRevisions, type Ref, type Revision, shortRefName } from "./revisions.js";

/** The setting that names the commit which `catchUp` is indexing for a query, until all its stages are done. */
export const CATCHING_UP = "catching-up";

/** The indexed revisions, and the branches and tags as they stood when the repository was last indexed. */
export class RevisionNames {
  /** Newest first. */
  readonly revisions: Revision[];
  readonly #database: Database;
  readonly #repo: string;
  #refs: Ref[] | undefined;
  #byName: Map<string, Ref> | undefined;

  constructor(database: Database, repo: string) {
    this.#database = database;
    this.#repo = repo;
    this.revisions = listRevisions(database);
  }

  get refs(): Ref[] {
    this.#refs ??= listRefs(this.#database);
    return this.#refs;
  }

  /** The ref that a name stood for, with git's order of preference. */
  ref(name: string): Ref | undefined {
    this.#byName ??= new Map(this.refs.map((ref) => [ref.name, ref]));
    return REF_FOLDERS.map((prefix) => this.#byName?.get(prefix + name)).find(Boolean);
  }

  recorded(name: string): string | undefined {
    return this.ref(name)?.sha;
  }

  /** Whether a commit is indexed, and no query is still adding a stage to it. */
  isReady(sha: string): boolean {
    const revision = this.withHash(sha);
    if (!revision) return false;
    const isWhole = revision.fileCount !== null && revision.commitCount !== null;
    return isWhole || this.#database.setting(CATCHING_UP) !== sha;
  }

  /** The short names of the tags and branches that point at a commit, tags first. */
  namesOf(sha: string): string[] {
    const refs = this.refs.filter((ref) => ref.sha === sha && !ref.name.endsWith("HEAD"));
    const isTag = ({ name }: Ref): number => Number(name.startsWith("refs/tags/"));
    return refs.sort((a, b) => isTag(b) - isTag(a)).map(({ name }) => shortRefName(name));
  }

  /** A commit's tag or else its short hash: a label that stays true when branches move. */
  tagOrHash(sha: string): string {
    const tag = this.refs.find((ref) => ref.sha === sha && ref.name.startsWith("refs/tags/"));
    return tag ? shortRefName(tag.name) : sha.slice(0, 12);
  }

  label(sha: string): string {
    return this.namesOf(sha)[0] ?? sha.slice(0, 12);
  }

  withHash(sha: string | undefined): Revision | undefined {
    return this.revisions.find((revision) => revision.sha === sha);
  }

  /**
   * The indexed revision that `rev` names. `current` is the commit that git resolves `rev` to, and overrides the
   * recorded ref, since a branch that has moved names another revision.
   */
  find(rev: string, current: string | undefined): Revision {
    const byPrefix = /^[0-9a-f]{4,}$/i.test(rev)
      ? this.revisions.filter(({ sha }) => sha.startsWith(rev.toLowerCase()))
      : [];
    const found = this.withHash(
      current ?? this.recorded(rev) ?? (byPrefix.length === 1 ? byPrefix[0]?.sha : undefined),
    );
    if (found) return found;

    const command = `Run \`faultline index ${this.#repo} --rev ${rev}\``;
    const before = this.withHash(this.recorded(rev));
    if (before) {
      const remedy = `${command}, or ask --rev ${before.sha.slice(0, 12)}.`;
      throw new CallerError("not-indexed", `${rev} has moved since it was indexed.`, remedy);
    }
    const others = this.revisions.slice(0, 5).map(({ sha }) => this.label(sha));
    const remedy = others.length > 0 ? `${command}, or ask one that is, such as ${others.join(", ")}.` : `${command}.`;
    throw new CallerError("not-indexed", `Revision "${rev}" of ${this.#repo} is not indexed.`, remedy);
  }
}
