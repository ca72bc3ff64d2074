// Where a repository keeps its files, found without git: starting it takes longer than a lookup.
import { readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { stampAt } from "../file-stamp.js";

export interface GitFolders {
  /** Holds HEAD and git's index. */
  own: string;
  /** Holds the objects and the branches. It differs from `own` only for a linked working tree. */
  common: string;
}

/** A file's text without trailing whitespace; undefined for a folder, or a file that is absent or unreadable. */
export function readGitFile(path: string): string | undefined {
  try {
    return stampAt(path) && readFileSync(path, "utf8").trimEnd();
  } catch {
    return undefined;
  }
}

/** The git folders of the top of a working tree, or of a bare repository. */
export function gitFoldersOf(path: string): GitFolders | undefined {
  const dotGit = join(path, ".git");
  const link = stampAt(join(dotGit, "HEAD")) ? dotGit : readGitFile(dotGit)?.replace(/^gitdir: /, "");
  const own = link ? resolve(path, link) : path;
  if (!stampAt(join(own, "HEAD"))) return undefined;
  const common = resolve(own, readGitFile(join(own, "commondir")) ?? ".");
  if (!stampAt(join(common, "refs"))) return undefined;
  return { own: realpathSync.native(own), common: realpathSync.native(common) };
}

/** The top of the working tree that a folder lies in. */
export function topAround(folder: string): string | undefined {
  if (!stampAt(folder)) return undefined;
  for (let path = realpathSync.native(folder); path !== dirname(path); path = dirname(path)) {
    if (gitFoldersOf(path)) return stampAt(join(path, ".git")) && path;
  }
  return undefined;
}

/** Whether `path` is a working tree of the repository at `main`, which is not itself a linked one. */
export function belongsTo(path: string, main: string): boolean {
  const common = gitFoldersOf(path)?.common;
  return common !== undefined && common === gitFoldersOf(main)?.own;
}

/** For a tree that `git worktree add` made, the name and the folder of its repository. */
export function mainRepositoryOf(path: string): { name: string; path: string } | undefined {
  const folders = gitFoldersOf(path);
  if (!folders || folders.own === folders.common) return undefined;
  const { common } = folders;
  // A hidden git folder, such as `.git` or `.bare`, is known by the folder that holds it.
  const name = basename(basename(common).startsWith(".") ? dirname(common) : common).replace(/\.git$/, "");
  return { name, path: basename(common) === ".git" ? dirname(common) : common };
}

/** The path of git's index file. A bare repository has none, nor has a clone made with `--no-checkout`. */
export function gitIndexOf(path: string): string | undefined {
  const own = stampAt(join(path, ".git")) && gitFoldersOf(path)?.own;
  return own && stampAt(join(own, "index")) && join(own, "index");
}

/** The branch that is checked out, by its short name. */
export function currentBranch(path: string): string | undefined {
  const own = gitFoldersOf(path)?.own;
  return own && /^ref: refs\/heads\/(.+)/.exec(readGitFile(join(own, "HEAD")) ?? "")?.[1];
}
