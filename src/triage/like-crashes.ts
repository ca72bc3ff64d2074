import type { Bitmap } from "../data/index/bitmap.js";
import type { HistoryReader } from "../data/index/history/reader.js";
import type { Seed } from "./features/stacks.js";

export interface LikeCrash {
  id: number;
  /** The weighted share of the crash's frames that the commit quotes, from 0 to 1. */
  likeness: number;
  shared: string[];
}

const COMPARED_FRAMES = 15;
/** A commit that changes more files than this is not about one crash. */
export const FOCUSED_FILES = 12;

export const quotersOf = (reader: HistoryReader, among: Pick<Bitmap, "has">, name: string): number[] =>
  [...new Set(reader.withTerm("frames", name))].filter((id) => among.has(id));

/** The commits that quote the crash's frames, the most alike first. A frame that many quote counts for little. */
export function findLikeCrashes(
  reader: HistoryReader,
  among: Pick<Bitmap, "has">,
  seeds: Seed[],
  tieBreak: (one: number, other: number) => number,
): LikeCrash[] {
  const found = new Map<number, LikeCrash>();
  let total = 0;
  for (const { frames, weight } of seeds.slice(0, COMPARED_FRAMES)) {
    const name = frames[0]?.frame.function;
    if (!name) continue;
    const quoters = quotersOf(reader, among, name);
    const worth = Math.sqrt(weight) / Math.log2(4 + quoters.length);
    total += worth;
    for (const id of quoters) {
      const like = found.get(id) ?? { id, likeness: 0, shared: [] };
      found.set(id, { id, likeness: like.likeness + worth, shared: [...like.shared, name] });
    }
  }
  return [...found.values()]
    .map((like) => ({ ...like, likeness: like.likeness / total }))
    .filter(({ likeness }) => likeness >= 0.1)
    .sort((one, other) => other.likeness - one.likeness || tieBreak(one.id, other.id));
}
