import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gitFailure, NO_SETTINGS, tryGit } from "../data/git/git.js";
import { createScratchFolder } from "../data/scratch-folder.js";
import { type Bytes, bufferOf } from "../parse/diff/bytes.js";

/** Does the work in a temporary folder that holds the files, so that nothing is written near the user's repository. */
export async function withFiles<Value>(
  files: { path: string; bytes: Bytes; executable?: boolean }[],
  work: (folder: string) => Promise<Value>,
): Promise<Value> {
  const { path: folder, remove } = await createScratchFolder("patch");
  try {
    for (const { path, bytes, executable } of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), bufferOf(bytes), { mode: executable ? 0o755 : 0o644 });
    }
    return await work(folder);
  } finally {
    await remove();
  }
}

/** Runs a git command such as `diff --no-index` or `merge-file`. A non-zero status with output is not a failure. */
export async function gitOnFiles(folder: string, args: string[]): Promise<Bytes> {
  const env = { ...NO_SETTINGS, GIT_CEILING_DIRECTORIES: dirname(folder) };
  const { ok, stdout, stderr } = await tryGit(folder, args, { env });
  if (!ok && stdout.length === 0) throw gitFailure(folder, args, stderr);
  return stdout.toString("latin1");
}
