import { type CharacterSet, foldRanges } from "./character-set.js";
import type { PatternNode } from "./syntax.js";

// JavaScript's own ^ and $ also stop at a carriage return, which git and RE2 do not.
const ASSERTIONS = { start: "(?<![^\\n])", end: "(?![^\\n])", boundary: "\\b", "non-boundary": "\\B" };

/**
 * A regular expression for V8 that finds, in a text of many lines, a place on each line that the pattern matches.
 * It never matches across a line feed.
 */
export function toJavaScript(node: PatternNode): RegExp {
  return new RegExp(sourceOf(trim(trim(node, "first"), "last")), "gu");
}

/**
 * Cuts a repeat at one end of the pattern to its minimum. There `\w+` matches the same lines as `\w`, which does not
 * try every length at every position.
 */
function trim(node: PatternNode, end: "first" | "last"): PatternNode {
  if (node.type === "repeat") return { ...node, max: node.min };
  if (node.type === "choice") return { ...node, options: node.options.map((option) => trim(option, end)) };
  if (node.type !== "sequence") return node;
  const at = end === "first" ? 0 : node.items.length - 1;
  const edge = node.items[at];
  if (!edge) return node;
  if (edge.type === "repeat" && edge.min === 0) return trim({ ...node, items: node.items.toSpliced(at, 1) }, end);
  return { ...node, items: node.items.with(at, trim(edge, end)) };
}

function sourceOf(node: PatternNode): string {
  switch (node.type) {
    case "set":
      return setSource(node.set, node.foldCase);
    case "assertion":
      return ASSERTIONS[node.at];
    case "sequence":
      return node.items.map(sourceOf).join("");
    case "choice":
      return `(?:${node.options.map(sourceOf).join("|")})`;
    case "repeat":
      return `(?:${sourceOf(node.item)}){${node.min},${Number.isFinite(node.max) ? node.max : ""}}`;
  }
}

const escaped = (code: number): string => `\\u{${code.toString(16)}}`;

function setSource(set: CharacterSet, foldCase: boolean): string {
  const plainParts = set.parts.filter(({ negated, property }) => !negated && !property);
  const given = [set, ...plainParts].flatMap(({ ranges }) => ranges);
  const ranges = (foldCase ? foldRanges(given) : given).flatMap(withoutLineFeed);
  const [only] = ranges;
  const listed = ranges.map(([low, high]) => `${escaped(low)}-${escaped(high)}`).join("");
  const inside = listed + (set.property ? `\\p{${set.property}}` : "");
  const others = set.parts.filter((part) => !plainParts.includes(part)).map((part) => setSource(part, foldCase));

  if (set.negated) return `${others.map((other) => `(?!${other})`).join("")}[^\\n${inside}]`;
  if (set.property) return `(?!\\n)[${inside}]`;
  if (others.length > 0) return `(?:${[`[${inside}]`, ...others].join("|")})`;
  // A bare character lets V8 skip ahead through the text.
  return only && ranges.length === 1 && only[0] === only[1] ? escaped(only[0]) : `[${inside}]`;
}

function withoutLineFeed([low, high]: [number, number]): [number, number][] {
  const sides: [number, number][] = [
    [low, Math.min(high, 9)],
    [Math.max(low, 11), high],
  ];
  return sides.filter(([from, to]) => from <= to);
}
