import type { LineEdit } from "../../contract/history-facts.js";
import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";
import { BackwardWalk, type Step } from "./backward-walk.js";
import { RemovedLines, withoutSpace } from "./moved-lines.js";
import type { RevisionHistory } from "./revision-history.js";
import { editAtOrBefore, type FileVersion, lineBefore, versionBefore } from "./versions.js";

/** Both ends are inclusive. */
export interface LineRange {
  first: number;
  last: number;
}

export interface RangeChange {
  id: number;
  path: string;
  change: "introduced" | "modified" | "moved";
  added: number;
  removed: number;
}

/** If a commit added at least this share of a range's lines, it may have moved or introduced the whole range. */
const MOSTLY_NEW = 0.6;

/**
 * The commits that changed a range of lines, newest first, as `git log -L` finds them. Unlike git, this follows the
 * lines into another file, and leaves out merges that only combine their parents. `whole` is false if a diff on the way
 * is missing from the index.
 */
export function rangeHistory(
  history: RevisionHistory,
  start: FileVersion,
  range: LineRange,
): { changes: RangeChange[]; whole: boolean } {
  const found = new Map<number, RangeChange>();
  const walk = new BackwardWalk<LineRange>(history, (one, other) => ({
    first: Math.min(one.first, other.first),
    last: Math.max(one.last, other.last),
  }));
  walk.send(start, range);
  for (const step of walk) {
    const { record, before } = takeStep(history.reader, step);
    if (record) found.set(record.id, record);
    for (const earlier of before) {
      const version = versionBefore(history, earlier.change);
      if (version && earlier.range.first <= earlier.range.last) walk.send(version, earlier.range);
    }
  }
  return { changes: [...found.values()].sort((a, b) => history.newerFirst(a.id, b.id)), whole: walk.whole };
}

interface Earlier {
  change: Change;
  range: LineRange;
}

function takeStep(
  reader: HistoryReader,
  { changes, cargo: range }: Step<LineRange>,
): { record?: RangeChange; before: Earlier[] } {
  const untouched = changes.find(
    (change) => change.oldBlob !== 0 && !change.edits?.some((edit) => touches(edit, range)),
  );
  if (untouched) return { before: [{ change: untouched, range: rangeBefore(untouched, range) }] };

  const lines = Array.from({ length: range.last - range.first + 1 }, (_, at) => range.first + at);
  const isNew = (line: number): boolean =>
    changes.every(({ edits = [], oldBlob }) => oldBlob === 0 || lineBefore(edits, line) === undefined);
  const added = lines.filter(isNew).length;
  const [change] = changes;
  const removed = (change.edits ?? []).reduce((sum, edit) => sum + (touches(edit, range) ? edit.oldCount : 0), 0);
  const record: RangeChange = { id: change.commit, path: change.path, change: "modified", added, removed };
  const before = changes.map((parent) => ({ change: parent, range: rangeBefore(parent, range) }));
  if (changes.length > 1) return added > 0 ? { record: { ...record, removed: 0 }, before } : { before };
  if (added < MOSTLY_NEW * lines.length || !isNew(range.first)) return { record, before };

  const edits = reader.editsWithText(change).filter((edit) => touches(edit, range));
  const source = findSource(reader, change, edits, range);
  if (source && !overlap(source, before[0])) return { record: { ...record, change: "moved" }, before: [source] };
  if (source || keepsItsName(edits, range)) return { record, before: source ? [source] : before };
  return { record: { ...record, change: "introduced", removed: 0 }, before: [] };
}

/** Whether an edit overlaps the range. A deletion just before or after the range belongs to the neighbouring code. */
export function touches({ newStart, newCount }: LineEdit, { first, last }: LineRange): boolean {
  return newStart <= last && newStart + newCount > first;
}

export function rangeBefore({ edits = [] }: Change, { first, last }: LineRange): LineRange {
  const [top, bottom] = [edits[editAtOrBefore(edits, first)], edits[editAtOrBefore(edits, last)]];
  return {
    first: lineBefore(edits, first) ?? top?.oldStart ?? first,
    last: lineBefore(edits, last) ?? (bottom ? bottom.oldStart + bottom.oldCount - 1 : last),
  };
}

function overlap(one: Earlier, other: Earlier | undefined): boolean {
  return (
    one.change.id === other?.change.id && one.range.first <= other.range.last && other.range.first <= one.range.last
  );
}

function addedIn(edit: EditText, { first, last }: LineRange): { start: number; lines: string[] } {
  const start = Math.max(first, edit.newStart);
  return { start, lines: edit.added.slice(start - edit.newStart, last + 1 - edit.newStart) };
}

/** Where the range was moved from: the removed lines, in any file of the commit, that at least half of it copies. */
function findSource(reader: HistoryReader, change: Change, edits: EditText[], range: LineRange): Earlier | undefined {
  const removed = new RemovedLines(reader, change);
  const copies = edits.flatMap((edit) => {
    const { start, lines } = addedIn(edit, range);
    return removed.origins(lines).flatMap((origin, at) => (origin ? { ...origin, newLine: start + at } : []));
  });
  const middle = copies[copies.length >>> 1];
  const length = range.last - range.first + 1;
  const together = copies.filter(
    (copy) => copy.change.id === middle?.change.id && Math.abs(copy.line - middle.line) <= 2 * length,
  );
  const [top, bottom] = [together[0], together.at(-1)];
  if (!top || !bottom || 2 * together.length < length) return undefined;
  const first = Math.max(1, top.line - (top.newLine - range.first));
  return {
    change: top.change,
    range: { first, last: Math.max(top.line, bottom.line + (range.last - bottom.newLine)) },
  };
}

/** Whether the replaced lines had the name that the range defines, as when a function is rewritten. */
function keepsItsName(edits: EditText[], range: LineRange): boolean {
  const head = edits[0] ? addedIn(edits[0], range).lines.slice(0, 3).join(" ") : "";
  const name = /\w+ ?[({=[]|(?<=define\s+)\w+/.exec(head)?.[0];
  return (
    name !== undefined &&
    edits.some(({ removed }) => removed.some((line) => withoutSpace(line).includes(withoutSpace(name))))
  );
}
