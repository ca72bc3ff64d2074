export interface CharacterSet {
  negated: boolean;
  /** Code points, both ends included. */
  ranges: [number, number][];
  /** Named classes inside brackets. */
  parts: CharacterSet[];
  /** A Unicode property, as JavaScript names it. */
  property?: string;
}

export const single = (code: number): CharacterSet => ({ negated: false, ranges: [[code, code]], parts: [] });
export const ANY: CharacterSet = { negated: true, ranges: [], parts: [] };

/** Each class is written as the two ends of each of its ranges. */
function classes(table: Record<string, string>): Map<string, CharacterSet> {
  const setOf = (ends: string): CharacterSet => ({
    negated: false,
    ranges: (ends.match(/../gs) ?? []).map((pair) => [pair.charCodeAt(0), pair.charCodeAt(1)]),
    parts: [],
  });
  return new Map(Object.entries(table).map(([name, ends]) => [name, setOf(ends)]));
}

export const PERL_CLASSES = classes({ d: "09", s: "\t\n\f\r  ", w: "09AZ__az" });
export const NAMED_CLASSES = classes({
  alnum: "09AZaz",
  alpha: "AZaz",
  ascii: "\0\x7f",
  blank: "\t\t  ",
  cntrl: "\0\x1f\x7f\x7f",
  digit: "09",
  graph: "!~",
  lower: "az",
  print: " ~",
  punct: "!/:@[`{~",
  space: "\t\r  ",
  upper: "AZ",
  word: "09AZ__az",
  xdigit: "09AFaf",
});

let caseOrbits: Map<number, number[]> | undefined;

/** Maps each cased character to all the characters that are equal to it under case folding. */
function allCaseOrbits(): Map<number, number[]> {
  const byFolded = new Map<string, number[]>();
  for (let code = 0; code < 0x1f000; code++) {
    const character = String.fromCodePoint(code);
    const upper = character.toUpperCase();
    // The dotless i has an upper case but does not fold.
    const folded = (upper.length === character.length && code !== 0x131 ? upper : character).toLowerCase();
    if (folded !== character || upper !== character) byFolded.set(folded, [...(byFolded.get(folded) ?? []), code]);
  }
  return new Map([...byFolded.values()].flatMap((orbit) => orbit.map((code) => [code, orbit] as const)));
}

/** The case orbits of ASCII, so that most patterns need not build the whole table. Only K and S have a third form. */
const ASCII_ORBITS = new Map(
  Array.from({ length: 26 }, (_, at) => [
    65 + at,
    97 + at,
    ...(at === 10 ? [0x212a] : at === 18 ? [0x17f] : []),
  ]).flatMap((orbit) => orbit.slice(0, 2).map((code) => [code, orbit] as const)),
);

/** The ranges with every other case of their letters. */
export function foldRanges(ranges: [number, number][]): [number, number][] {
  const ascii = ranges.every(([, high]) => high < 0x80);
  if (!ascii) caseOrbits ??= allCaseOrbits();
  const holds = (code: number): boolean => ranges.some(([low, high]) => code >= low && code <= high);
  const others = [...((ascii ? ASCII_ORBITS : caseOrbits) ?? [])].flatMap(([code, orbit]) =>
    holds(code) ? orbit : [],
  );
  return [
    ...ranges,
    ...[...new Set(others)].flatMap((code): [number, number][] => (holds(code) ? [] : [[code, code]])),
  ];
}
