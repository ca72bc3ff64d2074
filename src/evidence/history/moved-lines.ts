import type { Change, EditText, HistoryReader } from "../../data/index/history/reader.js";

/** A line of the old side of a change. */
export interface OldLine {
  change: Change;
  line: number;
}

/** In a commit with more files than this, moved code is sought only in files with the same name or folder. */
const MOST_FILES = 200;
const MOST_PLACES = 20;
/** A run of lines must be this long to count as moved. Shorter ones, such as `return 0; }`, match by chance. */
const MOVED_LINES = 3;
const MOVED_CHARACTERS = 30;

export const withoutSpace = (text: string): string => text.replace(/\s+/g, "");

interface Place {
  change: Change;
  edit: EditText;
  offset: number;
}

/** The lines that a commit removed, for finding where the lines that it added to one file came from. */
export class RemovedLines {
  readonly #places = new Map<string, Place[]>();

  constructor(reader: HistoryReader, target: Change) {
    for (const change of neighbours(reader, target)) {
      if (!change.edits?.some(({ oldCount }) => oldCount > 0)) continue;
      for (const edit of reader.editsWithText(change)) {
        for (const [offset, text] of edit.removed.entries()) {
          const key = withoutSpace(text);
          const places = this.#places.get(key) ?? [];
          if (key.length > 3 && places.length < MOST_PLACES)
            this.#places.set(key, [...places, { change, edit, offset }]);
        }
      }
    }
  }

  /** For each added line, the removed line that it was moved from; undefined unless it is part of a long enough run. */
  origins(added: readonly string[]): (OldLine | undefined)[] {
    const keys = added.map(withoutSpace);
    const origins: (OldLine | undefined)[] = keys.map(() => undefined);
    for (let at = 0; at < keys.length; at++) {
      const runs = (this.#places.get(keys[at] ?? "") ?? []).map((place) => ({
        place,
        ...runAround(keys, at, place, origins),
      }));
      const [run] = runs.sort((a, b) => b.end - b.start - (a.end - a.start));
      if (
        !run ||
        run.end - run.start < MOVED_LINES ||
        keys.slice(run.start, run.end).join("").length < MOVED_CHARACTERS
      )
        continue;
      const { change, edit, offset } = run.place;
      for (let line = run.start; line < run.end; line++)
        origins[line] = { change, line: edit.oldStart + offset + line - at };
      at = run.end - 1;
    }
    return origins;
  }
}

function runAround(
  keys: string[],
  at: number,
  { edit, offset }: Place,
  taken: unknown[],
): { start: number; end: number } {
  const same = (line: number): boolean => {
    const removed = edit.removed[offset + line - at];
    return removed !== undefined && !taken[line] && withoutSpace(removed) === keys[line];
  };
  let [start, end] = [at, at + 1];
  while (same(start - 1)) start--;
  while (same(end)) end++;
  return { start, end };
}

function neighbours(reader: HistoryReader, target: Change): Change[] {
  if (reader.graph.parents(target.commit).length !== 1) return [];
  const changes = reader.changesOf(target.commit, 25 * MOST_FILES);
  const [, folder = "", name = ""] = /^(.*\/)?(.*)$/s.exec(target.path) ?? [];
  const isNear = ({ path }: Change): boolean => path.startsWith(folder) || path.endsWith(`/${name}`);
  const others = changes.filter(
    (change) => change.id !== target.id && (changes.length <= MOST_FILES || isNear(change)),
  );
  return [target, ...others.slice(0, MOST_FILES)];
}
