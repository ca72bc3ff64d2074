import type { Bytes } from "../../parse/diff/bytes.js";
import { align, type Hunk, hunksOf, within } from "./align.js";
import { spacedTokensOf } from "./source.js";

const MOST_TOKENS = 2000;

const bare = (tokens: string[]): string[] => tokens.map((token) => token.trim());
const skeletonOf = (tokens: string[]): string =>
  bare(tokens)
    .filter((token) => /^([;{}#]|if|else|for|while|do|switch|case|return|goto)$/.test(token))
    .join(" ");

/** Merges the change from `base` to `theirs` into `ours`, by token. Undefined if differing changes overlap or touch. */
export function mergeTokens(ours: Bytes, base: Bytes, theirs: Bytes): Bytes | undefined {
  const [mine, common, other] = [ours, base, theirs].map(spacedTokensOf) as [string[], string[], string[]];
  if (Math.max(mine.length, common.length, other.length) > MOST_TOKENS) return undefined;
  // Give up if the branch has a different statement structure, since tokens would then match by chance.
  if (skeletonOf(mine) !== skeletonOf(common)) return undefined;
  const alignment = align(bare(common), bare(mine));
  const myHunks = hunksOf(alignment, mine.length);
  const theirAlignment = align(bare(common), bare(other));
  const merged = [...mine];
  // Take over upstream's changes to white space, such as a rewrapped line, wherever the branch has not changed it.
  for (const [at, partner] of theirAlignment.entries()) {
    const [place = -1, token] = [alignment[at], other[partner]];
    if (token !== undefined && place >= 0 && mine[place] === common[at]) merged[place] = token;
  }
  const isSame = (one: Hunk, two: Hunk): boolean =>
    one.start === two.start &&
    one.end === two.end &&
    bare(within(mine, one.to)).join(" ") === bare(within(other, two.to)).join(" ");

  for (const hunk of hunksOf(theirAlignment, other.length).reverse()) {
    const met = myHunks.filter(({ start, end }) => start <= hunk.end && hunk.start <= end);
    if (met.some((own) => !isSame(own, hunk))) return undefined;
    if (met.length === 0) merged.splice(alignment[hunk.start] ?? -1, hunk.end - hunk.start, ...within(other, hunk.to));
  }
  return merged.join("");
}
