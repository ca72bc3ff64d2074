import { git, NO_SETTINGS } from "../../data/git/git.js";
import { type Bytes, bufferOf, bytesOf } from "../../parse/diff/bytes.js";
import type { FileChange } from "../changes.js";
import { gitOnFiles, withFiles } from "../scratch-files.js";
import { type Entry, SUBMODULE } from "./store.js";
import type { Edits, Tree } from "./tree.js";

/** A commit of these files alone, in the language of `git fast-import`. */
function commitOf(name: string, files: [string, Entry | undefined][]): Bytes {
  const lines = files.map(([path, entry]) => {
    if (!entry) return "";
    const quoted = bytesOf(`"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`);
    if (entry.mode === SUBMODULE) return `M ${entry.mode} ${entry.bytes} ${quoted}\n`;
    return `M ${entry.mode} inline ${quoted}\ndata ${entry.bytes.length}\n${entry.bytes}\n`;
  });
  return `commit refs/heads/${name}\ncommitter none <none> 0 +0000\ndata 0\n${lines.join("")}\n`;
}

/** The edits as git prints them, with renames, modes, links and binary files. */
export async function writeDiff(tree: Tree, edits: Edits): Promise<Bytes> {
  const before = await Promise.all(
    [...edits.keys()].map(async (path): Promise<[string, Entry | undefined]> => [path, await tree.read(path)]),
  );
  const format = (await tree.store.git("rev-parse", "--show-object-format")).trim();
  return withFiles([], async (folder) => {
    await git(folder, ["init", "--quiet", "--template=", `--object-format=${format}`], { env: NO_SETTINGS });
    const input = bufferOf(commitOf("before", before) + commitOf("after", [...edits]));
    await git(folder, ["fast-import", "--quiet"], { input, env: NO_SETTINGS });
    return gitOnFiles(folder, [
      "diff-tree",
      "-r",
      "-p",
      "-M",
      "--binary",
      "--abbrev=12",
      "refs/heads/before",
      "refs/heads/after",
    ]);
  });
}

/** Converts edits to the form that a case stores: file contents only, with no renames, symlinks or mode changes. */
export function fileChangesOf(tree: Tree, edits: Edits): Promise<FileChange[]> {
  const changes = [...edits].map(async ([path, after]) => {
    const before = await tree.read(path);
    return {
      path,
      before: before?.bytes ?? null,
      after: after?.bytes ?? null,
      executable: (before ?? after)?.mode === "100755",
    };
  });
  return Promise.all(changes);
}
