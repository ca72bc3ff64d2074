import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";
import { type OldLine, RemovedLines, withoutSpace } from "./moved-lines.js";
import { editAtOrBefore } from "./versions.js";

/** Words whose coming or going leaves a line's behaviour alone. */
const QUALIFIERS = /\b(?:static|inline|const|extern)\b/g;
const IDENTIFIER = /\b[A-Za-z_]\w*/g;
/** Comparing every added line of an edit with every removed one is quadratic. */
const LARGEST_COMPARISON = 40_000;

const essence = (text: string): string => withoutSpace(text.replace(QUALIFIERS, ""));
const identifiers = (text: string): string[] => text.replace(QUALIFIERS, "").match(IDENTIFIER) ?? [];
const skeleton = (text: string): string => withoutSpace(text.replace(QUALIFIERS, "").replace(IDENTIFIER, "a"));

/** Tells which of a change's added lines are old lines, re-indented, re-wrapped, moved, or with something renamed. */
export class Cleanups {
  readonly #reader: HistoryReader;
  readonly #change: Change;
  readonly #edits: EditText[];
  readonly #moved = new Map<EditText, (OldLine | undefined)[]>();
  #removed: RemovedLines | undefined;
  #counts: { removed: Map<string, number>; added: Map<string, number> } | undefined;

  constructor(reader: HistoryReader, change: Change) {
    this.#reader = reader;
    this.#change = change;
    this.#edits = reader.editsWithText(change);
  }

  originOf(line: number): OldLine | undefined {
    const edit = this.#edits[editAtOrBefore(this.#edits, line)];
    const offset = line - (edit?.newStart ?? 0);
    if (edit?.added[offset] === undefined) return undefined;
    const oldOffset = this.#inPlace(edit, offset);
    if (oldOffset !== undefined) return { change: this.#change, line: edit.oldStart + oldOffset };

    this.#removed ??= new RemovedLines(this.#reader, this.#change);
    const origins = this.#moved.get(edit) ?? this.#removed.origins(edit.added);
    this.#moved.set(edit, origins);
    return origins[offset];
  }

  #inPlace({ removed, added }: EditText, offset: number): number | undefined {
    const text = added[offset] ?? "";
    const all = removed.length * added.length <= LARGEST_COMPARISON ? [...removed.keys()] : [offset];
    const nearestFirst = all
      .filter((at) => at < removed.length)
      .sort((a, b) => Math.abs(a - offset) - Math.abs(b - offset));
    const [wanted, shape] = [essence(text), skeleton(text)];
    return (
      nearestFirst.find((at) => essence(removed[at] ?? "") === wanted) ??
      nearestFirst.find((at) => skeleton(removed[at] ?? "") === shape && this.#onlyRenames(removed[at] ?? "", text)) ??
      (all.length === removed.length ? this.#rewrapped(removed, added, offset) : undefined)
    );
  }

  /** Where the same tokens are only broken into lines differently, the old line that holds this one's first. */
  #rewrapped(removed: string[], added: string[], offset: number): number | undefined {
    const [before, after] = [removed.join("\n"), added.join("\n")];
    if (skeleton(before) !== skeleton(after) || !this.#onlyRenames(before, after)) return undefined;
    let position = skeleton(added.slice(0, offset).join("\n")).length;
    const at = removed.findIndex((line) => {
      position -= skeleton(line).length;
      return position < 0;
    });
    return at < 0 ? undefined : at;
  }

  /** A renamed word is gone from all that the change added, and was changed in more than one place of the commit. */
  #onlyRenames(before: string, after: string): boolean {
    const [oldWords, newWords] = [identifiers(before), identifiers(after)];
    return oldWords.every((word, at) => {
      if (word === newWords[at]) return true;
      this.#counts ??= {
        removed: countWords(this.#edits.flatMap(({ removed }) => removed)),
        added: countWords(this.#edits.flatMap(({ added }) => added)),
      };
      const { removed, added } = this.#counts;
      const repeated = (removed.get(word) ?? 0) > 1 || this.#reader.changeCount(this.#change.commit) > 4;
      return repeated && !added.has(word) && !removed.has(newWords[at] ?? "");
    });
  }
}

function countWords(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of identifiers(lines.join("\n"))) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
