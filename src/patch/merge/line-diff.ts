import { type Alignment, align, alignmentOf, type Hunk, hunksOf, isEmpty, type Range, within } from "./align.js";
import { type Source, tokensOf } from "./source.js";

/** The share of their words that two lines must have in common to be versions of one line. */
const ALIKE = 0.55;
/** The share of common words at which two lines are versions of one line, wherever in the file they are. */
export const NEARLY = 0.8;
const MOST_PAIRS = 20_000;

/** Whether a line is distinctive enough to locate code by. A one-word line, such as `break;`, could be anywhere. */
export const isTelling = (line: string): boolean => /\w\W+\w/.test(line);

const shifted = ({ start, end }: Range, by: number): Range => ({ start: start + by, end: end + by });

/** Scores how well a range stands alone, as a complete statement or a definition with its comment does. */
function wholeness(source: Source, range: Range): number {
  const isBlank = (at: number): boolean => !source.keys[at];
  const isParagraph =
    (isBlank(range.start - 1) && isBlank(range.end - 1)) || (isBlank(range.start) && isBlank(range.end));
  return 4 * Number(source.isBalanced(range)) + 2 * Number(isParagraph) + Number(isBlank(range.end - 1));
}

/** An insertion or deletion among repeated lines has several valid positions. This picks the best by `wholeness`. */
function slide(hunks: Hunk[], old: Source, now: Source): Hunk[] {
  const placed: Hunk[] = [];
  for (const [index, hunk] of hunks.entries()) {
    const [source, range] = isEmpty(hunk) ? [now, hunk.to] : [old, hunk];
    const items = source.keys;
    const [earliest, latest] = [placed.at(-1)?.end ?? 0, hunks[index + 1]?.start ?? old.lines.length];
    let [first, last] = [0, 0];
    if (isEmpty(hunk) || isEmpty(hunk.to)) {
      while (hunk.start + first > earliest && items[range.start + first - 1] === items[range.end + first - 1]) first--;
      while (hunk.end + last < latest && items[range.start + last] === items[range.end + last]) last++;
    }
    let best = last;
    for (let step = last - 1; step >= Math.max(first, last - 50); step--) {
      if (wholeness(source, shifted(range, step)) > wholeness(source, shifted(range, best))) best = step;
    }
    placed.push({ ...shifted(hunk, best), to: shifted(hunk.to, best) });
  }
  return placed;
}

/** The lines that two texts share, white space aside. */
export function sharedLines(old: Source, now: Source): Alignment {
  const hunks = hunksOf(align(old.keys, now.keys), now.lines.length);
  return alignmentOf(slide(hunks, old, now), old.lines.length);
}

/** The share of their words that two lines have in common. */
export function likeness(one: string, other: string): number {
  const [words, others] = [one, other].map((line) =>
    tokensOf(line).flatMap((token) => token.match(/[a-z\d]+/gi) ?? []),
  );
  if (!words?.length || !others?.length) return 0;
  const total = words.length + others.length;
  const shared = words.filter((word) => others.includes(word) && others.splice(others.indexOf(word), 1));
  return (2 * shared.length) / total;
}

/** Pairs each line of a hunk with its new version, where it has one. */
export function pairLines(hunk: Hunk, old: Source, now: Source): [number, number][] {
  const [before, after] = [within(old.keys, hunk), within(now.keys, hunk.to)];
  if (before.length * after.length > MOST_PAIRS) return [];
  interface Pairing {
    score: number;
    pairs: [number, number][];
  }
  const none: Pairing = { score: 0, pairs: [] };
  let row: Pairing[] = [];
  for (const [at, line] of before.entries()) {
    const above = row;
    row = [];
    for (const [other, version] of after.entries()) {
      const score = likeness(line, version);
      const [up, left, corner] = [above[other] ?? none, row[other - 1] ?? none, above[other - 1] ?? none];
      const best = up.score >= left.score ? up : left;
      const pair: [number, number] = [hunk.start + at, hunk.to.start + other];
      const isBetter = score >= ALIKE && corner.score + score > best.score;
      row.push(isBetter ? { score: corner.score + score, pairs: [...corner.pairs, pair] } : best);
    }
  }
  return row.at(-1)?.pairs ?? [];
}
