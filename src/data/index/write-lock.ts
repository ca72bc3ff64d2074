import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import type { Supervision } from "../../contract/progress.js";

/**
 * Waits until no other process holds the named lock on a folder, and returns the function that releases it.
 * The lock is an empty SQLite database because the system drops its lock when the holder dies, however it dies.
 */
export async function lockFolder(
  folder: string,
  name: string,
  { signal, onProgress }: Supervision,
): Promise<() => void> {
  const lock = new Sqlite(join(folder, `${name}.lock`), { timeout: 0 });
  try {
    for (let tries = 0; !tryLock(lock); tries++) {
      if (tries === 0) onProgress?.({ stage: "waiting", message: "another process is writing to this index" });
      await sleep(100, undefined, { signal });
    }
  } catch (error) {
    lock.close();
    throw error;
  }
  return () => lock.close();
}

function tryLock(lock: Sqlite.Database): boolean {
  try {
    // With its journal in memory, taking the lock writes nothing, and so works on a full disk.
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return true;
  } catch (error) {
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") return false;
    throw error;
  }
}
