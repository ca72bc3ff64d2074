import { blobKey } from "../../data/index/history/encoding.js";
import type { EditText } from "../../data/index/history/reader.js";
import type { BranchFiles, FileText } from "./branch-files.js";
import type { FileDiff } from "./diffs.js";
import type { OldLines } from "./old-lines.js";

/** How far to look on each side of a hunk for lines that are not blank. */
const REACH = 6;
const CONTEXT_LINES = 3;
/** Added lines of this many characters are unlikely to be in a file by chance. */
const TELLING_LENGTH = 120;

/** A hunk's non-blank lines. `above` and `below` are its context, nearest line first. */
interface Hunk {
  above: string[];
  removed: string[];
  added: string[];
  below: string[];
}

/** Tells whether the revision's files already contain a commit's changes, whichever commits put them there. */
export class AppliedLines {
  readonly #files: BranchFiles;
  readonly #oldLines: OldLines;

  constructor(files: BranchFiles, oldLines: OldLines) {
    this.#files = files;
    this.#oldLines = oldLines;
  }

  holds(diff: readonly FileDiff[]): boolean {
    // A missing file or line proves nothing if the revision never had the file, so at least one file must be present.
    const shown = diff.some(({ change }) => change.blob !== 0 && this.#files.find(change.path));
    return shown && diff.every((file) => this.#mayHold(file)) && diff.every((file) => this.#holds(file));
  }

  /** A quick check that needs no context lines. False means that this file's diff is not applied. */
  #mayHold({ change, hunks }: FileDiff): boolean {
    const file = this.#files.find(change.path);
    if (change.blob === 0 || !file) return change.blob === 0 && !file;
    // A rename that the revision has not made, or a pure mode change, counts as not applied.
    if (change.oldPath !== change.path ? file.path !== change.path : change.blob === change.oldBlob) return false;
    if (blobKey(file.oid) === change.blob) return true;
    if (blobKey(file.oid) === change.oldBlob || hunks.length === 0) return false;
    const text = this.#files.text(file);
    const runs = hunks.map(({ added }) => added.filter(Boolean)).filter((run) => run.length > 0);
    return (
      runs.every((run) => run.every((line) => text.has(line))) && runs.every((run) => text.placesOf(run).length > 0)
    );
  }

  #holds({ change, hunks }: FileDiff): boolean {
    const file = this.#files.find(change.path);
    if (!file || blobKey(file.oid) === change.blob) return true;
    const text = this.#files.text(file);
    const edits = hunks.filter(({ removed, added }) => removed.join("") !== added.join(""));
    const context = this.#oldLines.read(change.path, change.blob, edits.flatMap(linesAround).flat());
    const read = (lines: number[]): string[] =>
      lines.flatMap((line) => context.get(line) || []).slice(0, CONTEXT_LINES);
    const isApplied = (edit: EditText): boolean => {
      const [above = [], below = []] = linesAround(edit).map(read);
      return readsAsAfter(text, {
        above,
        below,
        removed: edit.removed.filter(Boolean),
        added: edit.added.filter(Boolean),
      });
    };
    // White space is ignored here, so a diff that changes nothing else cannot be shown to be applied.
    return edits.length > 0 && edits.every(isApplied);
  }
}

function linesAround({ newStart, newCount }: EditText): number[][] {
  const distances = Array.from({ length: REACH }, (_, distance) => distance);
  return [distances.map((up) => newStart - 1 - up), distances.map((down) => newStart + newCount + down)];
}

/**
 * Whether a hunk is applied: the added lines must match their context, and better than the removed lines do anywhere.
 */
function readsAsAfter(text: FileText, hunk: Hunk): boolean {
  const after = bestFit(text, hunk, hunk.added);
  const before = bestFit(text, hunk, hunk.removed);
  const whole = hunk.above.length + hunk.below.length;
  const needed =
    hunk.added.join("").length >= TELLING_LENGTH ? Math.min(whole, 1) : Math.max(1, Math.min(whole, CONTEXT_LINES + 1));
  return after >= needed && after > before;
}

/** The most context lines that match around any occurrence of `run`; -1 if `run` does not occur. */
function bestFit(text: FileText, { above, below }: Hunk, run: string[]): number {
  const agreeing = (context: string[], start: number, step: number): number => {
    const differs = context.findIndex((line, distance) => text.lines[start + step * distance] !== line);
    return differs < 0 ? context.length : differs;
  };
  // An empty run occurs wherever the context above is directly followed by the context below.
  const seam = [...above.slice(0, 1), ...below.slice(0, 1)];
  const places = run.length > 0 ? text.placesOf(run) : text.placesOf(seam).map((at) => at + Math.min(above.length, 1));
  return places.reduce(
    (best, at) => Math.max(best, agreeing(above, at - 1, -1) + agreeing(below, at + run.length, 1)),
    -1,
  );
}
