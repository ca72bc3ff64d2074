import { CallerError } from "../../contract/errors.js";
import type { Scope } from "../../contract/scope.js";
import { amount, counted } from "../../contract/wording.js";
import { changedPaths, diffOfPaths, emptyTree, mergeBase } from "../../data/git/range.js";
import { differingFiles } from "../../data/git/trees.js";
import { languageOf } from "../../parse/source/extract.js";
import type { Context } from "../context.js";
import type { Snapshot } from "../snapshot.js";
import type { Change } from "./change.js";

/** More files than this take too long to parse for one query. */
const MOST_OVERLAID_FILES = 1000;

/**
 * The change that a commit or a range makes. Neither end has to be indexed: the source files that differ from an
 * indexed revision are read from git and overlaid on that revision.
 */
export async function changeOfRange(range: string, { repo, rev }: Scope, context: Context): Promise<Change> {
  const indexed = await context.snapshot({ repo, rev });
  const { names, location } = indexed.index;
  const folder = location.repositoryPath;
  const { from, to } = await endsOf(range, indexed);
  const start = from ?? (await emptyTree(folder));
  const paths = await changedPaths(folder, start, to);
  const base = [to, start].find((sha) => names.withHash(sha)?.fileCount) ?? indexed.revision.sha;
  const notes: string[] = [];

  async function snapshotAt(sha: string, only?: Set<string>): Promise<Snapshot> {
    if (names.withHash(sha)?.fileCount) return context.snapshot({ repo, rev: sha });
    const differing = (await differingFiles(folder, base, sha))
      .filter(({ path, before, after }) => before !== after && languageOf(path) !== "text" && (only?.has(path) ?? true))
      .map(({ path }) => path);
    const [name, files] = [sha.slice(0, 12), counted(differing.length, "source file")];
    if (differing.length > MOST_OVERLAID_FILES) {
      const problem = `${name} is not indexed, and differs from ${names.tagOrHash(base)} in ${files}: over ${amount(MOST_OVERLAID_FILES)}.`;
      throw new CallerError(
        "not-indexed",
        problem,
        `Run \`faultline index ${location.name} --rev ${name} --only code\`.`,
      );
    }
    if (!only)
      notes.push(`${name} is not indexed. Its code is that of ${names.tagOrHash(base)}, with ${files} read from git.`);
    return context.snapshot({ repo, rev: base, patch: (await diffOfPaths(folder, base, sha, differing)) || undefined });
  }

  const after = await snapshotAt(to);
  const before = await snapshotAt(start, new Set(paths.flatMap(({ path, oldPath }) => [path, oldPath])));
  return { before, after, indexed, baseCommit: from ?? null, commit: to, paths, notes };
}

/** Resolves a range's ends. As in `git log`, FROM..TO is what TO has and FROM lacks, so it starts at the merge base. */
async function endsOf(range: string, { index, revision }: Snapshot): Promise<{ from: string | undefined; to: string }> {
  async function find(name: string): Promise<string> {
    const sha = name === "" ? revision.sha : await index.currentCommit(name);
    if (sha) return sha;
    const problem = `${index.location.repositoryPath} has no commit "${name}".`;
    throw new CallerError("not-found", problem, "Give a commit or FROM..TO that it has, or a patch that exists.");
  }
  const [, first, last] = /^(.*?)\.{2,3}(?!\/)(.*)$/.exec(range) ?? [];
  if (first === undefined || last === undefined) {
    const to = await find(range.replace(/\^!$/, ""));
    return { from: await index.currentCommit(`${to}^`), to };
  }
  const to = await find(last);
  const from = await mergeBase(index.location.repositoryPath, await find(first), to);
  if (from) return { from, to };
  throw new CallerError("bad-input", `The ends of ${range} share no commit.`, "Name a base in the history of its end.");
}
