import type { LineEdit } from "../../contract/history-facts.js";
import type { Change } from "../../data/index/history/reader.js";

/** Lines from `start` up to `end` that one commit added. */
interface AddedLines {
  start: number;
  end: number;
  commit: number;
}

/** Where the lines that a commit changes came from. For a hunk that only adds, its two neighbours count. */
export interface Origins {
  lines: number;
  /** How many of the lines each commit since the fork point added. The rest are older. */
  added: Map<number, number>;
}

/**
 * Blames a whole range of commits in one forward pass from the fork point, by line numbers alone. `commits` maps each
 * commit to its changes, parents first.
 */
export function traceOrigins(commits: ReadonlyMap<number, readonly Change[]>): Map<number, Origins> {
  const versions = new Map<number, AddedLines[]>();
  const readers = new Map<number, number>();
  for (const changes of commits.values()) {
    for (const { oldBlob } of changes) readers.set(oldBlob, (readers.get(oldBlob) ?? 0) + 1);
  }

  const found = new Map<number, Origins>();
  for (const [commit, changes] of commits) {
    const origins: Origins = { lines: 0, added: new Map() };
    const isMerge = changes.some(({ parent }) => parent > 0);
    for (const { blob, oldBlob, edits = [], parent } of changes) {
      const before = versions.get(oldBlob) ?? [];
      const left = (readers.get(oldBlob) ?? 1) - 1;
      readers.set(oldBlob, left);
      if (left === 0) versions.delete(oldBlob);
      if (oldBlob !== 0) count(origins, before, edits);
      if (blob === 0 || !readers.get(blob)) continue;
      const after = carry(before, edits, isMerge ? undefined : commit);
      versions.set(blob, parent > 0 ? join(versions.get(blob) ?? [], after) : after);
    }
    found.set(commit, origins);
  }
  return found;
}

function count(origins: Origins, runs: readonly AddedLines[], edits: readonly LineEdit[]): void {
  let first = 0;
  for (const { oldStart, oldCount } of edits) {
    const [start, end] = oldCount > 0 ? [oldStart, oldStart + oldCount] : [oldStart - 1, oldStart + 1];
    origins.lines += end - start;
    while ((runs[first]?.end ?? Number.POSITIVE_INFINITY) <= start) first++;
    for (let at = first, run = runs[at]; run && run.start < end; run = runs[++at]) {
      const shared = Math.min(run.end, end) - Math.max(run.start, start);
      origins.added.set(run.commit, (origins.added.get(run.commit) ?? 0) + shared);
    }
  }
}

/** Maps the runs of added lines through the edits. The edits' own new lines are attributed to `commit`, if given. */
function carry(runs: readonly AddedLines[], edits: readonly LineEdit[], commit: number | undefined): AddedLines[] {
  const after: AddedLines[] = [];
  let [at, from, shift] = [0, 0, 0];
  const keepUpTo = (limit: number): void => {
    for (let run = runs[at]; run && run.start < limit; run = runs[++at]) {
      const [start, end] = [Math.max(run.start, from), Math.min(run.end, limit)];
      if (start < end) after.push({ start: start + shift, end: end + shift, commit: run.commit });
      if (run.end > limit) break;
    }
  };
  for (const { oldStart, oldCount, newStart, newCount } of edits) {
    keepUpTo(oldStart);
    if (newCount > 0 && commit !== undefined) after.push({ start: newStart, end: newStart + newCount, commit });
    from = oldStart + oldCount;
    shift = newStart + newCount - from;
  }
  keepUpTo(Number.POSITIVE_INFINITY);
  return after;
}

/** Combines the runs that a merge gets from two parents. Lines from before the parents diverged are counted once. */
function join(one: readonly AddedLines[], other: readonly AddedLines[]): AddedLines[] {
  const joined: AddedLines[] = [];
  for (const run of [...one, ...other].sort((a, b) => a.start - b.start)) {
    const start = Math.max(run.start, joined.at(-1)?.end ?? 0);
    if (start < run.end) joined.push({ ...run, start });
  }
  return joined;
}
