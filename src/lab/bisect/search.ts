import type { Bisection } from "../../contract/operations/validation.js";

type Step = Bisection["steps"][number];
export type StepResult = Step["outcome"];

/** Each commit in GOOD..BAD with its parents, children before parents. */
export type Graph = Map<string, string[]>;

/** A wrong suspect costs up to two builds, and those far down triage's list are seldom right. */
const MOST_SUSPECTS = 3;
/** Counting a commit's ancestors walks them all, so in a long range only this many evenly spaced commits are scored. */
const MOST_WEIGHED = 200;

/**
 * The commits that may have introduced the crash: one, unless commits that had to be skipped hide which.
 * The range's ends must already be known to be good and bad.
 */
export async function searchHistory(
  graph: Graph,
  suspects: string[],
  test: (sha: string, reason: Step["reason"]) => Promise<StepResult>,
): Promise<string[]> {
  let remaining = new Set(graph.keys());
  const skipped = new Set<string>();
  // The first of those remaining is always the oldest commit known to be bad.
  const isOpen = (sha: string): boolean => remaining.has(sha) && !skipped.has(sha) && sha !== first(remaining);

  function ancestors(sha: string): Set<string> {
    const found = new Set([sha]);
    for (const commit of found) {
      for (const parent of graph.get(commit) ?? []) if (remaining.has(parent)) found.add(parent);
    }
    return found;
  }

  async function probe(sha: string, reason: Step["reason"]): Promise<void> {
    const outcome = await test(sha, reason);
    if (outcome === "skipped") return void skipped.add(sha);
    const behind = ancestors(sha);
    remaining = new Set([...remaining].filter((commit) => behind.has(commit) === (outcome === "bad")));
  }

  /** The commit that best halves the remaining range. It keeps away from skipped commits, as breakage comes in runs. */
  function nextHalf(): string | undefined {
    const open = [...remaining].filter(isOpen);
    const stride = Math.ceil(open.length / MOST_WEIGHED);
    const weight = (sha: string): number => ancestors(sha).size;
    const known = [0, remaining.size, ...[...skipped].filter((sha) => remaining.has(sha)).map(weight)];
    let best: { sha?: string; room: number } = { room: -1 };
    for (const sha of open.filter((_, index) => index % stride === 0)) {
      const own = weight(sha);
      const room = Math.min(...known.map((other) => Math.abs(own - other)));
      if (room > best.room) best = { sha, room };
    }
    return best.sha;
  }

  for (const suspect of suspects.filter((sha) => graph.has(sha)).slice(0, MOST_SUSPECTS)) {
    if (isOpen(suspect)) await probe(suspect, "suspect");
    for (const parent of graph.get(suspect) ?? []) {
      if (first(remaining) === suspect && isOpen(parent)) await probe(parent, "parent");
    }
  }
  for (let sha = nextHalf(); sha; sha = nextHalf()) await probe(sha, "halving");
  return [...remaining];
}

const first = (commits: Set<string>): string | undefined => commits.values().next().value;
