import { readCommitText } from "../data/git/commit-text.js";
import { tryGit } from "../data/git/git.js";
import { readShallowEnds } from "../data/git/refs.js";
import { findCommit } from "../data/git/repository.js";
import { changedPaths } from "../data/git/tree-files.js";

export async function isAncestor(repository: string, sha: string, commit: string): Promise<boolean> {
  return (await tryGit(repository, ["merge-base", "--is-ancestor", sha, commit])).ok;
}

/**
 * Formats a commit as a Fixes: tag names it, if it is in the revision's history and changed one of the `involved`
 * files. Otherwise returns the reason why it cannot have introduced or fixed a bug there.
 */
export async function nameCommit(
  { repository, commit }: { repository: string; commit: string },
  written: string,
  involved: string[],
): Promise<{ name: string } | { reason: string }> {
  const [hash] = /\b[0-9a-f]{7,64}\b/.exec(written) ?? [];
  const sha = hash && (await findCommit(repository, hash));
  if (!sha || !(await isAncestor(repository, sha, commit))) {
    return { reason: "the commit that was named is not in this revision's history" };
  }
  const short = sha.slice(0, 12);
  if ((await readShallowEnds(repository)).includes(sha)) {
    return { reason: `this shallow clone ends at ${short}, so all older code seems to be its` };
  }
  const ownHistory = await tryGit(repository, ["rev-list", "-1", `${sha}^!`, "--", ...involved]);
  const moved = async (): Promise<boolean> => {
    const names = involved.map((path) => path.split("/").at(-1));
    return (await changedPaths(repository, sha)).some((path) => names.includes(path.split("/").at(-1)));
  };
  if (ownHistory.stdout.length === 0 && !(await moved()))
    return { reason: `${short} changed none of the files involved` };
  return { name: `${short} ("${(await readCommitText(repository, sha)).subject}")` };
}
