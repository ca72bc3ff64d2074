import { diffArrays } from "diff";

/** For each item of one sequence, its index in another, or -1. The indexes increase. */
export type Alignment = number[];

/** From `start` up to `end`, counted from 0. */
export interface Range {
  start: number;
  end: number;
}

/** A range of the old sequence, and in `to` the range of the new sequence that replaces it. */
export interface Hunk extends Range {
  to: Range;
}

/** Past so many differences, two stretches with no unique item in common are taken to be unrelated. */
const MOST_DIFFERENCES = 600;

export const within = <Item>(items: Item[], { start, end }: Range): Item[] => items.slice(start, end);
export const isEmpty = ({ start, end }: Range): boolean => start === end;

function uniquePlaces(items: string[], { start, end }: Range): Map<string, number> {
  const places = new Map<string, number>();
  for (let at = start; at < end; at++) {
    const item = items[at] as string;
    if (/\w/.test(item)) places.set(item, places.has(item) ? -1 : at);
  }
  return places;
}

/** The longest subsequence of pairs whose second members increase. */
function longestRising(pairs: [number, number][]): [number, number][] {
  interface Link {
    pair: [number, number];
    before: Link | undefined;
  }
  const piles: Link[] = [];
  for (const pair of pairs) {
    const pile = piles.findLastIndex((top) => top.pair[1] < pair[1]) + 1;
    piles[pile] = { pair, before: piles[pile - 1] };
  }
  const run: [number, number][] = [];
  for (let link = piles.at(-1); link; link = link.before) run.push(link.pair);
  return run.reverse();
}

/** Patience diff: items that occur once on each side are matched first, so that stray braces anchor nothing. */
export function align(old: string[], now: string[]): Alignment {
  const alignment: Alignment = old.map(() => -1);

  function match(from: Range, to: Range): void {
    if (isEmpty(from) || isEmpty(to)) return;
    const theirs = uniquePlaces(now, to);
    const shared = [...uniquePlaces(old, from)].map(([item, at]): [number, number] => [at, theirs.get(item) ?? -1]);
    const anchors = longestRising(shared.filter((pair) => !pair.includes(-1)));
    let [at, other] = [from.start, to.start];
    for (const [anchor, partner] of anchors) {
      matchBetween({ start: at, end: anchor }, { start: other, end: partner });
      alignment[anchor] = partner;
      [at, other] = [anchor + 1, partner + 1];
    }
    if (anchors.length > 0) {
      matchBetween({ start: at, end: from.end }, { start: other, end: to.end });
      return;
    }
    const parts = diffArrays(within(old, from), within(now, to), { maxEditLength: MOST_DIFFERENCES });
    for (const { added, removed, count } of parts ?? []) {
      if (!added && !removed) for (let step = 0; step < count; step++) alignment[at + step] = other + step;
      if (!added) at += count;
      if (!removed) other += count;
    }
  }

  function matchBetween({ ...from }: Range, { ...to }: Range): void {
    while (!isEmpty(from) && !isEmpty(to) && old[from.start] === now[to.start]) alignment[from.start++] = to.start++;
    while (!isEmpty(from) && !isEmpty(to) && old[from.end - 1] === now[to.end - 1]) alignment[--from.end] = --to.end;
    match(from, to);
  }

  matchBetween({ start: 0, end: old.length }, { start: 0, end: now.length });
  return alignment;
}

/** What an alignment leaves unmatched. `length` is that of the new sequence. */
export function hunksOf(alignment: Alignment, length: number): Hunk[] {
  const hunks: Hunk[] = [];
  let [start, other] = [0, 0];
  for (const [at, partner] of [...alignment, length].entries()) {
    if (partner < 0) continue;
    if (at > start || partner > other) hunks.push({ start, end: at, to: { start: other, end: partner } });
    [start, other] = [at + 1, partner + 1];
  }
  return hunks;
}

export function alignmentOf(hunks: Hunk[], length: number): Alignment {
  const alignment: Alignment = [];
  let shift = 0;
  for (const { start, end, to } of [...hunks, { start: length, end: length, to: { start: 0, end: 0 } }]) {
    while (alignment.length < start) alignment.push(alignment.length + shift);
    while (alignment.length < end) alignment.push(-1);
    shift = to.end - end;
  }
  return alignment;
}
