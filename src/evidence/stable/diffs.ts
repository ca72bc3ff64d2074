import QuickLRU from "quick-lru";
import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";

/** A commit with more files is an import or a tree-wide change, and is known by its message alone. */
const MOST_FILES = 300;
const KEPT_COMMITS = 500;

/** One file of a commit. Its lines have no white space, as for `git patch-id`. */
export interface FileDiff {
  change: Change;
  hunks: EditText[];
}

export const withoutSpace = (text: string): string => text.replace(/[ \t\r\f\v\ufeff]+/g, "");

/** Reads commits' diffs from the index. */
export class Diffs {
  readonly #reader: HistoryReader;
  readonly #kept = new QuickLRU<number, FileDiff[]>({ maxSize: KEPT_COMMITS });

  constructor(reader: HistoryReader) {
    this.#reader = reader;
  }

  /** Empty for a merge, and for a diff that is too large or was not read whole. */
  of(commit: number): FileDiff[] {
    const files = this.#kept.get(commit) ?? this.#read(commit);
    this.#kept.set(commit, files);
    return files;
  }

  /** Equal for two commits that make the same edits in the same functions. With `reversed`, that of its revert. */
  patchId(commit: number, reversed = false): string | undefined {
    const files = this.of(commit).map(({ change, hunks }) => {
      const [from, to] = reversed ? [change.path, change.oldPath] : [change.oldPath, change.path];
      // A binary file has no lines.
      const blob = hunks.length === 0 && change.blob !== change.oldBlob && (reversed ? change.oldBlob : change.blob);
      // The index keeps no context, so the function stands in for it.
      const edits = hunks.map(({ removed, added }, at) => [
        change.functions[at],
        ...(reversed ? [added, removed] : [removed, added]),
      ]);
      return [from, to, blob, edits];
    });
    return files.length > 0 ? JSON.stringify(files) : undefined;
  }

  /** The share of the smaller commit's changed lines that the other has too, whatever their files. */
  overlap(one: number, other: number): number {
    const [ours, theirs] = [this.#changedLines(one), this.#changedLines(other)];
    const shared = [...ours].filter((line) => theirs.has(line)).length;
    return shared / Math.max(1, Math.min(ours.size, theirs.size));
  }

  #changedLines(commit: number): Set<string> {
    const hunks = this.of(commit).flatMap((file) => file.hunks);
    const lines = hunks.flatMap(({ removed, added }) => [
      ...removed.map((line) => `-${line}`),
      ...added.map((line) => `+${line}`),
    ]);
    return new Set(lines.filter((line) => /\w/.test(line)));
  }

  #read(commit: number): FileDiff[] {
    const reader = this.#reader;
    if (reader.graph.parents(commit).length > 1 || reader.changeCount(commit) > MOST_FILES) return [];
    const changes = reader.changesOf(commit);
    if (changes.some(({ edits }) => !edits)) return [];
    return changes.map((change) => ({
      change,
      hunks: reader.editsWithText(change).map((hunk) => ({
        ...hunk,
        removed: hunk.removed.map(withoutSpace),
        added: hunk.added.map(withoutSpace),
      })),
    }));
  }
}
