import type { Change } from "../data/index/history/reader.js";
import { BackwardWalk } from "../evidence/history/backward-walk.js";
import { versionAtTip } from "../evidence/history/blame-lines.js";
import { type LineRange, rangeBefore, touches } from "../evidence/history/range-history.js";
import type { RevisionHistory } from "../evidence/history/revision-history.js";
import { editAtOrBefore, versionBefore } from "../evidence/history/versions.js";
import type { Outlines, Routine } from "./outlines.js";

/** One commit's change to one function. */
export interface Touch {
  change: Change;
  /** The function's lines just after the change. */
  range: LineRange;
  /** Whether the function was not in this file before. */
  added: boolean;
}

export interface FileChanges {
  /** The commits that changed the file, children first and without merges. */
  commits: number[];
  touches: Map<Routine, Touch[]>;
}

/** A function's lines in the version at hand. */
type Followed = LineRange & { routine: Routine };

/** A commit with more files than this may import a whole tree, and so says nothing of when its code was written. */
const IMPORT_FILES = 1000;

export function isImport({ reader }: RevisionHistory, commit: number): boolean {
  return (
    reader.graph.parents(commit).length === 0 ||
    (reader.changeCount(commit) > IMPORT_FILES && reader.commit(commit).unread === "too-large")
  );
}

/**
 * If the change does not touch the range, shifts it to the old version's lines and returns true. This is the common
 * case, so the range is updated in place.
 */
function moveIfUntouched({ edits = [], oldBlob }: Change, range: LineRange): boolean {
  const at = editAtOrBefore(edits, range.last);
  const above = at < 0 ? undefined : edits[at];
  if (oldBlob === 0 || (above && touches(above, range))) return false;
  const shift = above ? above.oldStart + above.oldCount - above.newStart - above.newCount : 0;
  range.first += shift;
  range.last += shift;
  return true;
}

/**
 * The changes to every function of a file, from one walk back through at most `mostVersions` of its versions. Unlike
 * blame, it sees removals.
 */
export function readFileChanges(
  history: RevisionHistory,
  outlines: Outlines,
  path: string,
  mostVersions: number,
): FileChanges {
  const routines = outlines.routinesIn(path);
  const found: FileChanges = { commits: [], touches: new Map(routines.map((routine) => [routine, []])) };
  const file = outlines.code.file(path);
  if (!file) return found;

  const walk = new BackwardWalk<Followed[]>(history, (one, other) => {
    const known = new Set(one.map(({ routine }) => routine));
    return [...one, ...other.filter(({ routine }) => !known.has(routine))];
  });
  const atTip = routines.map((routine) => ({ routine, first: routine.startLine, last: routine.endLine }));
  walk.send(versionAtTip(history, file), atTip);
  // The walk's order across branches depends on what else is indexed, so the limit is on depth, which does not.
  const depths = new Map<string, number>();
  for (const { changes, cargo } of walk) {
    const [first] = changes;
    const depth = depths.get(`${first.path} ${first.blob}`) ?? 0;
    const passed = changes.map((): Followed[] => []);
    for (const range of cargo) {
      if (changes.some((change, parent) => moveIfUntouched(change, range) && passed[parent]?.push(range))) continue;
      for (const [parent, change] of changes.entries()) {
        const before = rangeBefore(change, range);
        const added = change.oldBlob === 0 || before.last - before.first < Math.min(2, range.last - range.first);
        if (!added) passed[parent]?.push({ routine: range.routine, first: before.first, last: before.last });
        if (changes.length === 1) found.touches.get(range.routine)?.push({ change, range, added });
      }
    }
    if (changes.length === 1) found.commits.push(first.commit);
    for (const [parent, change] of changes.entries()) {
      const version = versionBefore(history, change);
      const ranges = passed[parent];
      if (!version || !ranges?.length || depth + 1 >= mostVersions) continue;
      const key = `${version.path} ${version.blob}`;
      depths.set(key, Math.max(depth + 1, depths.get(key) ?? 0));
      walk.send(version, ranges);
    }
  }
  found.commits.sort(history.newerFirst);
  for (const list of found.touches.values())
    list.sort((one, other) => history.newerFirst(one.change.commit, other.change.commit));
  return found;
}
