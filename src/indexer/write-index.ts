import type { Supervision } from "../contract/progress.js";
import { lockFolder } from "../data/file-lock.js";
import type { IndexLocation } from "../data/index/catalog.js";
import { Database } from "../data/index/database.js";
import { markOldPaths } from "../data/index/old-paths.js";
import { explainStorageError } from "../data/index/storage-errors.js";

/** Runs work as the index's only writer. Whatever it has not committed when it ends is undone. */
export async function writeIndex<Result>(
  { folder, databaseFile }: IndexLocation,
  supervision: Supervision,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  let unlock: (() => void) | undefined;
  let database: Database | undefined;
  try {
    unlock = await lockFolder(folder, "write", supervision);
    database = new Database(databaseFile, "write");
    markOldPaths(database);
    return await work(database);
  } catch (error) {
    throw explainStorageError(error, folder);
  } finally {
    database?.close();
    unlock?.();
  }
}
