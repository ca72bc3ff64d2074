import { basename } from "node:path/posix";
import QuickLRU from "quick-lru";
import { digest } from "../../data/digest.js";
import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";

/** A larger commit is an import, a tree-wide change or generated text, and is matched by its message alone. */
const MOST_FILES = 300;
const MOST_LINES = 10_000;
const KEPT_COMMITS = 500;

/** One file's diff in a commit. White space is stripped from its lines, as `git patch-id` does. */
export class FileDiff {
  readonly change: Change;
  readonly #reader: HistoryReader;
  #hunks: EditText[] | undefined;

  constructor(reader: HistoryReader, change: Change) {
    this.#reader = reader;
    this.change = change;
  }

  /** The hunks are read lazily, since a commit's first file often decides a comparison. */
  get hunks(): EditText[] {
    this.#hunks ??= this.#reader.editsWithText(this.change, withoutSpace);
    return this.#hunks;
  }
}

export const withoutSpace = (text: string): string => text.replace(/[ \t\r\f\v\ufeff]+/g, "");

/** Reads commits' diffs from the index. */
export class Diffs {
  readonly #reader: HistoryReader;
  readonly #kept = new QuickLRU<number, FileDiff[]>({ maxSize: KEPT_COMMITS });
  readonly #patchIds = new Map<number, string>();
  readonly #changes = new Map<number, Change[]>();

  constructor(reader: HistoryReader) {
    this.#reader = reader;
  }

  /** Reads the changes of many commits in one query, and returns them in the order of `commits`. */
  load(commits: readonly number[]): Map<number, Change[]> {
    const { graph } = this.#reader;
    const loaded = new Map<number, Change[]>(commits.map((commit) => [commit, []]));
    const ids: number[] = [];
    for (const commit of commits) {
      const first = graph.firstChanges[commit] ?? 0;
      for (let at = 0; at < this.#reader.changeCount(commit); at++) ids.push(first + at);
    }
    for (const change of this.#reader.changes(ids)) loaded.get(change.commit)?.push(change);
    for (const [commit, changes] of loaded) this.#changes.set(commit, changes);
    return loaded;
  }

  changesOf(commit: number, most?: number): Change[] {
    return this.#changes.get(commit)?.slice(0, most) ?? this.#reader.changesOf(commit, most);
  }

  /** A commit's diff, file by file. It is empty for a merge, and for a diff that is too large or not fully indexed. */
  of(commit: number): FileDiff[] {
    const files = this.#kept.get(commit) ?? this.#read(commit);
    this.#kept.set(commit, files);
    return files;
  }

  /** Whether two commits make the same edits in the same functions; with `reversed`, whether one undoes the other. */
  samePatchId(one: number, other: number, reversed = false): boolean {
    const [ours, theirs] = [this.of(one), this.of(other)];
    // Most pairs differ in their paths, which can be checked without reading any diff text.
    const paths = new Set(theirs.map(({ change }) => (reversed ? change.oldPath : change.path)));
    if (ours.length === 0 || !ours.every(({ change }) => paths.has(change.path))) return false;
    return this.#patchId(one, false) === this.#patchId(other, reversed);
  }

  #patchId(commit: number, reversed: boolean): string {
    const key = reversed ? -1 - commit : commit;
    const id = this.#patchIds.get(key) ?? digest(this.of(commit).map((file) => editsOf(file, reversed)));
    this.#patchIds.set(key, id);
    return id;
  }

  /**
   * Whether two commits change a file with the same base name, since files move. Also true if neither changes a file.
   */
  shareFileName(one: number, other: number): boolean {
    const namesOf = (commit: number): string[] => this.changesOf(commit, MOST_FILES).map(({ path }) => basename(path));
    const [ours, theirs] = [namesOf(one), namesOf(other)];
    return ours.length + theirs.length === 0 || ours.some((name) => theirs.includes(name));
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
    const changes = this.changesOf(commit);
    let lines = 0;
    for (const { edits } of changes) {
      if (!edits) return [];
      for (const { oldCount, newCount } of edits) lines += oldCount + newCount;
    }
    return lines > MOST_LINES ? [] : changes.map((change) => new FileDiff(reader, change));
  }
}

function editsOf({ change, hunks }: FileDiff, reversed: boolean): unknown[] {
  const inOrder = <Side>(before: Side, after: Side): Side[] => (reversed ? [after, before] : [before, after]);
  // A binary file has no hunks, so its blob identifies the change.
  const blob = hunks.length === 0 && change.blob !== change.oldBlob && (reversed ? change.oldBlob : change.blob);
  // The index stores no context lines, so the enclosing function's name is used instead.
  const edits = hunks.map(({ removed, added }, at) => [change.functions[at], inOrder(removed, added)]);
  return [inOrder(change.oldPath, change.path), blob, edits];
}
