import type { Bytes } from "../../parse/diff/bytes.js";
import { type Hunk, isEmpty, type Range, within } from "./align.js";
import { counterpartOf } from "./counterpart.js";
import { changesBetween } from "./line-diff.js";
import { type How, type Placement, placeRegion, regionsOf, upstreamRange } from "./place.js";
import { Site } from "./site.js";
import type { Block, Source } from "./source.js";

/** Where a part of a commit belongs: in upstream's file before and after it, and in the branch. */
export interface Place {
  base: Source;
  theirs: Source;
  /** Undefined if the branch has nothing that answers to it. */
  ours: Source | undefined;
  region: Hunk;
  upstream: Range;
  block: Block | undefined;
  /** The branch's version of `block`. */
  counterpart: Block | undefined;
}

/** With no placements, it is a conflict. */
export interface Outcome extends Place {
  placements: Placement[] | undefined;
}

/** Looks in the branch's other files for a definition that its own file lacks. */
export type FindMoved = (block: Block) => Promise<{ source: Source; block: Block } | undefined>;

/** Finds the place in the branch of each change from `base` to `theirs`. A change stays within its definition. */
export async function mergeFile(base: Source, theirs: Source, ours: Source | undefined, findMoved: FindMoved): Promise<Outcome[]> {
  const file = ours && new Site(base, ours);
  const byBlock = new Map<Block | undefined, Hunk[]>();
  for (const hunk of changesBetween(base, theirs)) {
    const block = base.isC ? base.blockAround(hunk) : undefined;
    byBlock.set(block, [...(byBlock.get(block) ?? []), hunk]);
  }

  const outcomes: Outcome[] = [];
  for (const [block, hunks] of byBlock) {
    const here = block && file && counterpartOf(block, file);
    const found = here ? { source: file.ours, block: here } : block && (await findMoved(block));
    const site = block && found ? new Site(base, found.source, { ...block, to: found.block }) : file;
    const isLost = block && !found && !(file && isPlain(block, file));
    if (!site || isLost) {
      for (const hunk of hunks) {
        const region = { ...hunk, to: file?.around(hunk).to ?? { start: 0, end: 0 } };
        const placements = process.env.DROP && block && ours ? [{ start: 0, end: 0, lines: [], how: "nodef" as How }] : undefined;
        outcomes.push({ base, theirs, ours, region, upstream: hunk.to, block, counterpart: undefined, placements });
      }
      continue;
    }
    for (const region of regionsOf(hunks, site)) {
      const place = { base, theirs, ours: site.ours, region, upstream: upstreamRange(region) };
      outcomes.push({ ...place, block, counterpart: found?.block, placements: placeRegion(region, site, theirs) });
    }
  }
  return outcomes.sort((a, b) => a.region.start - b.region.start);
}

/** Whether the branch has these very lines, though they were not read as that definition. */
function isPlain(block: Block, file: Site): boolean {
  return within(file.same, block).every((partner) => partner >= 0);
}

/** The file with the placements made, in its own line ends; undefined if two of them overlap. */
export function withPlacements(ours: Source, placements: Placement[]): Bytes | undefined {
  const isCrLf = ours.lines.length > 0 && ours.lines.every((line) => !/(?<!\r)\n$/.test(line));
  let [merged, at] = ["", 0];
  const changing = placements.filter((placement) => !isEmpty(placement) || placement.lines.length > 0);
  for (const { start, end, lines, how } of changing.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < at) return undefined;
    const text = lines.join("");
    merged += ours.lines.slice(at, start).join("") + (isCrLf && how !== "exact" ? text.replace(/\r?\n/g, "\r\n") : text);
    at = end;
  }
  return merged + ours.lines.slice(at).join("");
}
