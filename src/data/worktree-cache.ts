// What makes the next question about a working tree quicker. Any of it may be deleted, and a home that cannot be
// written does without.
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

/** Several processes may write at once, and a reader sees the whole file of one. */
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

/** git reads again any file that is as new as its index, so the copy must not seem newer than the original. */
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
    // A git that was killed leaves its lock.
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
