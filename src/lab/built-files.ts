// A sandboxed build may be untrusted. These helpers refuse symlinks and special files in its output, which could lead
// this process out of the tree or block it.
import { lstat, readdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";

/** Whether `path`, below the trusted `folder`, is a regular file with no symlink in any component. */
export async function isPlainFile(folder: string, path: string): Promise<boolean> {
  const real = await realpath(join(folder, path)).catch(() => undefined);
  return real !== undefined && real === join(await realpath(folder), path) && (await lstat(real)).isFile();
}

/** A file's text, or an empty string unless `isPlainFile` accepts it. */
export async function readBuilt(folder: string, path: string): Promise<string> {
  return (await isPlainFile(folder, path)) ? readFile(join(folder, path), "utf8") : "";
}

/** The regular files below a folder, as relative paths. */
export async function listBuilt(folder: string, below = ""): Promise<string[]> {
  const entries = await readdir(join(folder, below), { withFileTypes: true });
  const inner = entries.filter((entry) => entry.isDirectory()).map(({ name }) => listBuilt(folder, join(below, name)));
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(below, name));
  return [...files, ...(await Promise.all(inner)).flat()];
}
