import QuickLRU from "quick-lru";
import { hasEscapes } from "../contract/path-spelling.js";
import { gitIndexOf } from "../data/git/git-folders.js";
import { readChangedPaths } from "../data/git/status.js";
import { findWorktreeFile } from "../data/git/worktree-file.js";
import type { Snapshot } from "./snapshot.js";
import { fileAt } from "./symbols/definitions.js";

/** Past this many files, having git look at the whole tree is quicker than reading each. */
const MOST_COMPARED = 1000;
/** Whether git takes a file for modified, by its place, its hash and that of the committed version. */
const verdicts = new QuickLRU<string, boolean>({ maxSize: 5000 });

/** Adds every `path` that an answer holds, at any depth. */
export function collectPaths(value: unknown, paths: Set<string>): void {
  if (value === null || typeof value !== "object") return;
  if ("path" in value && typeof value.path === "string") paths.add(value.path);
  for (const inner of Object.values(value)) collectPaths(inner, paths);
}

/** Those of HEAD's files that are modified or deleted in the working tree. */
export async function modifiedAmong(head: Snapshot, paths: Set<string>): Promise<string[]> {
  const top = head.index.location.repositoryPath;
  if (paths.size === 0 || !head.hasCode || !gitIndexOf(top)) return [];
  if (paths.size > MOST_COMPARED) return (await readChangedPaths(top, [])).filter((path) => paths.has(path));

  const suspects = [...paths].flatMap((path) => {
    const committed = fileAt(head, path)?.oid;
    const oid = committed && findWorktreeFile(top, path, committed)?.oid;
    return oid === committed ? [] : { path, key: `${top}/${path} ${oid} ${committed}` };
  });
  // Other bytes are not always an edit: git may have converted the line ends, or left the file out of a sparse checkout.
  const unsure = suspects.filter(({ key }) => !verdicts.has(key));
  if (unsure.length > 0) {
    const among = unsure.map(({ path }) => path);
    const changed = new Set(await readChangedPaths(top, among.some(hasEscapes) ? [] : among));
    for (const { path, key } of unsure) verdicts.set(key, changed.has(path));
  }
  return suspects.flatMap(({ path, key }) => (verdicts.get(key) ? path : []));
}
