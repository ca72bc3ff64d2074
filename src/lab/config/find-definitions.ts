import { posix } from "node:path";
import type { DefinitionSummary } from "../../contract/operations/symbols.js";
import { gitFailure, tryGit } from "../../data/git/git.js";
import { createExtractor, languageOf } from "../../parse/source/extract.js";
import type { KernelTree } from "./kernel-tree.js";

/** Finds the functions with these names. A name may contain only letters, digits and underscores. */
export type FindDefinitions = (names: string[]) => Promise<DefinitionSummary[]>;

export interface DefinitionReader {
  inFile(path: string): Promise<DefinitionSummary[]>;
  /** Finds definitions with `git grep`, for a revision that is not indexed. */
  search: FindDefinitions;
}

const OUTSIDE_THE_KERNEL = ["tools", "Documentation", "scripts"];
/** These are skipped: they are a third of the tree's bytes, and define no function. */
const REGISTER_HEADERS = "drivers/gpu/drm/amd/include/asic_reg";

export async function openDefinitionReader(
  tree: KernelTree,
  sourceArchitecture: string,
  signal: AbortSignal | undefined,
): Promise<DefinitionReader> {
  const extract = await createExtractor();
  const known = new Map<string, DefinitionSummary[]>();
  const architectures = new Set([...tree.files.keys()].flatMap((path) => /^arch\/[^/]+(?=\/)/.exec(path)?.[0] ?? []));
  architectures.delete(posix.join("arch", sourceArchitecture));
  const skipped = [...OUTSIDE_THE_KERNEL, REGISTER_HEADERS, ...architectures].map((path) => `:(exclude)${path}`);

  async function inFile(path: string): Promise<DefinitionSummary[]> {
    const found =
      known.get(path) ??
      extract(String(await tree.read(path)), languageOf(path))
        .definitions.filter(({ kind }) => kind === "function")
        .map((definition) => ({ ...definition, path }));
    known.set(path, found);
    return found;
  }

  /** The files with one of the names on a line that is not indented, as the head of a definition is. */
  async function grep(names: string[], globs: string[]): Promise<string[]> {
    const calls = names.flatMap((name) => /^(?:compat_)?sys_(\w+)/.exec(name)?.[1] ?? []);
    const heads = [`^(?:[A-Za-z_].*\\W)?(?:${names.join("|")})\\b`];
    if (calls.length > 0) heads.push(`^\\w*SYSCALL\\w*\\((?:${calls.join("|")})\\b`);
    const run = (syntax: string[], patterns: string[]) => {
      const args = ["grep", "-l", "-z", "--no-recurse-submodules", ...syntax, "-f", "-", tree.commit];
      const options = { input: `${patterns.join("\n")}\n`, env: { GIT_LITERAL_PATHSPECS: "0" }, signal };
      return tryGit(tree.folder, [...args, "--", ...globs, ...skipped], options);
    };
    let found = await run(["-P"], [heads.join("|")]);
    // Some builds of git lack -P. Fall back to fixed strings, since -E takes nine times as long.
    if (/Perl|PCRE/.test(found.stderr)) {
      found = await run(["-F"], [...names, ...calls.flatMap((call) => [`(${call},`, `0(${call})`])]);
    }
    if (!found.ok && found.stderr) throw gitFailure(tree.folder, ["grep"], found.stderr);
    const paths = String(found.stdout).split("\0");
    return paths.map((path) => path.slice(tree.commit.length + 1)).filter((path) => tree.files.has(path));
  }

  async function searchIn(globs: string[], names: string[]): Promise<DefinitionSummary[]> {
    const found: DefinitionSummary[] = [];
    for (const path of names.length > 0 ? await grep(names, globs) : []) {
      signal?.throwIfAborted();
      found.push(...(await inFile(path)).filter(({ name }) => names.includes(name)));
    }
    return found;
  }

  return {
    inFile,
    async search(names) {
      const [inSources, inHeaders] = await Promise.all([searchIn(["*.c", "*.S"], names), searchIn(["*.h"], names)]);
      return [...inSources, ...inHeaders];
    },
  };
}
