import { spellPath } from "../../contract/path-spelling.js";
import { git } from "./git.js";

/** A regular file at one path in two trees; a side is undefined where it is absent, a symlink or a submodule. */
export interface FileDifference {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** How a commit's files differ from a base commit's, or from nothing. It reads trees only, so blobs may be missing. */
export async function differingFiles(
  folder: string,
  base: string | undefined,
  commit: string,
): Promise<FileDifference[]> {
  const from = base ?? (await git(folder, ["hash-object", "-t", "tree", "--stdin"])).trim();
  const args = ["diff-tree", "-r", "-z", "--raw", "--no-renames", from, commit];
  const fields = (await git(folder, args, { encoding: "latin1" })).split("\0");
  const differences: FileDifference[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [modeBefore, modeAfter, before, after] = (fields[at] ?? "").split(" ");
    differences.push({
      path: spellPath(fields[at + 1] ?? ""),
      before: modeBefore?.startsWith(":100") ? before : undefined,
      after: modeAfter?.startsWith("100") ? after : undefined,
    });
  }
  return differences;
}
