import type { Bytes } from "../../parse/diff/bytes.js";
import { type Hunk, isEmpty, type Range, within } from "./align.js";
import { reindented } from "./indent.js";
import { isTelling, likeness, NEARLY, pairLines } from "./line-diff.js";
import { type Region, upstreamRange } from "./region.js";
import type { Site } from "./site.js";
import { isName, type Source } from "./source.js";
import { mergeTokens } from "./token-merge.js";

/** How a hunk was fitted into the branch. `ADAPTATIONS` in `backport/carry.ts` describes each value. */
export type How = "exact" | "spacing" | "context" | "order" | "tokens" | "removed" | "already" | "comment" | "absent";

/** Lines to put in place of some of the branch's. */
export interface Placement extends Range {
  lines: Bytes[];
  how: How;
}

/** A commit's change to one file: the file after it, and all of its hunks. */
export interface Change {
  theirs: Source;
  hunks: Hunk[];
}

const size = ({ start, end }: Range): number => end - start;
const isSame = (one: string[], other: string[]): boolean => one.join("\n") === other.join("\n");

/** Whether these lines are only declarations or `case` labels, so that their order among others does not matter. */
function onlyDeclares(source: Source, range: Range): boolean {
  if (source.blockAround(range)?.kind !== "function") return true;
  const statements = source.statements(range).join(" ").split(";").slice(0, -1);
  const declares = (statement: string): boolean =>
    /^ ?(?!return|goto|else|do)\w+ [\w *]*\w( = [\w. -]+)? $/.test(statement);
  const [first, ...rest] = source.statements(range);
  return (first === "case" && isName(rest[0])) || (statements.length > 0 && statements.every(declares));
}

function placeInsertion(hunk: Hunk, site: Site, theirs: Source): Placement | undefined {
  const { base, ours } = site;
  const gap = site.around(hunk, site.alike);
  const [above, below] = [
    { start: gap.start, end: hunk.start },
    { start: hunk.end, end: gap.end },
  ];
  const line = isEmpty(above) && !isEmpty(below) ? gap.to.start : gap.to.end;
  const placement = { start: line, end: line, lines: within(theirs.lines, hunk.to) };
  if (!theirs.hasCode(hunk.to)) {
    const fits = ours.isBalanced(gap.to) && base.isBalanced(above) && base.isBalanced(below);
    return fits ? { ...placement, how: "context" } : { ...placement, lines: [], how: "comment" };
  }
  // The lines must not gain or lose a condition, or land within another statement.
  if (!base.isBalanced(above) && !base.isBalanced(below)) return undefined;
  if (base.isC && base.nesting(hunk.start) !== ours.nesting(line)) return undefined;
  if (!ours.hasCode(gap.to)) return { ...placement, how: "context" };

  // The branch has lines of its own here, and nothing says which come first.
  const own = within(ours.code, gap.to).filter((text) => /\w/.test(text));
  const repeats = within(theirs.keys, hunk.to).some((key) => /\w/.test(key) && within(ours.keys, gap.to).includes(key));
  const rivals = size(hunk.to) === 1 && own.some((text) => likeness(text, theirs.code[hunk.to.start] ?? "") >= NEARLY);
  const isFree = base.isC && onlyDeclares(theirs, hunk.to) && onlyDeclares(ours, gap.to);
  const isWhole = ours.isBalanced(gap.to) && theirs.isBalanced(hunk.to);
  const isAnchored =
    isEmpty(above) !== isEmpty(below) && isTelling(base.code[hunk.start - Number(isEmpty(above))] ?? "");
  if (!isWhole || rivals || (repeats && ours.blockAround(gap.to))) return undefined;
  return isFree || isAnchored ? { ...placement, how: "order" } : undefined;
}

/** Places a hunk none of whose old lines are in the branch. */
function placeWithoutLines(hunk: Hunk, site: Site, theirs: Source): Placement | undefined {
  const { base, ours } = site;
  const gap = site.around(hunk, site.alike);
  const nothing = { start: gap.to.start, end: gap.to.start, lines: [] };
  if (!base.hasCode(hunk) && !theirs.hasCode(hunk.to)) return { ...nothing, how: "comment" };
  if (ours.hasCode(gap.to) || site.hasElsewhere(hunk)) return undefined;
  if (isEmpty(hunk.to)) return base.isBalanced(gap) ? { ...nothing, how: "already" } : undefined;
  // Added lines that are not rewrites of the missing ones may still be needed, so they are dropped only if the block
  // around them is missing too.
  const isInside =
    !base.isBalanced({ start: gap.start, end: hunk.start }) && !base.isBalanced({ start: hunk.end, end: gap.end });
  const onlyRewrites = pairLines(hunk, base, theirs).length === size(hunk.to);
  return base.isC && base.isBalanced(gap) && (isInside || onlyRewrites) ? { ...nothing, how: "absent" } : undefined;
}

function placeHunk(hunk: Hunk, site: Site, { theirs, hunks }: Change): Placement | undefined {
  const { base, ours } = site;
  if (isEmpty(hunk)) return placeInsertion(hunk, site, theirs);
  const lines = within(theirs.lines, hunk.to);
  const alike = within(site.alike, hunk).filter((partner) => partner >= 0);
  if (alike.length === 0) return placeWithoutLines(hunk, site, theirs);

  const own = { start: alike[0] as number, end: (alike.at(-1) as number) + 1 };
  // The one statement after an `if` without braces cannot become two, or none.
  const statements = (source: Source, range: Range): number =>
    source.tokens(range).filter((token) => token === ";").length;
  const isBare = (source: Source, line: number): boolean => source.nesting(line).endsWith("unfinished");
  const changesCount = base.isC && statements(base, hunk) !== statements(theirs, hunk.to);
  if (changesCount && isBare(base, hunk.start) !== isBare(ours, own.start)) return undefined;
  if (isSame(within(base.keys, hunk), within(ours.keys, own))) return { ...own, lines, how: "context" };
  if (!base.isC || size(own) > alike.length || base.isBalanced(hunk) !== ours.isBalanced(own)) return undefined;
  if (isSame(base.tokens(hunk), ours.tokens(own)) && size(own) === size(hunk)) return { ...own, lines, how: "context" };
  if (!isEmpty(hunk.to)) {
    const [mine, common] = [within(ours.lines, own).join(""), within(base.lines, hunk).join("")];
    const merged = size(own) === size(hunk) ? mergeTokens(mine, common, lines.join("")) : undefined;
    return merged === undefined ? undefined : { ...own, lines: [merged], how: "tokens" };
  }

  const differing = within(base.code, hunk).filter((text, at) => /\w/.test(text) && site.same[hunk.start + at] === -1);
  // If the commit only moves these lines, upstream's version would replace the branch's, so that is a conflict.
  const added = hunks.flatMap(({ to }) => within(theirs.code, to));
  const isMoved = differing.some((text) => added.some((other) => likeness(text, other) >= NEARLY));
  const around = site.around(hunk, site.alike).to;
  const hasRest =
    ours.hasCode({ start: around.start, end: own.start }) || ours.hasCode({ start: own.end, end: around.end });
  return isMoved || (hasRest && alike.length < size(hunk)) ? undefined : { ...own, lines, how: "removed" };
}

/** Splits a hunk into changes to single lines, and the removals and insertions between them. */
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

/** Merges a region into the branch by whole hunks, else by tokens, else by single lines. Undefined for a conflict. */
export function placeRegion(region: Region, site: Site, change: Change): Placement[] | undefined {
  const { base, ours } = site;
  const { theirs } = change;
  const upstream = upstreamRange(region);
  const [mine, common] = [within(ours.lines, region.to), within(base.lines, region)];
  const other = within(theirs.lines, upstream);
  const whole = (lines: Bytes[], how: How): Placement[] => [reindented({ ...region.to, lines, how }, region, site)];
  function each(hunks: Hunk[]): Placement[] | undefined {
    const placements = hunks.map((hunk) => {
      const placement = placeHunk(hunk, site, change);
      return placement && reindented(placement, hunk, site);
    });
    return placements.every((placement) => placement !== undefined) ? placements : undefined;
  }
  function byTokens(): Placement[] | undefined {
    const merged = mergeTokens(mine.join(""), common.join(""), other.join(""));
    return merged === undefined ? undefined : whole([merged], "tokens");
  }

  if (isSame(mine, common)) return whole(other, "exact");
  if (isSame(within(ours.keys, region.to), within(base.keys, region))) return whole(other, "spacing");
  if (isSame(within(ours.keys, region.to), within(theirs.keys, upstream))) return whole(mine, "already");
  if (!base.isC) return each(region.hunks);
  const placed = each(region.hunks) ?? byTokens() ?? each(region.hunks.flatMap((hunk) => piecesOf(hunk, base, theirs)));
  if (placed) return placed;
  const endsAlike = base.isBalanced(region) === theirs.isBalanced(upstream);
  if (endsAlike && isSame(base.tokens(region), theirs.tokens(upstream))) return whole(mine, "comment");
  return isSame(base.tokens(region), ours.tokens(region.to)) ? whole(other, "context") : undefined;
}
