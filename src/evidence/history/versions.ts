import type { LineEdit } from "../../contract/history-facts.js";
import type { Change } from "../../data/index/history/reader.js";
import type { RevisionHistory } from "./revision-history.js";

/** A file as some commit holds it. */
export interface FileVersion {
  commit: number;
  path: string;
  /** `blobKey` of its hash. */
  blob: number;
}

/**
 * The changes, one for each parent, of the commit that last made the file what it is; none where history ends.
 * Stepping from version to version by hash passes over every commit that left the file alone.
 */
export function lastChanges(history: RevisionHistory, { commit, path, blob }: FileVersion): Change[] {
  const { graph } = history.reader;
  const { ancestors } = history;
  // Where the true maker's files are missing from the clone, another branch's must not stand in for it.
  const mayPrecede = (id: number): boolean => id <= commit && (ancestors.has(id) || !ancestors.has(commit));
  const changes = history.reader.changesMaking(path, blob).filter((change) => mayPrecede(change.commit));
  const makers = [...new Set(changes.map((change) => change.commit))];
  if (makers.length <= 1) return changes;

  // The same text was reached more than once: by a revert, or on two branches.
  const generation = (id: number): number => graph.generations[id] ?? 0;
  makers.sort((a, b) => generation(b) - generation(a) || history.newerFirst(b, a));
  const maker = makers.find((id) => history.visible(true).has(id) && graph.reaches(commit, id));
  return changes.filter((change) => change.commit === maker);
}

/** The file before the change; undefined if the change added it. */
export function versionBefore(history: RevisionHistory, change: Change): FileVersion | undefined {
  const commit = history.reader.graph.parents(change.commit)[change.parent];
  return commit === undefined || change.oldBlob === 0
    ? undefined
    : { commit, path: change.oldPath, blob: change.oldBlob };
}

/** The index of the last edit that starts at or before a line of the new file, or -1. */
export function editAtOrBefore(edits: readonly LineEdit[], line: number): number {
  let [low, high] = [0, edits.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((edits[middle]?.newStart ?? 0) <= line) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Where a line of the new file was in the old one; undefined if an edit added it. */
export function lineBefore(edits: readonly LineEdit[], line: number): number | undefined {
  const edit = edits[editAtOrBefore(edits, line)];
  if (!edit) return line;
  const pastEnd = line - edit.newStart - edit.newCount;
  return pastEnd < 0 ? undefined : edit.oldStart + edit.oldCount + pastEnd;
}
