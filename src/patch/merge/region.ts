import type { Hunk, Range } from "./align.js";
import type { Site } from "./site.js";

/** A commit's hunks that touch one stretch of lines in which the branch differs. `to` is the branch's stretch. */
export interface Region extends Hunk {
  hunks: Hunk[];
}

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

/** The region's lines in upstream's file after the commit. */
export function upstreamRange({ start, end, hunks }: Region): Range {
  const [first, last] = [hunks[0], hunks.at(-1)] as [Hunk, Hunk];
  return { start: first.to.start - (first.start - start), end: last.to.end + (end - last.end) };
}
