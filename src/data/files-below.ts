import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { CallerError } from "../contract/errors.js";

/** A file itself, or the files below a folder in the order of their paths; undefined if there is no such path. */
export async function filesBelow(path: string): Promise<string[] | undefined> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return found && [path];
  const entries = await readdir(path, { recursive: true, withFileTypes: true }).catch((error: Error) => {
    throw new CallerError("bad-input", `Cannot list ${path}: ${error.message}.`, "Name a folder that you may read.");
  });
  // Pipes and devices are skipped, since reading one might never end.
  const files = entries.filter((entry) => entry.isFile() || entry.isSymbolicLink());
  return files.map((entry) => join(entry.parentPath, entry.name)).sort();
}
