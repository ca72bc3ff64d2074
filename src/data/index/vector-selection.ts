import type { Bitmap } from "./bitmap.js";

/** Which of a table's commits a search may return. */
export interface Selection {
  has(commit: number): boolean;
  count: number;
  /** How many commits were asked for, including those that have no vector. */
  wanted: number;
  /** Ranges of ids that cover the selected commits and few others; undefined if the whole table is selected. */
  ranges: [number, number][] | undefined;
}

/**
 * LanceDB tests each row against every range, so their number is capped. That loses little, since a revision's
 * ancestors are a few long runs of ids with small holes.
 */
const MOST_RANGES = 16;

export function selectCommits(embedded: Bitmap, wanted: Bitmap): Selection {
  const runs: [number, number][] = [];
  let open: [number, number] | undefined;
  let count = 0;
  for (const commit of embedded) {
    if (!wanted.has(commit)) open = undefined;
    else if (open) open[1] = commit;
    else {
      open = [commit, commit];
      runs.push(open);
    }
    if (open) count++;
  }
  return {
    has: (commit) => wanted.has(commit),
    count,
    wanted: wanted.count(),
    ranges: count === embedded.count() ? undefined : closeSmallGaps(runs),
  };
}

function closeSmallGaps(runs: [number, number][]): [number, number][] {
  const gaps = runs.slice(1).map(([low], at) => ({ next: at + 1, size: low - (runs[at]?.[1] ?? 0) }));
  const widest = gaps.sort((a, b) => b.size - a.size).slice(0, MOST_RANGES - 1);
  const starts = new Set(widest.map(({ next }) => next));
  const ranges: [number, number][] = [];
  for (const [at, [low, high]] of runs.entries()) {
    const last = ranges.at(-1);
    if (last && !starts.has(at)) last[1] = high;
    else ranges.push([low, high]);
  }
  return ranges;
}
