import type { Crash } from "../../../contract/crash.js";
import type { Candidates } from "../candidates.js";
import { type Outlines, type Routine, remembered } from "../outlines.js";
import { rarities } from "./likeness.js";
import type { Seed } from "./stacks.js";
import { familyOf } from "./traits.js";

const COMPARED_SEEDS = 6;
const IDENTIFIER = /\b[A-Za-z_]\w{2,}/g;
const COMMENT = /\/\*[\s\S]*?\*\/|\/\/.*/g;
const FREEING_LINE = /(?:free|destroy|release|unref|_put|uninit|_del)\w{0,40}\(.*/gi;
const LOCKING_LINE = /(?:lock|down)\w{0,40}\(.*/g;
/** A struct or an array on the stack, with no initialiser. */
const UNSET_LOCAL = /^\s+(?:(?:struct|union) \w+ \w+|\w+ \w+\[\w+\]);/gm;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
const identifiersOf = (text: string): Set<string> => new Set(text.match(IDENTIFIER));
const linesLike = (text: string, pattern: RegExp): string => text.match(pattern)?.join("\n") ?? "";

/** The identifiers around a seed's frames, weighted by how near they are. */
function identifiersNearFault(outlines: Outlines, { routine, frames }: Seed): Map<string, number> {
  const near = new Map<string, number>();
  for (const [offset, text] of outlines.linesOf(routine).entries()) {
    const distances = frames.flatMap(({ line }) => (line ? Math.abs(routine.startLine + offset - line) : []));
    const closeness = 1 / (1 + Math.min(...distances) / 2);
    if (closeness < 0.2) continue;
    for (const name of identifiersOf(text)) near.set(name, Math.max(closeness, near.get(name) ?? 0));
  }
  return near;
}

/** Notes what the text of each candidate shows and the references do not: globals, constants, error paths. */
export function noteVocabulary(outlines: Outlines, crash: Crash, seeds: Seed[], candidates: Candidates): void {
  const family = familyOf(crash);
  const known = new Map<Routine, { text: string; all: Set<string> }>();
  const read = (routine: Routine): { text: string; all: Set<string> } =>
    remembered(known, routine, () => {
      const text = outlines.linesOf(routine).join("\n").replace(COMMENT, "");
      return { text, all: identifiersOf(text) };
    });
  const rarity = rarities([...candidates.keys()], (routine) => read(routine).all);
  const lengthOf = (names: Set<string>): number =>
    Math.sqrt([...names].reduce((sum, name) => sum + rarity(name) ** 2, 1));
  const sources = seeds.slice(0, COMPARED_SEEDS).map((seed) => {
    const { all } = read(seed.routine);
    return { ...seed, all, length: lengthOf(all), near: identifiersNearFault(outlines, seed) };
  });

  for (const [routine, evidence] of candidates) {
    const { text, all } = read(routine);
    const [freed, locked] = [FREEING_LINE, LOCKING_LINE].map((pattern) => identifiersOf(linesLike(text, pattern)));
    const length = lengthOf(all);
    for (const source of sources.filter((other) => other.routine !== routine)) {
      const overlap = [...all].reduce((sum, name) => (source.all.has(name) ? sum + rarity(name) ** 2 : sum), 0);
      evidence.note("likeText", 2 * Math.sqrt((source.weight * overlap) / (length * source.length)));
      let nearness = 0;
      for (const [name, closeness] of source.near) {
        if (!all.has(name) || name === routine.name || routine.calls.has(name)) continue;
        const telling = 2 * source.weight * closeness * rarity(name);
        nearness += telling;
        if (freed?.has(name)) evidence.note(family === "leak" ? "leakFreesFaultName" : "freesFaultName", telling);
        if (family === "locking" && locked?.has(name)) evidence.note("locksFaultName", telling);
      }
      evidence.note("usesFaultNames", Math.log1p(nearness));
    }
    evidence.note("branches", Math.log1p(count(text, /\b(?:if|case)\b/g)) / 3);
    evidence.note("exits", Math.log1p(count(text, /\b(?:goto|return)\b/g)) / 2);
    evidence.note("loops", Math.log1p(count(text, /\b(?:for|while)\b|for_each/gi)) / 2);
    evidence.note("returnsNothing", /^[^(]*\bvoid\s+\w/.test(text));
    if (family === "unset") evidence.note("unsetLocals", Math.log1p(count(text, UNSET_LOCAL)));
    if (family === "locking") evidence.note("sleepsForMemory", text.includes("GFP_KERNEL"));
    if (family === "value") evidence.note("computes", Math.log1p(count(text, /<<|\[[a-z]|\*\) ?\w|memcpy/g)) / 2);
  }
}
