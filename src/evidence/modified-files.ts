import QuickLRU from "quick-lru";
import { hasEscapes } from "../contract/path-spelling.js";
import { gitIndexOf } from "../data/git/git-folders.js";
import { readChangedPaths } from "../data/git/status.js";
import { findWorktreeFile, settledStamp } from "../data/git/worktree-file.js";
import type { Snapshot } from "./snapshot.js";
import { fileAt } from "./symbols/definitions.js";

/** Past this many files, having git look at the whole tree is quicker than reading each. */
const MOST_COMPARED = 500;
const KEPT_VERDICTS = 50_000;

const verdicts = new WeakMap<Snapshot, QuickLRU<string, { stamp: string | undefined; isModified: boolean }>>();

/** Adds the value of every `path` field in an answer, at any depth, to `paths`. */
export function collectPaths(value: unknown, paths: Set<string>): void {
  if (value === null || typeof value !== "object") return;
  if ("path" in value && typeof value.path === "string") paths.add(value.path);
  for (const inner of Object.values(value)) collectPaths(inner, paths);
}

/** Which of `paths` are files of HEAD that are modified or deleted in the working tree. */
export async function modifiedAmong(head: Snapshot, paths: Set<string>): Promise<string[]> {
  const top = head.index.location.repositoryPath;
  if (paths.size === 0 || !head.hasCode || !gitIndexOf(top)) return [];
  const known = verdicts.get(head) ?? new QuickLRU({ maxSize: KEPT_VERDICTS });
  verdicts.set(head, known);

  const files = [...paths].map((path) => {
    const [stamp, verdict] = [settledStamp(top, path), known.get(path)];
    return { path, stamp, isModified: stamp && verdict?.stamp === stamp ? verdict.isModified : undefined };
  });
  const unsure = files.filter(({ isModified }) => isModified === undefined);
  const changed = await changedAmong(
    head,
    unsure.map(({ path }) => path),
  );
  for (const { path, stamp } of unsure) known.set(path, { stamp, isModified: changed.has(path) });
  return files.flatMap(({ path, isModified }) => ((isModified ?? changed.has(path)) ? path : []));
}

async function changedAmong(head: Snapshot, paths: string[]): Promise<Set<string>> {
  const top = head.index.location.repositoryPath;
  if (paths.length > MOST_COMPARED) return new Set(await readChangedPaths(top, []));
  const suspects = paths.filter((path) => {
    const committed = fileAt(head, path)?.oid;
    return committed && findWorktreeFile(top, path, committed)?.oid !== committed;
  });
  // A different hash is not always an edit, so git has to confirm it: git may have converted the line endings, or left
  // the file out of a sparse checkout.
  return new Set(suspects.length > 0 ? await readChangedPaths(top, suspects.some(hasEscapes) ? [] : suspects) : []);
}
