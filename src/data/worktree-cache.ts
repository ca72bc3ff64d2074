// A cache that speeds up repeated queries of a working tree. Any of it may be deleted, and write failures are ignored,
// so a read-only home still works.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { digest } from "./digest.js";
import { stampOf } from "./file-stamp.js";

export const worktreeCacheOf = (home: string, top: string): string => join(home, "worktrees", digest(top).slice(0, 16));

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Writes a file atomically, even if several processes write it at once. */
function put(path: string, content: string | Buffer, modified?: Date): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, content, { flush: modified !== undefined });
    if (modified) utimesSync(draft, modified, modified);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/**
 * Copies git's index with a slightly older mtime. git rereads files as new as its index ("racy git"), so a copy that
 * looked newer would hide edits.
 */
export function copyGitIndex(original: string, copy: string): void {
  const modified = new Date(statSync(original).mtimeMs - 1);
  put(copy, readFileSync(original), modified);
}

/** Renews the copy if the original has changed, and returns its path; undefined if there can be none. */
export function keptGitIndex(original: string, copy: string): string | undefined {
  return attempt(() => {
    const stats = statSync(original);
    const isCurrent = attempt(() => statSync(copy) && readFileSync(`${copy}.stamp`, "utf8")) === stampOf(stats);
    if (isCurrent) return copy;
    copyGitIndex(original, copy);
    put(`${copy}.stamp`, stampOf(stats));
    // Remove any stale lock that a killed git left.
    rmSync(`${copy}.lock`, { force: true });
    return copy;
  });
}

/** The text saved under a key, unless a power cut or a full disk has spoilt it. */
export function readSaved(folder: string, key: string): string | undefined {
  const saved = attempt(() => readFileSync(join(folder, key), "utf8")) ?? "";
  const text = saved.slice(saved.indexOf(" ") + 1);
  return saved.startsWith(`${crc32(text)} `) ? text : undefined;
}

/** Saves texts by their keys, and deletes those whose keys are not among `kept`. */
export function save(folder: string, texts: Map<string, string>, kept: Set<string>): void {
  attempt(() => {
    for (const [key, text] of texts) put(join(folder, key), `${crc32(text)} ${text}`);
    for (const key of readdirSync(folder)) if (!kept.has(key)) rmSync(join(folder, key), { force: true });
  });
}
