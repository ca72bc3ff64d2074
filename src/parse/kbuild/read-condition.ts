import { replaceComments } from "../source/comments.js";
import {
  ALWAYS,
  all,
  any,
  type Comparison,
  type Condition,
  equals,
  isEnabled,
  NEVER,
  not,
  option,
  UNKNOWN,
} from "./condition.js";

const COMPARISON = /^([\w-]+|"[^"]*")\s*(!=|<=|>=|=|<|>)\s*([\w-]+|"[^"]*")$/;
/** No real condition nests deeper than this, so one that does is treated as unknown. */
const MAX_DEPTH = 40;

/** Cuts at each separator that is outside all brackets. */
export function splitOutsideBrackets(text: string, separator: string): string[] {
  const pieces: string[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "(") depth++;
    else if (text[at] === ")") depth--;
    else if (depth === 0 && at >= start && text.startsWith(separator, at)) {
      pieces.push(text.slice(start, at));
      start = at + separator.length;
    }
  }
  return [...pieces, text.slice(start)];
}

/** Parses `||`, `&&`, `!` and brackets, which Kconfig and C share. `readTerm` parses the operands, which differ. */
function readLogic(source: string, readTerm: (text: string) => Condition, depth = 0): Condition {
  const text = source.trim();
  if (depth > MAX_DEPTH) return UNKNOWN;
  const read = (piece: string): Condition => readLogic(piece, readTerm, depth + 1);
  const alternatives = splitOutsideBrackets(text, "||");
  if (alternatives.length > 1) return any(...alternatives.map(read));
  const terms = splitOutsideBrackets(text, "&&");
  if (terms.length > 1) return all(...terms.map(read));
  if (text.startsWith("!")) return not(read(text.slice(1)));
  return text.startsWith("(") && text.endsWith(")") ? read(text.slice(1, -1)) : readTerm(text);
}

function readKconfigTerm(text: string): Condition {
  const unquoted = (word: string): string => word.replace(/^"([ymn])"$/, "$1");
  if (/^\w+$/.test(unquoted(text))) return option(unquoted(text));
  const [, name, operator, other] = COMPARISON.exec(text) ?? [];
  if (!name || !other || text.includes("$")) return UNKNOWN;
  const comparison: Condition = { kind: "compare", operator: operator as Comparison, name, other: unquoted(other) };
  return operator === "!=" ? not(equals(name, unquoted(other))) : comparison;
}

const C_TERMS: [pattern: RegExp, meaning: (name: string) => Condition][] = [
  [/^0$/, () => NEVER],
  [/^(?:1|defined\W+__KERNEL__\W*)$/, () => ALWAYS],
  [/^defined\W+CONFIG_(\w+)_MODULE\W*$/, (name) => any(equals(name, "m"), equals(`${name}_MODULE`, "y"))],
  // An option with a numeric value is defined too, so the test is "neither n nor m".
  [/^(?:defined\W+)?CONFIG_(\w+)\W*$/, (name) => all(isEnabled(name), not(equals(name, "m")))],
  [/^IS_(?:ENABLED|REACHABLE)\W+CONFIG_(\w+)\W*$/, isEnabled],
  [/^IS_BUILTIN\W+CONFIG_(\w+)\W*$/, (name) => equals(name, "y")],
  [/^IS_MODULE\W+CONFIG_(\w+)\W*$/, (name) => equals(name, "m")],
];

function readPreprocessorTerm(text: string): Condition {
  for (const [pattern, meaning] of C_TERMS) {
    const match = pattern.exec(text);
    if (match) return meaning(match[1] ?? "");
  }
  return UNKNOWN;
}

export const readKconfigCondition = (text: string): Condition => readLogic(text, readKconfigTerm);

/** The condition of an `#if`, as the extractor gives it for a definition. */
export const readPreprocessorCondition = (text: string | undefined): Condition =>
  text ? readLogic(text, readPreprocessorTerm) : ALWAYS;

/** The files that a C file includes in quotes, each with the `#if`s around that line. */
export function readIncludes(text: string): { name: string; condition: Condition }[] {
  const includes: { name: string; condition: Condition }[] = [];
  const open: { passed: Condition[]; test: Condition }[] = [];
  const code = replaceComments(text.replaceAll("\\\n", " "), () => " ");
  for (const [, word = "", argument = ""] of code.matchAll(/^[ \t]*#[ \t]*(\w+)(.*)$/gm)) {
    const prefix = word.endsWith("def") ? `${word.endsWith("ndef") ? "!" : ""}defined ` : "";
    const test = readPreprocessorCondition(`${prefix}${argument}`.trim());
    if (word.startsWith("if")) open.push({ passed: [], test });
    else if (word === "endif") open.pop();
    else if (word.startsWith("el")) {
      const left = open.pop();
      if (left) open.push({ passed: [...left.passed, not(left.test)], test });
    }
    const name = word === "include" && /"(.+)"/.exec(argument)?.[1];
    if (name) includes.push({ name, condition: all(...open.flatMap((branch) => [...branch.passed, branch.test])) });
  }
  return includes;
}
