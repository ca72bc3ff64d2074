import { createHash } from "node:crypto";
import { lstatSync, readFileSync, realpathSync, type Stats } from "node:fs";
import QuickLRU from "quick-lru";
import { MAX_FILE_BYTES } from "../../contract/history-facts.js";
import { hasEscapes, pathBytes } from "../../contract/path-spelling.js";
import { stampOf } from "../file-stamp.js";

/** A regular file of a working tree, as it is now. */
export interface WorktreeFile {
  path: string;
  /** The hash that git would give its bytes; empty if it is too large to read. */
  oid: string;
  size: number;
}

/** The coarsest timestamp granularity allowed for. A file newer than this could be rewritten and keep its stamp. */
const SETTLED_MS = 2000;
const hashes = new QuickLRU<string, { stamp: string; oid: string }>({ maxSize: 10_000 });

export function placeOf(top: string, path: string): string | Buffer {
  return hasEscapes(path) ? Buffer.concat([Buffer.from(`${top}/`), pathBytes(path)]) : `${top}/${path}`;
}

/** A regular file's contents, or else undefined. A symlink is never followed, as it may lead out of the tree. */
export function readWorktreeFile(top: string, path: string): Buffer | undefined {
  const [place, real] = [placeOf(top, path), placeOf(realpathSync.native(top), path)];
  return unlessGone(() =>
    realpathSync.native(place, "buffer").equals(Buffer.from(real)) ? readFileSync(place) : undefined,
  );
}

const statsOf = (top: string, path: string): Stats | undefined =>
  unlessGone(() => lstatSync(placeOf(top, path), { throwIfNoEntry: false }));
const hasSettled = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs > SETTLED_MS;

/** A stamp that the next write is sure to change; undefined for a file that is absent or has only just been written. */
export function settledStamp(top: string, path: string): string | undefined {
  const stats = statsOf(top, path);
  return stats && hasSettled(stats) ? stampOf(stats) : undefined;
}

/** `commit` is any hash of the repository, whose length tells SHA-1 from SHA-256. */
export function findWorktreeFile(top: string, path: string, commit: string): WorktreeFile | undefined {
  const stats = statsOf(top, path);
  if (!stats?.isFile()) return undefined;
  const { size } = stats;
  if (size > MAX_FILE_BYTES) return { path, oid: "", size };
  const [key, stamp] = [`${top}/${path}`, stampOf(stats)];
  const known = hashes.get(key);
  if (known?.stamp === stamp) return { path, oid: known.oid, size };

  const isSettled = hasSettled(stats);
  const content = readWorktreeFile(top, path);
  if (!content) return undefined;
  const oid = blobHash(content, commit);
  if (isSettled) hashes.set(key, { stamp, oid });
  return { path, oid, size };
}

export function blobHash(content: Buffer, commit: string): string {
  const hash = createHash(commit.length === 64 ? "sha256" : "sha1");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex");
}

/** The result of `read`, or undefined if the file or its folder is gone, as an editor or a build may remove it. */
export function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? ""))
      return undefined;
    throw error;
  }
}
