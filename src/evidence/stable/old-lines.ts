import QuickLRU from "quick-lru";
import type { Bitmap } from "../../data/index/bitmap.js";
import type { Change, HistoryReader } from "../../data/index/history/reader.js";
import { editAtOrBefore, lineBefore } from "../history/versions.js";
import { withoutSpace } from "./diffs.js";

const KEPT_PATHS = 500;

/** Lines that one change added. `asked` is the number in the version asked about, and `line` that after the change. */
interface Source {
  change: Change;
  traced: { asked: number; line: number }[];
}

/** Recovers lines of any version of a file from the diffs that added them, since the index stores no context lines. */
export class OldLines {
  readonly #reader: HistoryReader;
  readonly #commits: Bitmap;
  readonly #makers = new QuickLRU<string, Map<number, Change[]>>({ maxSize: KEPT_PATHS });

  /** Only the changes of `commits` are followed. */
  constructor(reader: HistoryReader, commits: Bitmap) {
    this.#reader = reader;
    this.#commits = commits;
  }

  /** The lines' text by number, without white space. Omits a line that does not exist, or whose diff is not indexed. */
  read(path: string, blob: number, lines: readonly number[]): Map<number, string> {
    const texts = new Map<number, string>();
    for (const { change, traced } of this.#trace(path, blob, lines)) {
      const hunks = this.#reader.editsWithText(change);
      for (const { asked, line } of traced) {
        const hunk = hunks[editAtOrBefore(hunks, line)];
        const text = hunk?.added[line - hunk.newStart];
        if (text !== undefined) texts.set(asked, withoutSpace(text));
      }
    }
    return texts;
  }

  /** The commit that added each line that can be traced, in no particular order. */
  blame(path: string, blob: number, lines: readonly number[]): number[] {
    return [...this.#trace(path, blob, lines)].flatMap(({ change, traced }) => traced.map(() => change.commit));
  }

  *#trace(path: string, blob: number, lines: readonly number[]): Generator<Source> {
    const start = lines.filter((line) => line > 0).map((line) => ({ asked: line, line }));
    const pending = start.length > 0 ? [{ path, blob, traced: start }] : [];
    for (let version = pending.pop(); version; version = pending.pop()) {
      let { traced } = version;
      const changes = this.#makersOf(version.path).get(version.blob) ?? [];
      for (const { edits, oldPath, oldBlob } of changes) {
        if (!edits) continue;
        const [passed, kept]: [Source["traced"], Source["traced"]] = [[], []];
        for (const entry of traced) {
          const line = lineBefore(edits, entry.line);
          if (line === undefined) kept.push(entry);
          else passed.push({ asked: entry.asked, line });
        }
        if (passed.length > 0 && oldBlob !== 0) pending.push({ path: oldPath, blob: oldBlob, traced: passed });
        traced = kept;
      }
      // The index stores no diff text for a merge, so the lines that a merge added are dropped.
      const [change, other] = changes;
      if (change?.edits && !other && traced.length > 0) yield { change, traced };
    }
  }

  /**
   * Maps each blob of a path to the changes of the first commit that produced it. Any such commit would do, but taking
   * the first avoids cycles.
   */
  #makersOf(path: string): Map<number, Change[]> {
    let makers = this.#makers.get(path);
    if (makers) return makers;
    makers = new Map();
    const reader = this.#reader;
    const ids = reader.changeIdsTo([path]).filter((id) => this.#commits.has(reader.graph.commitOfChange(id)));
    for (const change of reader.changes(ids)) {
      if (change.blob === change.oldBlob && change.path === change.oldPath) continue;
      const known = makers.get(change.blob);
      if (!known) makers.set(change.blob, [change]);
      else if (known[0]?.commit === change.commit) known.push(change);
    }
    this.#makers.set(path, makers);
    return makers;
  }
}
