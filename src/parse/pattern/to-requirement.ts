import type { Requirement } from "../../contract/requirement.js";
import { type CharacterSet, foldRanges } from "./character-set.js";
import type { PatternNode } from "./syntax.js";

/** The most strings that are tracked as the exact matches of a part of the pattern. */
const MOST_STRINGS = 16;
/** Invalid UTF-8 decodes to this character but is indexed as raw bytes, so it cannot be required of a text. */
const REPLACEMENT = 0xfffd;
const NOTHING: Requirement = { all: [] };

/** A part of a pattern matches exactly one of a few strings, or is known only by what it requires. */
type Knowledge = { exact: string[] } | { requires: Requirement };
const ANY_CHARACTER: Knowledge = { requires: NOTHING };

/**
 * The strings that a text must contain for the pattern to match. This is a necessary condition, not a sufficient one.
 */
export function toRequirement(node: PatternNode): Requirement {
  return requirementOf(analyse(node));
}

function requirementOf(knowledge: Knowledge): Requirement {
  if ("requires" in knowledge) return knowledge.requires;
  const [only, other] = knowledge.exact;
  if (knowledge.exact.some((text) => Buffer.byteLength(text) < 3)) return NOTHING;
  return only !== undefined && other === undefined ? only : { any: knowledge.exact };
}

function analyse(node: PatternNode): Knowledge {
  switch (node.type) {
    case "assertion":
      return { exact: [""] };
    case "set":
      return analyseSet(node.set, node.foldCase);
    case "sequence":
      return analyseSequence(node.items.flatMap(unroll).map(analyse));
    case "choice": {
      const options = node.options.map(analyse);
      const exact = options.flatMap((option) => ("exact" in option ? option.exact : [undefined]));
      const known = exact.length <= MOST_STRINGS && exact.every((text) => text !== undefined);
      return known ? { exact } : { requires: { any: options.map(requirementOf) } };
    }
    case "repeat": {
      const item = analyse(node.item);
      if (node.min > 0) return { requires: requirementOf(item) };
      return node.max === 1 && "exact" in item ? { exact: ["", ...item.exact] } : { requires: NOTHING };
    }
  }
}

/**
 * Unrolls a repeat so that trigrams can span its edges: `ab+c` becomes `ab`, anything, `bc`, and `0{8}` yields `000`.
 */
function unroll(node: PatternNode): PatternNode[] {
  if (node.type === "sequence") return node.items.flatMap(unroll);
  if (node.type !== "repeat" || node.min === 0 || node.item.type !== "set") return [node];
  const copies: PatternNode[] = Array(Math.min(node.min, 3)).fill(node.item);
  return node.max === copies.length
    ? copies
    : [...copies, { ...node, min: 0, max: Number.POSITIVE_INFINITY }, ...copies];
}

function analyseSet({ negated, ranges, parts, property }: CharacterSet, foldCase: boolean): Knowledge {
  const size = ranges.reduce((sum, [low, high]) => sum + high - low + 1, 0);
  if (negated || property || parts.length > 0 || size > MOST_STRINGS / 2) return ANY_CHARACTER;
  const codes = (foldCase ? foldRanges(ranges) : ranges).flatMap(([low, high]) =>
    Array.from({ length: high - low + 1 }, (_, step) => low + step),
  );
  if (codes.includes(REPLACEMENT)) return ANY_CHARACTER;
  const characters = codes.map((code) =>
    code < 0x80 ? String.fromCharCode(code).toLowerCase() : String.fromCodePoint(code),
  );
  return { exact: [...new Set(characters)] };
}

function analyseSequence(items: Knowledge[]): Knowledge {
  const all: Requirement[] = [];
  let run = [""];
  /** The run before this one, if one character of any kind stands between them. */
  let previous: string[] | undefined;
  const endRun = (): void => {
    all.push(requirementOf({ exact: run }));
    if (previous) all.push(oneApart(previous, run));
    previous = undefined;
  };
  for (const item of items) {
    if ("requires" in item) {
      endRun();
      all.push(item.requires);
      if (item === ANY_CHARACTER) previous = run;
      run = [""];
      continue;
    }
    if (run.length * item.exact.length > MOST_STRINGS) {
      endRun();
      const tails = [...new Set(run.map((text) => [...text].slice(-2).join("")))];
      run = tails.length * item.exact.length > MOST_STRINGS ? [""] : tails;
    }
    run = run.flatMap((head) => item.exact.map((tail) => head + tail));
  }
  if (all.length === 0) return { exact: run };
  endRun();
  return { requires: { all } };
}

function oneApart(befores: string[], afters: string[]): Requirement {
  if ([...befores, ...afters].includes("") || befores.length * afters.length > MOST_STRINGS) return NOTHING;
  return { any: befores.flatMap((before) => afters.map((after) => ({ before, after }))) };
}
