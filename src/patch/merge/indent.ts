import type { Bytes } from "../../parse/diff/bytes.js";
import { isEmpty, type Range } from "./align.js";
import type { Placement } from "./place.js";
import type { Site } from "./site.js";

const indentOf = (line = ""): string => /^[ \t]*/.exec(line)?.[0] ?? "";

/** How the branch's indentation differs from upstream's, if the difference is the same at both ends of the range. */
function shiftAt(range: Range, { base, ours, same }: Site): { drop: string; add: string } | undefined {
  const lines = isEmpty(range) ? [range.start - 1, range.end] : [range.start, range.end - 1];
  const shifts = lines
    .filter((line) => (same[line] ?? -1) >= 0 && base.code[line])
    .map((line) => {
      const [theirs, own] = [indentOf(base.lines[line]), indentOf(ours.lines[same[line] as number])];
      if (theirs.endsWith(own)) return { drop: theirs.slice(0, theirs.length - own.length), add: "" };
      return own.endsWith(theirs) ? { drop: "", add: own.slice(0, own.length - theirs.length) } : undefined;
    });
  const [first] = shifts;
  const agree = shifts.every((shift) => shift?.drop === first?.drop && shift?.add === first?.add);
  return agree && (first?.drop || first?.add) ? first : undefined;
}

/** Reindents upstream's lines to the branch's depth. Lines that were merged by token have that depth already. */
export function reindented(placement: Placement, range: Range, site: Site): Placement {
  const isUpstreams = ["exact", "spacing", "context", "order"].includes(placement.how);
  const shift = site.base.isC && isUpstreams ? shiftAt(range, site) : undefined;
  if (!shift) return placement;
  const move = (line: Bytes): Bytes =>
    /^(#|\s*$)/.test(line) || !line.startsWith(shift.drop) ? line : shift.add + line.slice(shift.drop.length);
  return { ...placement, lines: placement.lines.map(move), how: placement.how === "exact" ? "spacing" : placement.how };
}
