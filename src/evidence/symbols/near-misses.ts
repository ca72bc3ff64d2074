import type { Snapshot } from "../snapshot.js";
import { readName } from "./names.js";

const MOST_SUGGESTIONS = 3;
/** Names under four characters get no suggestions, since nearly all of them are one typo away from another name. */
const NAME = /^\w{4,64}$/;
const LETTERS = "abcdefghijklmnopqrstuvwxyz_";

/** A note that names the near misses, if there are any. */
export const suggestNames = (snapshot: Snapshot, text: string): string[] => didYouMean(nearMisses(snapshot, text));

export const didYouMean = (names: string[]): string[] =>
  names.length > 0 ? [`Did you mean ${names.join(" or ")}?`] : [];

/** For an undefined name, the defined names that are one typo away from it, the most used first. */
export function nearMisses(snapshot: Snapshot, text: string): string[] {
  const { name, parent } = readName(text);
  if (parent || !NAME.test(name) || !snapshot.hasCode) return [];
  const { code } = snapshot;
  const isDefined = (candidate: string): boolean => !code.definitions(candidate).next().done;
  if (isDefined(name)) return [];
  // The index stores names by hash and cannot list them, so each possible correction is looked up.
  for (const corrections of [fewCorrections, manyCorrections]) {
    const found = [...new Set(corrections(name))].filter(isDefined);
    if (found.length === 0) continue;
    const spread = new Map(found.map((candidate) => [candidate, code.referenceSpread(candidate)]));
    found.sort((one, other) => (spread.get(other) ?? 0) - (spread.get(one) ?? 0));
    return found.slice(0, MOST_SUGGESTIONS);
  }
  return [];
}

/** Corrections for wrong case, leading underscores, an extra letter, and two swapped letters or words. */
function* fewCorrections(name: string): Generator<string> {
  const bare = name.replace(/^_+/, "");
  yield* [name.toLowerCase(), name.toUpperCase(), bare, `_${bare}`, `__${bare}`];
  for (let at = 0; at < name.length; at++) yield name.slice(0, at) + name.slice(at + 1);
  yield* swaps([...name], "");
  yield* swaps(name.split("_"), "_");
}

function* swaps(parts: string[], separator: string): Generator<string> {
  for (let at = 0; at + 1 < parts.length; at++) {
    yield parts.toSpliced(at, 2, ...parts.slice(at, at + 2).reverse()).join(separator);
  }
}

/** Corrections for a missing or wrong letter. */
function* manyCorrections(name: string): Generator<string> {
  for (const letter of /[a-z]/.test(name) ? LETTERS : LETTERS.toUpperCase()) {
    for (let at = 0; at <= name.length; at++) {
      yield name.slice(0, at) + letter + name.slice(at);
      yield name.slice(0, at) + letter + name.slice(at + 1);
    }
  }
}
