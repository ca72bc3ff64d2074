import { git, NO_SETTINGS, tryGit } from "./git.js";

/* Every commit passed to these functions must be a full hash. */

export interface ChangedPath {
  path: string;
  oldPath: string;
  /** The hash of the file before; undefined if it is new. */
  oldOid: string | undefined;
}

export async function mergeBase(folder: string, one: string, other: string): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(folder, ["merge-base", one, other]);
  return ok ? stdout.toString().trim() : undefined;
}

/** The hash of the empty tree, against which a root commit is diffed. */
export const emptyTree = async (folder: string): Promise<string> =>
  (await git(folder, ["hash-object", "-t", "tree", "--stdin"])).trim();

/** The files that differ between two commits, with renames detected. */
export async function changedPaths(folder: string, from: string, to: string): Promise<ChangedPath[]> {
  const fields = (await git(folder, ["diff-tree", "-r", "-z", "--raw", "-M", from, to])).split("\0");
  const changed: ChangedPath[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [, , oldOid, , status = ""] = (fields[at] ?? "").split(" ");
    const oldPath = fields[at + 1] ?? "";
    if (status.startsWith("R")) at++;
    changed.push({ path: fields[at + 1] ?? "", oldPath, oldOid: status === "A" ? undefined : oldOid });
  }
  return changed;
}

export async function diffOfPaths(folder: string, from: string, to: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return "";
  return git(folder, ["diff-tree", "-r", "-p", "--text", "--no-renames", from, to, "--", ...paths], {
    env: NO_SETTINGS,
  });
}
