import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";
import { type OldLine, RemovedLines, withoutSpace } from "./moved-lines.js";
import { editAtOrBefore } from "./versions.js";

/** Adding or removing one of these keywords does not change what a line does. */
const QUALIFIERS = /\b(?:static|inline|const|extern)\b/g;
const IDENTIFIER = /\b[A-Za-z_]\w*/g;
/** Comparing every added line of an edit with every removed one is quadratic, so the number of pairs is capped. */
const LARGEST_COMPARISON = 40_000;

const essence = (text: string): string => withoutSpace(text.replace(QUALIFIERS, ""));
const identifiers = (text: string): string[] => text.replace(QUALIFIERS, "").match(IDENTIFIER) ?? [];
const skeleton = (text: string): string => withoutSpace(text.replace(QUALIFIERS, "").replace(IDENTIFIER, "a"));

/** Values that are computed once per edit and shared by all its lines. */
interface Compared {
  essences: string[];
  skeletons: string[];
  /** Whether the two sides are the same tokens, broken into lines differently. */
  rewrapped: boolean;
}

/** Tells which of a change's added lines are old lines, re-indented, re-wrapped, moved, or with something renamed. */
export class Cleanups {
  readonly #reader: HistoryReader;
  readonly #change: Change;
  readonly #edits: EditText[];
  readonly #moved = new Map<EditText, (OldLine | undefined)[]>();
  readonly #compared = new Map<EditText, Compared>();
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

  #inPlace(edit: EditText, offset: number): number | undefined {
    const { removed, added } = edit;
    if (removed.length === 0) return undefined;
    const text = added[offset] ?? "";
    const small = removed.length * added.length <= LARGEST_COMPARISON;
    const { essences, skeletons, rewrapped } = this.#compare(edit, small);
    const nearestFirst = (small ? [...removed.keys()] : [offset]).sort(
      (a, b) => Math.abs(a - offset) - Math.abs(b - offset),
    );
    const [wanted, shape] = [essence(text), skeleton(text)];
    return (
      nearestFirst.find((at) => essences[at] === wanted) ??
      nearestFirst.find((at) => skeletons[at] === shape && this.#onlyRenames(removed[at] ?? "", text)) ??
      (rewrapped ? lineHolding(skeletons, skeleton(added.slice(0, offset).join("\n")).length) : undefined)
    );
  }

  #compare(edit: EditText, mayBeRewrapped: boolean): Compared {
    let compared = this.#compared.get(edit);
    if (!compared) {
      const skeletons = edit.removed.map(skeleton);
      const after = mayBeRewrapped ? edit.added.join("\n") : undefined;
      const rewrapped =
        after !== undefined &&
        skeletons.join("") === skeleton(after) &&
        this.#onlyRenames(edit.removed.join("\n"), after);
      compared = { essences: edit.removed.map(essence), skeletons, rewrapped };
      this.#compared.set(edit, compared);
    }
    return compared;
  }

  /**
   * Whether two texts differ only by renamed identifiers. The old name must be absent from the added lines and the new
   * name from the removed ones, and the old name must be removed more than once unless the commit changes many files.
   */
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

/** The index of the line that contains `position` of the concatenated lines. */
function lineHolding(lines: string[], position: number): number | undefined {
  let end = 0;
  const at = lines.findIndex((line) => {
    end += line.length;
    return position < end;
  });
  return at < 0 ? undefined : at;
}

function countWords(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of identifiers(lines.join("\n"))) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
