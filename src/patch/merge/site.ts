import { type Alignment, type Hunk, hunksOf, type Range } from "./align.js";
import { isTelling, likeness, NEARLY, pairLines, sharedLines } from "./line-diff.js";
import type { Source } from "./source.js";

/** Aligns a range of upstream's lines before the commit (`base`) with the branch's version (`ours`). */
export class Site {
  /** For each of upstream's lines, the index of the same line in the branch, or -1. */
  readonly same: Alignment;
  #alike: Alignment | undefined;

  constructor(
    readonly base: Source,
    readonly ours: Source,
    readonly bounds: Hunk = { ...base.whole, to: ours.whole },
  ) {
    const shared = sharedLines(base.part(bounds), ours.part(bounds.to));
    // A brace or a blank line amid lines that differ is the same only by chance.
    const isChance = (at: number, partner: number): boolean =>
      !/\w/.test(base.keys[bounds.start + at] ?? "") &&
      (shared[at - 1] ?? partner - 1) !== partner - 1 &&
      (shared[at + 1] ?? partner + 1) !== partner + 1;
    this.same = base.lines.map((_, line) => {
      const partner = shared[line - bounds.start] ?? -1;
      return partner < 0 || isChance(line - bounds.start, partner) ? -1 : bounds.to.start + partner;
    });
  }

  /** Like `same`, but a line that differs is also mapped to the branch's version of it. */
  get alike(): Alignment {
    if (this.#alike) return this.#alike;
    const alike = [...this.same];
    for (const gap of hunksOf(this.same, this.ours.lines.length)) {
      for (const [at, partner] of pairLines(this.around(gap), this.base, this.ours)) alike[at] = partner;
    }
    this.#alike = alike;
    return alike;
  }

  /** Whether the branch has one of these lines, or nearly, in a place where upstream does not. */
  hasElsewhere(range: Range): boolean {
    const matched = new Set(this.alike);
    const { start, end } = this.bounds.to;
    const own = this.ours.code.filter((_, line) => line >= start && line < end && !matched.has(line));
    const telling = this.base.code.slice(range.start, range.end).filter(isTelling);
    return telling.some((line) => own.some((other) => likeness(line, other) >= NEARLY));
  }

  /** The range, widened on both sides up to a line that the branch has, and what the branch has in between. */
  around(range: Range, alignment = this.same): Hunk {
    const { bounds } = this;
    let [start, end] = [Math.max(range.start, bounds.start), Math.min(range.end, bounds.end)];
    while (start > bounds.start && alignment[start - 1] === -1) start--;
    while (end < bounds.end && alignment[end] === -1) end++;
    const to = {
      start: start > bounds.start ? (alignment[start - 1] as number) + 1 : bounds.to.start,
      end: end < bounds.end ? (alignment[end] as number) : bounds.to.end,
    };
    return { start, end, to };
  }
}
