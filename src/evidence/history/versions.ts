import type { LineEdit } from "../../contract/history-facts.js";
import type { Change } from "../../data/index/history/reader.js";
import type { RevisionHistory } from "./revision-history.js";

/** A file as of some commit. */
export interface FileVersion {
  commit: number;
  path: string;
  /** `blobKey` of its hash. */
  blob: number;
}

/**
 * The changes, one for each parent, of the commit that produced this version of the file; empty where history ends.
 * Stepping between versions by blob hash skips every commit that did not touch the file.
 */
export function lastChanges(history: RevisionHistory, { commit, path, blob }: FileVersion): Change[] {
  const { graph } = history.reader;
  const { ancestors } = history;
  // If the clone lacks the blobs of the commit that made this version, a commit on another branch must not be blamed.
  const mayPrecede = (id: number): boolean => id <= commit && (ancestors.has(id) || !ancestors.has(commit));
  const changes = history.reader.changesMaking(path, blob).filter((change) => mayPrecede(change.commit));
  const makers = [...new Set(changes.map((change) => change.commit))];
  if (makers.length <= 1) return changes;

  // Several commits produced this blob (by a revert, or on two branches), so take the nearest ancestor among them.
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
