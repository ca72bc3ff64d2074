import type { PatternNode } from "./syntax.js";
import { toJavaScript } from "./to-javascript.js";

/** For each position in a fixed-length part of a match, the ASCII codes that may occur there. */
type Window = number[][];

/** The widest window. The search keeps one bit of a 32-bit integer for each position. */
const WIDEST = 31;
/** A narrower window skips too little to be quicker than the pattern itself. */
const NARROWEST = 4;
const ASCII = String.fromCharCode(...Array(128).keys());
/** Separates two positions whose distance varies. */
const GAP = undefined;

/**
 * A quick test of whether ASCII text could contain a match. It looks for the pattern's most selective fixed-length
 * part, by backward nondeterministic DAWG matching (Navarro and Raffinot), which skips most bytes.
 */
export function toSieve(node: PatternNode): (ascii: Uint8Array) => boolean {
  const [window] = windowsOf(placesOf(node)).sort((a, b) => information(b) - information(a));
  if (!window) return () => true;
  const width = window.length;
  const placesFor = new Int32Array(256);
  for (const [place, codes] of window.entries()) {
    for (const code of codes) placesFor[code] = (placesFor[code] ?? 0) | (1 << place);
  }
  const placesAt = (text: Uint8Array, at: number): number => placesFor[text[at] as number] as number;

  return (text) => {
    for (let end = width - 1; end < text.length; ) {
      // `places` has a bit for each window position at which the bytes from `at` to `end` could start. Testing three
      // bytes at once saves branch mispredictions.
      let at = end - 2;
      let places = (placesAt(text, end) >> 2) & (placesAt(text, end - 1) >> 1) & placesAt(text, at);
      while (places !== 0) {
        if (end - at === width - 1) return true;
        places = (places >> 1) & placesAt(text, --at);
      }
      end = at + width;
    }
    return false;
  };
}

function placesOf(node: PatternNode): (number[] | typeof GAP)[] {
  switch (node.type) {
    case "assertion":
      return [];
    case "set":
      return [ASCII.match(toJavaScript(node))?.map((character) => character.charCodeAt(0)) ?? []];
    case "sequence":
      return node.items.flatMap(placesOf);
    case "choice": {
      const [first = [], ...others] = node.options.map(placesOf);
      const alike = [first, ...others].every((option) => option.length === first.length && !option.includes(GAP));
      if (!alike) return [GAP];
      return first.map((codes = [], at) => [...new Set([...codes, ...others.flatMap((option) => option[at] ?? [])])]);
    }
    case "repeat": {
      const once = placesOf(node.item);
      const copies = Math.min(node.min, Math.ceil(WIDEST / (once.length || 1)));
      const least = Array.from({ length: copies }, () => once).flat();
      if (copies === node.max) return least;
      // Only the copies at either end touch their neighbours. Dropping the rest keeps nested repeats from multiplying.
      return [...least.slice(0, WIDEST), GAP, ...least.slice(-WIDEST)];
    }
  }
}

function windowsOf(places: (number[] | typeof GAP)[]): Window[] {
  const runs: Window[] = [[]];
  for (const codes of places) {
    if (codes) runs.at(-1)?.push(codes);
    else runs.push([]);
  }
  return runs.filter((run) => run.length >= NARROWEST).map((run) => run.slice(0, WIDEST));
}

const information = (window: Window): number =>
  window.reduce((sum, codes) => sum + Math.log(128 / (codes.length || 1)), 0);
