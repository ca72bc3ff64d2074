// A build in the sandbox may be a stranger's. What it leaves must not lead this process out of the tree, or block it.
import { lstat, readdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";

/** Whether the path, below a folder of ours, is a plain file that no link leads to. */
export async function isPlainFile(folder: string, path: string): Promise<boolean> {
  const real = await realpath(join(folder, path)).catch(() => undefined);
  return real !== undefined && real === join(await realpath(folder), path) && (await lstat(real)).isFile();
}

/** Empty unless it is a plain file. */
export async function readBuilt(folder: string, path: string): Promise<string> {
  return (await isPlainFile(folder, path)) ? readFile(join(folder, path), "utf8") : "";
}

/** The plain files below a folder, from its top. */
export async function listBuilt(folder: string, below = ""): Promise<string[]> {
  const entries = await readdir(join(folder, below), { withFileTypes: true });
  const inner = entries.filter((entry) => entry.isDirectory()).map(({ name }) => listBuilt(folder, join(below, name)));
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(below, name));
  return [...files, ...(await Promise.all(inner)).flat()];
}
