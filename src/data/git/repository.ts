import { basename, dirname, resolve } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { tryGit } from "./git.js";

export interface Repository {
  /** The folder's name, without `.git`. */
  name: string;
  /** The top of the work tree, or the git folder of a bare repository. */
  path: string;
}

/** The repository at or around a folder. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  const found = await tryGit(resolve(folder), ["rev-parse", "--absolute-git-dir", "--show-toplevel"]);
  // A bare repository has no top level: git prints the first line, then fails.
  const [gitFolder, top] = found.stdout.toString().split("\n");
  if (!gitFolder) {
    if (!found.stderr.includes("dubious ownership")) return undefined;
    throw new CallerError(
      "not-a-repository",
      `git will not read ${folder}, because another user owns it.`,
      "If you trust it, add it with `git config --global --add safe.directory`.",
    );
  }
  const path = top || (basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder);
  return { name: basename(path).replace(/\.git$/, ""), path };
}

export async function openRepository(folder: string): Promise<Repository> {
  const repository = await findRepository(folder);
  if (repository) return repository;
  throw new CallerError("not-a-repository", `${folder} is not a git repository.`, "Give the folder of a git clone.");
}

/** The full hash of the commit that a tag, branch or other revision names. */
export async function findCommit(folder: string, rev: string): Promise<string | undefined> {
  if (rev.includes("\0")) return undefined;
  const { ok, stdout } = await tryGit(folder, ["rev-parse", "--verify", "-q", "--end-of-options", `${rev}^{commit}`]);
  const sha = stdout.toString().trim();
  return ok && /^[0-9a-f]+$/.test(sha) ? sha : undefined;
}

export async function resolveCommit(folder: string, rev: string): Promise<string> {
  const sha = await findCommit(folder, rev);
  if (sha) return sha;
  throw new CallerError(
    "not-found",
    `${folder} has no revision "${rev}".`,
    "Give a tag, branch or commit that it holds, or fetch it first.",
  );
}
