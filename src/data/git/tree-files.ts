import { git, gitFailure, tryGit } from "./git.js";

export interface TreeFile {
  /** One character for each byte, since a file need not be UTF-8. */
  bytes: string;
  executable: boolean;
}

/** A regular file as of a commit; undefined if the path is absent, or is a folder, a link or a submodule. */
export async function readTreeFile(folder: string, commit: string, path: string): Promise<TreeFile | undefined> {
  const unsafe = path.includes("\0") || path.split("/").some((part) => ["", ".", "..", ".git"].includes(part));
  if (unsafe) return undefined;
  const { stdout } = await tryGit(folder, ["ls-tree", "-z", "--full-tree", commit, "--", path]);
  const [, mode, blob] = /^(100\d{3}) blob (\w+)\t/.exec(stdout.toString()) ?? [];
  if (!blob) return undefined;
  const read = await tryGit(folder, ["cat-file", "blob", blob]);
  if (!read.ok) throw gitFailure(folder, ["cat-file"], read.stderr);
  return { bytes: read.stdout.toString("latin1"), executable: mode === "100755" };
}

/** Git's word for what a commit has at a path: blob, tree or commit. */
export async function entryType(folder: string, commit: string, path: string): Promise<string | undefined> {
  return /^\d+ (\w+)/.exec(await git(folder, ["ls-tree", "-z", "--full-tree", commit, "--", path]))?.[1];
}

/** The paths that a commit changed against its only parent; none for a merge or a first commit. */
export async function changedPaths(folder: string, sha: string): Promise<string[]> {
  const listed = await git(folder, ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames", sha]);
  return listed.split("\0").filter(Boolean);
}

/** The files renamed between two commits, from the old path to the new. */
export async function renamesBetween(folder: string, from: string, to: string): Promise<Map<string, string>> {
  const options = ["-r", "-z", "-M", "-l2000", "--diff-filter=R", "--name-status"];
  const listed = await git(folder, ["diff-tree", ...options, from, to]);
  return new Map([...listed.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)].map(([, old = "", now = ""]) => [old, now]));
}
