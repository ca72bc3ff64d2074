// Locks are SQLite files, whose locks end with the process. Node has no flock, and a lock folder would outlive a killed
// holder.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import type { Supervision } from "../contract/progress.js";

export interface FileLock {
  release(): void;
}

/** Runs SQL that needs a lock. If another connection is in the way, it closes this one and returns false. */
function obtains(database: Database.Database, sql: string): boolean {
  try {
    database.exec(sql);
    return true;
  } catch (error) {
    database.close();
    if ((error as { code?: string }).code === "SQLITE_BUSY") return false;
    throw error;
  }
}

/** Takes an exclusive lock, or returns undefined if any process holds it, this one included. */
export function tryLock(path: string, patienceMilliseconds = 0): FileLock | undefined {
  mkdirSync(dirname(path), { recursive: true });
  const database = new Database(path, { timeout: patienceMilliseconds });
  const obtained = obtains(database, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  return obtained ? { release: () => void database.close() } : undefined;
}

/** Whether the lock is held. It writes nothing, but can make a simultaneous `tryLock` with no timeout fail. */
export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const database = new Database(path, { readonly: true, timeout: 0 });
  const free = obtains(database, "PRAGMA schema_version");
  database.close();
  return !free;
}

/** Waits until no other process holds the named lock on a folder, and returns the function that releases it. */
export async function lockFolder(
  folder: string,
  name: string,
  { signal, onProgress }: Supervision,
): Promise<() => void> {
  for (let tries = 0; ; tries++) {
    const lock = tryLock(join(folder, `${name}.lock`));
    if (lock) return lock.release;
    if (tries === 0) onProgress?.({ stage: "waiting", message: `another process is writing to ${folder}` });
    await sleep(100, undefined, { signal });
  }
}
