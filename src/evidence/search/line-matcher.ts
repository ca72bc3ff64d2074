import { isAscii } from "node:buffer";
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import { CallerError } from "../../contract/errors.js";
import type { Requirement } from "../../contract/requirement.js";
import { type PatternNode, parsePattern } from "../../parse/pattern/syntax.js";
import { toJavaScript } from "../../parse/pattern/to-javascript.js";
import { toRequirement } from "../../parse/pattern/to-requirement.js";
import { toSieve } from "../../parse/pattern/to-sieve.js";

export interface PatternRequest {
  pattern: string;
  ignoreCase: boolean;
}

export interface MatchedLine {
  /** The line's index in its text, from 0. */
  index: number;
  text: string;
}

/** V8's timeout is 1 s plus the time to scan the text at this rate: far longer than a sane pattern needs. */
const CHARACTERS_PER_SECOND = 2 ** 23;

const MOST_SAFE_STEPS = 256;

const runWork = new Script("work()");
const sandbox = createContext({});

/**
 * Finds the lines that a pattern matches. V8's engine is many times quicker than re2js, but it backtracks, so it runs
 * under a timer that really stops it; a pattern that runs out of time goes to re2js, which takes linear time.
 */
export class LineMatcher {
  readonly requirement: Requirement;
  readonly #tree: PatternNode;
  readonly #request: PatternRequest;
  readonly #expression: RegExp;
  /** True if V8 matches the pattern in linear time, so that no timer is needed. */
  readonly #isSafe: boolean;
  #sieve: ((ascii: Uint8Array) => boolean) | undefined;
  #linear: ((line: string) => boolean) | undefined;

  constructor({ pattern, ignoreCase }: PatternRequest) {
    const tree = parsePattern(pattern, ignoreCase);
    this.#request = { pattern, ignoreCase };
    this.#expression = toJavaScript(tree);
    this.requirement = toRequirement(tree);
    this.#tree = tree;
    this.#isSafe = waysThrough(tree) * pattern.length <= MOST_SAFE_STEPS;
  }

  /**
   * A prefilter that returns false only if the text has no match. It is several times faster than decoding and
   * matching.
   */
  mayMatch(bytes: Buffer): boolean {
    this.#sieve ??= toSieve(this.#tree);
    return this.#sieve(bytes) || !isAscii(bytes);
  }

  /** Up to `most` matching lines of each text. The timer starts a thread for each call, so pass many texts at once. */
  match(texts: string[], most: number): MatchedLine[][] {
    if (this.#isSafe) return texts.map((text) => this.#scan(text, most));
    if (!this.#linear) {
      const size = texts.reduce((sum, text) => sum + text.length, 0);
      sandbox.work = (): MatchedLine[][] => texts.map((text) => this.#scan(text, most));
      try {
        return runWork.runInContext(sandbox, { timeout: Math.ceil(1000 * (1 + size / CHARACTERS_PER_SECOND)) });
      } catch {
        // V8 timed out or overflowed its stack, so switch to re2js.
        this.#linear = compileLinear(this.#request);
      } finally {
        sandbox.work = undefined;
      }
    }
    const matches = this.#linear;
    return texts.map((text) => {
      const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
      return lines.flatMap((line, index) => (matches(line) ? { index, text: line } : [])).slice(0, most);
    });
  }

  #scan(text: string, most: number): MatchedLine[] {
    const found: MatchedLine[] = [];
    let [index, start] = [0, 0];
    while (start < text.length && found.length < most) {
      this.#expression.lastIndex = start;
      const at = this.#expression.exec(text)?.index;
      if (at === undefined) break;
      let end = text.indexOf("\n", start);
      for (; end >= 0 && end < at; end = text.indexOf("\n", start)) {
        start = end + 1;
        index++;
      }
      // A match after the final newline is not on any line.
      if (start === text.length) break;
      if (end < 0) end = text.length;
      found.push({ index: index++, text: text.slice(start, end) });
      start = end + 1;
    }
    return found;
  }
}

/** How many alternatives a backtracking engine may try at one position. Any repetition counts as infinitely many. */
function waysThrough(node: PatternNode): number {
  if (node.type === "sequence") return node.items.reduce((ways, item) => ways * waysThrough(item), 1);
  if (node.type === "choice") return node.options.reduce((ways, option) => ways + waysThrough(option), 0);
  if (node.type === "repeat") return Number.POSITIVE_INFINITY;
  // A character class with negated parts is compiled to an alternation, so each part counts.
  return node.type === "set" ? node.set.parts.length + 1 : 1;
}

function compileLinear({ pattern, ignoreCase }: PatternRequest): (line: string) => boolean {
  const { RE2JS }: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  try {
    const compiled = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (line) => compiled.test(line);
  } catch (error) {
    throw new CallerError("bad-pattern", `The pattern is too costly (${(error as Error).message}).`, "Simplify it.");
  }
}
