import type { Bytes } from "../../parse/diff/bytes.js";
import { type Hunk, hunksOf, isEmpty, type Range, within } from "./align.js";
import { counterpartOf } from "./counterpart.js";
import { sharedLines } from "./line-diff.js";
import { type Placement, placeRegion } from "./place.js";
import { regionsOf, upstreamRange } from "./region.js";
import { Site } from "./site.js";
import type { Block, Source } from "./source.js";

/** One part of a commit: its lines upstream before and after the commit, and what became of it in the branch. */
export interface MergedHunk {
  base: Source;
  theirs: Source;
  /** Undefined if the branch has no such file. */
  ours: Source | undefined;
  /** The hunk's lines in `base`, and in `to` the corresponding lines in `ours`. */
  region: Hunk;
  /** The hunk's lines in `theirs`. */
  upstream: Range;
  block: Block | undefined;
  /** The branch's version of `block`. */
  counterpart: Block | undefined;
  /** The edits to make in the branch; undefined for a conflict. */
  placements: Placement[] | undefined;
}

/** Searches the branch's other files for a definition that is missing from the expected file. */
export interface OtherFiles {
  findMoved(block: Block): Promise<{ source: Source; block: Block } | undefined>;
  lack(blocks: Block[]): Promise<boolean>;
}

/** Lines around a hunk that are looked for, before its code is said to be absent. */
const CONTEXT = 2;

/** Finds the place in the branch of each change from `base` to `theirs`. A change stays within its definition. */
export async function mergeFile(
  base: Source,
  theirs: Source,
  ours: Source | undefined,
  others: OtherFiles,
): Promise<MergedHunk[]> {
  const file = ours && new Site(base, ours);
  const kept = sharedLines(base, theirs);
  const change = { theirs, hunks: hunksOf(kept, theirs.lines.length) };
  const respaced = kept.flatMap((partner, at) =>
    partner >= 0 && base.lines[at] !== theirs.lines[partner]
      ? { start: at, end: at + 1, to: { start: partner, end: partner + 1 } }
      : [],
  );
  const blocks = new Map(
    [...change.hunks, ...respaced].map((hunk) => [hunk, base.isC ? base.blockAround(hunk) : undefined]),
  );
  const mergedHunks: MergedHunk[] = [];

  for (const block of new Set(blocks.values())) {
    const hunks = change.hunks.filter((hunk) => blocks.get(hunk) === block);
    const here = block && file && counterpartOf(block, file);
    // The branch may have exactly these lines, even though they were not parsed as that definition.
    const isHere = !block || (file && within(file.same, block).every((partner) => partner >= 0));
    const found = here ? { source: file.ours, block: here } : isHere ? undefined : await others.findMoved(block);
    const site = block && found ? new Site(base, found.source, { ...block, to: found.block }) : isHere && file;
    const common = { base, theirs, ours: site ? site.ours : ours, block, counterpart: found?.block };

    if (!site) {
      const isLacking = hunks.length > 0 && (await others.lack(block && file ? [block] : base.blocks));
      for (const hunk of hunks) {
        const isAbsent =
          isLacking && !file?.hasElsewhere({ start: Math.max(0, hunk.start - CONTEXT), end: hunk.end + CONTEXT });
        const region = { ...hunk, to: file?.around(hunk).to ?? { start: 0, end: 0 } };
        const how = isEmpty(hunk.to) && block?.start === hunk.start && block.end === hunk.end ? "already" : "absent";
        const placements: Placement[] | undefined = isAbsent ? [{ start: 0, end: 0, lines: [], how }] : undefined;
        mergedHunks.push({ ...common, region, upstream: hunk.to, placements });
      }
      continue;
    }
    for (const region of regionsOf(hunks, site)) {
      mergedHunks.push({
        ...common,
        region,
        upstream: upstreamRange(region),
        placements: placeRegion(region, site, change),
      });
    }
    const placed = mergedHunks.flatMap((other) => (other.ours === site.ours && other.placements) || []);
    // A change of white space alone is made where the branch has the line, and is no cause for a conflict.
    for (const hunk of respaced.filter((other) => blocks.get(other) === block)) {
      const start = site.same[hunk.start] ?? -1;
      const to = { start, end: start + 1 };
      const isCovered = placed.some((other) => other.start <= start && start < other.end);
      if (isCovered || site.ours.lines[start] !== base.lines[hunk.start]) continue;
      const placements: Placement[] = [{ ...to, lines: within(theirs.lines, hunk.to), how: "exact" }];
      mergedHunks.push({ ...common, region: { ...hunk, to }, upstream: hunk.to, placements });
    }
  }
  return mergedHunks.sort((a, b) => a.region.start - b.region.start);
}

const endsInCrLf = ({ lines: [first = ""] }: Source): boolean => first.endsWith("\r\n");

/** Applies the hunks' placements to a file, keeping its line endings; undefined if two of them overlap. */
export function withHunks(ours: Source, mergedHunks: MergedHunk[]): Bytes | undefined {
  const placements = mergedHunks.flatMap(({ base, placements = [] }) => {
    const converts = endsInCrLf(base) !== endsInCrLf(ours);
    const convert = (text: Bytes): Bytes =>
      converts ? text.replace(/\r?\n/g, endsInCrLf(ours) ? "\r\n" : "\n") : text;
    return placements.map(({ start, end, lines }) => ({ start, end, text: convert(lines.join("")) }));
  });
  const parts: Bytes[] = [];
  let at = 0;
  for (const { start, end, text } of placements.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start === end && !text) continue;
    if (start < at) return undefined;
    parts.push(ours.lines.slice(at, start).join(""), text);
    at = end;
  }
  const filled = [...parts, ours.lines.slice(at).join("")].filter(Boolean);
  // A last line with no newline gets one if text is added after it.
  return filled.map((part, index) => (index < filled.length - 1 && !part.endsWith("\n") ? `${part}\n` : part)).join("");
}
