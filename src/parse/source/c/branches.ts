import { MAX_NESTING } from "../nesting.js";
import type { Branching } from "./directives.js";

interface Conditional {
  /** The first token of the current branch, and the bracket depth there. */
  first: number;
  depth: number;
  /** `settled`: an earlier branch already opened or closed the bracket. `never`: this branch is `#if 0`. */
  settled: boolean;
  never: boolean;
}

const SEMICOLON = ";".charCodeAt(0);
const CLOSING_BRACE = "}".charCodeAt(0);
const OPENERS = new Set([..."([{"].map((bracket) => bracket.charCodeAt(0)));
const CLOSERS = new Set([...")]}"].map((bracket) => bracket.charCodeAt(0)));

/**
 * Every branch of an `#if` is read, one after the other. Where each opens the same block (`#if A` `if (a) {` `#else`
 * `if (b) {` `#endif`) that would open it twice, so the unpaired brackets of later branches become semicolons.
 */
export class Branches {
  private readonly open: Conditional[] = [];

  /** Handles a directive met after `count` tokens at bracket depth `depth`, and returns the depth to go on with. */
  take(branching: Branching, codes: Uint8Array, count: number, depth: number): number {
    if (branching === "if" || branching === "if-never") {
      this.open.push({ first: count, depth, settled: false, never: branching === "if-never" });
      return depth;
    }
    const left = branching && this.open.pop();
    if (!left) return depth;
    const redundant = (left.settled || left.never) && depth !== left.depth;
    if (redundant && this.open.length < MAX_NESTING) neutralise(codes, left.first, count);
    // Prose under `#if 0` must not run on into the next declaration.
    const isProse = left.never && left.depth === 0 && count > left.first && codes[count - 1] !== CLOSING_BRACE;
    if (isProse && branching === "endif") codes[count - 1] = SEMICOLON;
    const after = redundant ? left.depth : depth;
    if (branching === "else") {
      this.open.push({ first: count, depth: after, settled: left.settled || after !== left.depth, never: false });
    }
    return after;
  }
}

function neutralise(codes: Uint8Array, first: number, end: number): void {
  const unpaired: number[] = [];
  for (let token = first; token < end; token++) {
    const code = codes[token] as number;
    if (OPENERS.has(code)) unpaired.push(token);
    else if (CLOSERS.has(code) && unpaired.pop() === undefined) codes[token] = SEMICOLON;
  }
  for (const token of unpaired) codes[token] = SEMICOLON;
}
