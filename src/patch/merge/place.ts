import type { Bytes } from "../../parse/diff/bytes.js";
import { type Hunk, isEmpty, type Range, within } from "./align.js";
import { pairLines } from "./line-diff.js";
import type { Site } from "./site.js";
import type { Source } from "./source.js";
import { mergeTokens } from "./token-merge.js";

/** How a hunk got into the branch. All but `exact` are adaptations. */
export type How = "exact" | "spacing" | "context" | "order" | "tokens" | "already" | "comment" | "absent";

/** Lines to put in place of some of the branch's. */
export interface Placement extends Range {
  lines: Bytes[];
  how: How;
}

/** Hunks that touch the same stretch of differing lines, and that stretch. */
export interface Region extends Hunk {
  hunks: Hunk[];
}

const size = ({ start, end }: Range): number => end - start;
const isSame = (one: string[], other: string[]): boolean => one.join("\n") === other.join("\n");

export function regionsOf(hunks: Hunk[], site: Site): Region[] {
  const regions: Region[] = [];
  for (const hunk of hunks) {
    const region = { ...site.around(hunk), hunks: [hunk] };
    const last = regions.at(-1);
    if (!last || last.end <= region.start) regions.push(region);
    else Object.assign(last, site.around({ start: last.start, end: hunk.end }), { hunks: [...last.hunks, hunk] });
  }
  return regions;
}

/** What upstream made of a region's lines. */
export function upstreamRange({ start, end, hunks }: Region): Range {
  const [first, last] = [hunks[0], hunks.at(-1)] as [Hunk, Hunk];
  return { start: first.to.start - (first.start - start), end: last.to.end + (end - last.end) };
}

/** Where lines go that upstream put before its line `at`. */
function placeInsertion(hunk: Hunk, site: Site, theirs: Source): Omit<Placement, "lines"> | undefined {
  const { base, ours } = site;
  const gap = site.around(hunk, site.alike);
  const at = (line: number, how: How): Omit<Placement, "lines"> => ({ start: line, end: line, how });
  const [above, below] = [
    { start: gap.start, end: hunk.start },
    { start: hunk.end, end: gap.end },
  ];
  // Within a block that the branch lacks, the lines would lose their condition.
  if (!base.isBalanced(above) && !base.isBalanced(below)) return undefined;
  if (!ours.hasCode(gap.to)) return at(isEmpty(above) ? gap.to.start : gap.to.end, "context");
  if (!ours.isBalanced(gap.to) || !theirs.isBalanced(hunk.to)) return undefined;
  if (isEmpty(above) !== isEmpty(below)) return at(isEmpty(above) ? gap.to.start : gap.to.end, "order");
  return at(gap.to.end, "order2" as How);
}

function placeHunk(hunk: Hunk, site: Site, theirs: Source): Placement | undefined {
  const { base, ours } = site;
  const lines = within(theirs.lines, hunk.to);
  if (isEmpty(hunk)) {
    const place = placeInsertion(hunk, site, theirs);
    return place && { ...place, lines };
  }
  const partners = within(site.same, hunk);
  const start = partners[0] as number;
  if (start >= 0 && partners.every((partner, at) => partner === start + at))
    return { start, end: start + size(hunk), lines, how: "context" };

  const gap = site.around(hunk, site.alike);
  const alike = within(site.alike, hunk).filter((partner) => partner >= 0);
  if (alike.length === 0) {
    if (ours.hasCode(gap.to)) return undefined;
    const nowhere = { start: gap.to.start, end: gap.to.start, lines: [] };
    if (isEmpty(hunk.to)) return { ...nowhere, how: "already" };
    if (!base.hasCode(hunk) && !theirs.hasCode(hunk.to)) return { ...nowhere, how: "comment" };
    return { ...nowhere, how: "absent" };
  }
  const own = { start: alike[0] as number, end: (alike.at(-1) as number) + 1 };
  if (isSame(base.tokens(hunk), ours.tokens(own)) && base.isBalanced(hunk) === ours.isBalanced(own))
    return { ...own, lines, how: "context" };
  if (size(own) === alike.length && size(own) === size(hunk)) {
    const merged = mergeTokens(within(ours.lines, own).join(""), within(base.lines, hunk).join(""), lines.join(""));
    if (merged !== undefined) return { ...own, lines: [merged], how: "tokens" };
  }
  if (isEmpty(hunk.to) && size(own) === alike.length) return { ...own, lines, how: "delete" as How };
  return undefined;
}

/** A hunk as the changes to single lines, and the removals and insertions between them. */
function piecesOf(hunk: Hunk, base: Source, theirs: Source): Hunk[] {
  const pieces: Hunk[] = [];
  let [start, other] = [hunk.start, hunk.to.start];
  for (const [at, partner] of pairLines(hunk, base, theirs)) {
    pieces.push({ start, end: at, to: { start: other, end: partner } });
    pieces.push({ start: at, end: at + 1, to: { start: partner, end: partner + 1 } });
    [start, other] = [at + 1, partner + 1];
  }
  pieces.push({ start, end: hunk.end, to: { start: other, end: hunk.to.end } });
  return pieces.filter((piece) => !isEmpty(piece) || !isEmpty(piece.to));
}

function placeEach(hunks: Hunk[], site: Site, theirs: Source): Placement[] | undefined {
  const placements = hunks.map((hunk) => placeHunk(hunk, site, theirs));
  return placements.every((placement) => placement !== undefined) ? placements : undefined;
}

/** Undefined for a conflict. */
export function placeRegion(region: Region, site: Site, theirs: Source): Placement[] | undefined {
  const { base, ours } = site;
  const upstream = upstreamRange(region);
  const [mine, common, other] = [
    within(ours.lines, region.to),
    within(base.lines, region),
    within(theirs.lines, upstream),
  ];
  const whole = (lines: Bytes[], how: How): Placement[] => [{ ...region.to, lines, how }];
  if (isSame(mine, common)) return whole(other, "exact");
  if (isSame(within(ours.keys, region.to), within(base.keys, region))) return whole(other, "spacing");
  if (isSame(within(ours.keys, region.to), within(theirs.keys, upstream))) return whole(mine, "already");

  const byLines = placeEach(region.hunks, site, theirs);
  if (byLines) return byLines;
  const merged = base.isC ? mergeTokens(mine.join(""), common.join(""), other.join("")) : undefined;
  if (merged !== undefined) return whole([merged], "tokens");
  const byPieces = placeEach(region.hunks.flatMap((hunk) => piecesOf(hunk, base, theirs)), site, theirs);
  if (byPieces) return byPieces;
  if (!base.isC) return undefined;
  if (isSame(base.tokens(region), theirs.tokens(upstream))) return whole(mine, "comment");
  if (isSame(base.tokens(region), ours.tokens(region.to))) return whole(other, "context");
  return undefined;
}
