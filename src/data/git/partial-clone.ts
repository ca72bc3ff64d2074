import { EnvironmentError } from "../../contract/errors.js";
import { FETCH_MISSING, git, tryGit } from "./git.js";

/** Throws if a partial clone has not fetched all of a commit's files, since a patch to one would seem not to apply. */
export async function requireFetched(folder: string, commit: string): Promise<void> {
  const promisors = await tryGit(folder, [
    "config",
    "--get-regexp",
    "^(remote\\..*\\.promisor|extensions\\.partialclone)$",
  ]);
  if (!promisors.ok) return;
  const listed = await git(folder, ["rev-list", "--objects", "--quiet", "--no-walk", "--missing=print", commit, "--"]);
  if (!/^\?/m.test(listed)) return;
  const problem = `${folder} is a partial clone, which lacks files of ${commit.slice(0, 12)}.`;
  throw new EnvironmentError("tool-failed", problem, FETCH_MISSING);
}
