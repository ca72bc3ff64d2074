import QuickLRU from "quick-lru";
import type { Change, HistoryReader } from "../../data/index/history/reader.js";
import { editAtOrBefore, lineBefore } from "../history/versions.js";
import { withoutSpace } from "./diffs.js";

const KEPT_PATHS = 500;

/** Reads lines of any version of a file from the diffs that added them, as the index keeps no hunk's context. */
export class OldLines {
  readonly #reader: HistoryReader;
  readonly #makers = new QuickLRU<string, Map<number, Change[]>>({ maxSize: KEPT_PATHS });

  constructor(reader: HistoryReader) {
    this.#reader = reader;
  }

  /** By number, without white space. A line is left out if the file has none such, or if its diff was not read. */
  read(path: string, blob: number, lines: readonly number[]): Map<number, string> {
    const texts = new Map<number, string>();
    const pending = [{ path, blob, traced: lines.filter((line) => line > 0).map((line) => ({ asked: line, line })) }];
    for (let version = pending.pop(); version; version = pending.pop()) {
      let { traced } = version;
      const changes = this.#makersOf(version.path).get(version.blob) ?? [];
      for (const { edits, oldPath, oldBlob } of changes) {
        if (!edits) continue;
        const passed = traced.flatMap(({ asked, line }) => {
          const before = lineBefore(edits, line);
          return before === undefined ? [] : { asked, line: before };
        });
        if (passed.length > 0 && oldBlob !== 0) pending.push({ path: oldPath, blob: oldBlob, traced: passed });
        traced = traced.filter(({ line }) => lineBefore(edits, line) === undefined);
      }
      const [only, other] = changes;
      if (!only?.edits || other || traced.length === 0) continue;
      const hunks = this.#reader.editsWithText(only);
      for (const { asked, line } of traced) {
        const hunk = hunks[editAtOrBefore(hunks, line)];
        const text = hunk?.added[line - hunk.newStart];
        if (text !== undefined) texts.set(asked, withoutSpace(text));
      }
    }
    return texts;
  }

  /** For each version, the changes of the first commit to make it. Any would do, and the first leads to no cycle. */
  #makersOf(path: string): Map<number, Change[]> {
    let makers = this.#makers.get(path);
    if (makers) return makers;
    makers = new Map();
    for (const change of this.#reader.changesTo(path)) {
      if (change.blob === change.oldBlob && change.path === change.oldPath) continue;
      const known = makers.get(change.blob);
      if (!known) makers.set(change.blob, [change]);
      else if (known[0]?.commit === change.commit) known.push(change);
    }
    this.#makers.set(path, makers);
    return makers;
  }
}
