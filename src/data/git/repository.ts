import { basename, dirname, resolve } from "node:path";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { tryGit } from "./git.js";
import { mainRepositoryOf } from "./git-folders.js";
import { ObjectReader } from "./object-reader.js";

export interface Repository {
  /** The folder's name, without `.git`. */
  name: string;
  /** The top of the work tree, or the git folder of a bare repository. */
  path: string;
}

const REMEDIES: [sign: RegExp, remedy: string][] = [
  [/safe\.directory/, "Another user owns it. If you trust it, add it with `git config --global --add safe.directory`."],
  [/safe\.bareRepository/, "Use a clone that is not bare, or run `git config --global safe.bareRepository all`."],
];

/** The repository that contains a folder, if any. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  const found = await tryGit(resolve(folder), ["rev-parse", "--path-format=absolute", "--git-dir", "--show-toplevel"]);
  // A bare repository has no top level: git prints the first line, then fails.
  const [gitFolder, top] = found.stdout.toString().split("\n");
  // rev-parse echoes an unknown option and succeeds, so this means that git predates `--path-format`.
  if (gitFolder?.startsWith("--")) {
    throw new EnvironmentError("missing-tool", "This git is too old.", "Install git 2.32 or later.");
  }
  if (!gitFolder) {
    if (/not a git repository|cannot change to/.test(found.stderr)) return undefined;
    const reason = found.stderr.split("\n")[0]?.replace(/^fatal: /, "");
    const remedy = REMEDIES.find(([sign]) => sign.test(found.stderr))?.[1] ?? "Mend that, or try a newer git.";
    throw new CallerError("not-a-repository", `git will not read ${folder}: ${reason}.`, remedy);
  }
  const path = top || (basename(gitFolder) === ".git" ? dirname(gitFolder) : gitFolder);
  return { name: basename(path).replace(/\.git$/, ""), path };
}

/** The names that a repository's index may have: its folder's, then for a linked worktree its main repository's. */
export function namesOf({ name, path }: Repository): string[] {
  return [name, mainRepositoryOf(path)?.name ?? name];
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

/** As `findCommit` for many ref names or hashes, with one git process. */
export async function findCommits(folder: string, names: string[]): Promise<(string | undefined)[]> {
  const reader = new ObjectReader(folder, "headers");
  const commits = await Promise.all(names.map((name) => reader.read(`${name}^{commit}`))).finally(() => reader.close());
  return commits.map((commit) => commit?.oid);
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
