import Sqlite from "better-sqlite3";
import { EnvironmentError } from "../../contract/errors.js";

export function damagedIndex(folder: string, reason: string): EnvironmentError {
  const remedy = "Delete that folder, then copy the index again or run `faultline index` on its repository.";
  return new EnvironmentError("damaged-index", `The index in ${folder} is damaged (${reason}).`, remedy);
}

/** Turns SQLite's failures into ones that a user can act on. Any other error is returned as it is. */
export function explainStorageError(error: unknown, folder: string): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error;
  const { code, message } = error;
  if (/CORRUPT|NOTADB/.test(code) || /^(no such (table|column)|unsupported file format)/.test(message)) {
    return damagedIndex(folder, message);
  }
  const problem = `The index in ${folder} cannot be used (${message}).`;
  if (code.includes("BUSY")) return new EnvironmentError("busy", problem, "Close the program that has it open.");
  if (!/FULL|IOERR|CANTOPEN|READONLY/.test(code)) return error;
  return new EnvironmentError("tool-failed", problem, "Check its disk's free space and permissions, and try again.");
}
