// Whether a revision holds a commit, asked of git and not of Faultline.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, tryGit } from "../../src/data/git/git.js";
import { originalsOf, type Pair } from "./pairs.js";

/**
 * Those of the rows that `git cherry` finds on the branch, that a trailer or a subject there names, or whose patch
 * applies in reverse. The first two also count a copy that was reverted, so this errs against us.
 */
export async function alreadyPresent(folder: string, pair: Pair, rows: string[]): Promise<string[]> {
  const cherry = await git(folder, ["cherry", pair.from, pair.upstream]);
  const named = originalsOf(pair.before, pair.offered);
  const scratch = mkdtempSync(join(tmpdir(), "faultline-bench-"));
  const env = { GIT_INDEX_FILE: join(scratch, "index") };

  async function appliesInReverse(sha: string): Promise<boolean> {
    const { ok, stdout: input } = await tryGit(folder, ["diff-tree", "-p", "--binary", sha]);
    return ok && (await tryGit(folder, ["apply", "--cached", "--check", "--reverse"], { input, env })).ok;
  }

  try {
    await git(folder, ["read-tree", pair.from], { env });
    const present: string[] = [];
    // What the maintainers went on to take was not there.
    for (const sha of rows.filter((row) => !pair.taken.has(row))) {
      if (cherry.includes(`- ${sha}`) || named.has(sha) || (await appliesInReverse(sha))) present.push(sha);
    }
    return present;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
