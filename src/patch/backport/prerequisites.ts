import { changedPaths } from "../../data/git/tree-files.js";
import type { Branch } from "./branch.js";
import { type Carried, carry, obstaclesOf } from "./carry.js";
import { upstreamCauses } from "./causes.js";
import type { Tree } from "./tree.js";

/** How many sets of commits to try smallest first, and then how many to try by greedily adding the likeliest commit. */
const [EXHAUSTIVE_TRIES, GREEDY_TRIES] = [24, 16];
/** A commit that changes more files than this is too large to be a prerequisite on a stable branch. */
export const MOST_FILES = 100;

export interface Prerequisites {
  /** In the order to apply. */
  shas: string[];
  /** Whether every smaller set was tried. If not, it is only known that none of these can be left out. */
  isSmallest: boolean;
}

/**
 * The fewest upstream commits after which `sha` applies to the tree. A set that fails is extended by a commit that
 * caused its first conflict or misfit, since some commit has to clear that one.
 */
export async function findPrerequisites(
  branch: Branch,
  tree: Tree,
  { sha, applied, most }: { sha: string; applied: string[]; most: number },
): Promise<Prerequisites | undefined> {
  const known = new Map<string, Carried>();
  const seen = new Set<string>();

  /** Applies the set and then `sha`. Returns undefined on success, or else the commits that may help. */
  async function attempt(set: string[]): Promise<string[] | undefined> {
    let current = tree;
    const series = [...set, sha];
    for (const [at, commit] of series.entries()) {
      const key = series.slice(0, at + 1).join();
      const carried = known.get(key) ?? (await carry(current, await branch.parentOf(commit), commit));
      known.set(key, carried);
      const [obstacle] = obstaclesOf(carried);
      if (obstacle)
        return (await upstreamCauses(branch, commit, obstacle)).filter(
          (cause) => ![...set, ...applied].includes(cause),
        );
      current = current.with(carried.edits);
    }
    return undefined;
  }

  async function grown(set: string[], causes: string[]): Promise<string[][]> {
    const held = await branch.held(set.length < most ? causes : []);
    const sets: string[][] = [];
    for (const cause of set.length < most ? causes.filter((other) => !held.has(other)) : []) {
      const larger = await branch.inOrder([...set, cause], [sha]);
      if (seen.has(larger.join())) continue;
      seen.add(larger.join());
      if ((await changedPaths(tree.store.repository, cause)).length <= MOST_FILES) sets.push(larger);
    }
    return sets;
  }

  async function pruned(set: string[]): Promise<string[]> {
    let kept = set;
    for (const commit of set.toReversed()) {
      const smaller = kept.filter((other) => other !== commit);
      if (!(await attempt(smaller))) kept = smaller;
    }
    return kept;
  }

  const waiting: string[][] = [[]];
  for (let tries = 0; tries < EXHAUSTIVE_TRIES + GREEDY_TRIES; tries++) {
    const isSmallest = tries < EXHAUSTIVE_TRIES;
    if (tries === EXHAUSTIVE_TRIES) waiting.sort((a, b) => b.length - a.length);
    const set = waiting.shift();
    if (!set) return undefined;
    const causes = await attempt(set);
    if (!causes) return { shas: isSmallest ? set : await pruned(set), isSmallest };
    waiting[isSmallest ? "push" : "unshift"](...(await grown(set, causes)));
  }
  return undefined;
}
