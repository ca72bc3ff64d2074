import { CONTROL_KEYWORDS, Code, isAmong, NAMES } from "../c/token-codes.js";
import { isColon, wordAt } from "../cpp/syntax.js";
import { MAX_NESTING } from "../nesting.js";
import type { Body } from "./body.js";
import { type Held, type HeldLock, merge, mergeBranches, split } from "./held-locks.js";
import { afterCall, guardAt, heldOnEntry, type LockKnowledge, type LockLog } from "./lock-calls.js";

export interface LockFlow {
  /** The locks held at each call, keyed by the token of its opening parenthesis. */
  atCalls: ReadonlyMap<number, Held>;
  atExit: Held;
}

/** A loop or a `switch`, with the locks at each jump out of it. */
interface Enclosing {
  breaks: Held[];
  /** Absent for a `switch`. */
  continues?: Held[];
  /** For a `switch`: the locks at its head, and whether it has a `default`. */
  cases?: { entry: Held; hasDefault: boolean };
}

/** Macros that evaluate to their argument. */
const HINTS = /^(un)?likely$|^WARN_ON(_ONCE)?$|_(UN)?LIKELY$/;
const ALWAYS_TRUE = /^(1|true|)$/;
const MAX_CHAINED = 1000;

/** Follows a function's branches, loops and forward jumps, to see which locks each call is made under. */
export function followLocks(body: Body, known: LockKnowledge, inherited: readonly HeldLock[] = []): LockFlow {
  const entry = heldOnEntry(body, inherited, known) ?? [];
  const walk = new LockWalk(body, known);
  const flow = walk.run(entry);
  const foreign = [...walk.log.foreign.values()];
  return foreign.length > 0 ? new LockWalk(body, known).run([...entry, ...foreign]) : flow;
}

class LockWalk {
  readonly log: LockLog = { taken: new Set(), foreign: new Map() };
  private readonly body: Body;
  private readonly known: LockKnowledge;
  private readonly atCalls = new Map<number, Held>();
  private readonly atLabels = new Map<string, Held>();
  private readonly enclosing: Enclosing[] = [];
  private held: Held;
  private atExit: Held;
  private depth = 0;
  private chained = 0;

  constructor(body: Body, known: LockKnowledge) {
    this.body = body;
    this.known = known;
  }

  run(entry: Held): LockFlow {
    this.held = entry;
    this.statements(this.body.first, this.body.end);
    return { atCalls: this.atCalls, atExit: merge(this.atExit, this.held)?.filter(({ guard }) => !guard) };
  }

  private statements(first: number, end: number): void {
    for (let token = first; token < end; ) token = this.statement(token, end);
  }

  /** Follows one statement, and gives the token after it. */
  private statement(first: number, end: number): number {
    if (first >= end || this.depth > MAX_NESTING) return end;
    this.held = this.held?.filter(({ guard }) => !guard || first < guard.until);
    this.depth++;
    const after = this.dispatch(first, end);
    this.depth--;
    return Math.max(after, first + 1);
  }

  private dispatch(first: number, end: number): number {
    const { tokens } = this.body;
    const [code, word] = [tokens.codes[first], tokens.name(first)];
    const close = tokens.close(code === "{" ? first : first + 1);
    if (code === "{") {
      this.statements(first + 1, close);
      return close + 1;
    }
    if (code === Code.case || (code === Code.name && isColon(tokens, first + 1))) return this.label(first, end);
    if (word === "if") return this.branch(tokens.find("(", first, end), end);
    if (word === "switch") return this.cases(first + 1, end);
    if (word === "while") return this.loop(close + 1, end, [first + 2, close]);
    if (word === "do") return this.doLoop(first + 1, end);
    if (word === "else" || code === ";") return first + 1;
    if (code === Code.for) {
      const start = tokens.find(";", first + 2, close);
      const test = tokens.find(";", start + 1, close);
      this.expression(first + 2, start);
      this.expression(test, close);
      return this.loop(close + 1, end, start < close ? [start + 1, test] : undefined);
    }
    const isMacro = code === Code.name && tokens.codes[first + 1] === "(";
    if (isMacro && isAmong(tokens.codes[close + 1], `{${NAMES}${CONTROL_KEYWORDS}${Code.goto}`))
      return this.macroHead(first, end);

    let last = tokens.close(first) + 1;
    while (last < end && !isAmong(tokens.codes[last], `;${CONTROL_KEYWORDS}`)) last = tokens.close(last) + 1;
    this.expression(first, Math.min(last, end));
    this.jump(word, tokens.name(first + 1));
    return tokens.codes[last] === ";" ? last + 1 : last;
  }

  private jump(word: string, label: string): void {
    if (word === "return" || word === "throw") this.atExit = merge(this.atExit, this.held);
    else if (word === "goto") this.atLabels.set(label, merge(this.atLabels.get(label), this.held));
    else if (word === "break") this.enclosing.at(-1)?.breaks.push(this.held);
    else if (word === "continue") this.enclosing.findLast(({ continues }) => continues)?.continues?.push(this.held);
    else return;
    this.held = undefined;
  }

  private label(first: number, end: number): number {
    const { tokens } = this.body;
    const word = tokens.name(first);
    const cases =
      word === "case" || word === "default" ? this.enclosing.findLast((one) => one.cases)?.cases : undefined;
    if (cases && word === "default") cases.hasDefault = true;
    // A label reached only by a later `goto` is reachable with unknown locks, so none are assumed.
    this.held = merge(this.held, cases ? cases.entry : this.atLabels.get(word)) ?? [];
    let colon = first;
    while (colon < end && !isColon(tokens, colon)) colon++;
    return colon + 1;
  }

  private branch(open: number, end: number): number {
    const { tokens } = this.body;
    const [before, close] = [this.held, tokens.close(open)];
    const [whenTrue, whenFalse] = this.condition(open + 1, close);
    this.held = whenTrue;
    let after = this.statement(close + 1, end);
    const taken = this.held;
    this.held = whenFalse;
    if (after < end && tokens.name(after) === "else") {
      // A long chain of `else if` is not deep nesting.
      const isChain = tokens.name(after + 1) === "if" && ++this.chained < MAX_CHAINED;
      after = isChain ? this.branch(tokens.find("(", after, end), end) : this.statement(after + 1, end);
    }
    this.held = mergeBranches(this.body.textOf(open + 1, close), before, taken, this.held);
    return after;
  }

  /** Follows the statement at `first` as the body of a loop or a `switch`. */
  private within(enclosing: Enclosing, first: number, end: number): number {
    this.enclosing.push(enclosing);
    const after = this.statement(first, end);
    this.enclosing.pop();
    this.held = merge(this.held, ...(enclosing.continues ?? []));
    return after;
  }

  private cases(open: number, end: number): number {
    const close = this.body.tokens.close(open);
    this.expression(open + 1, close);
    const enclosing = { breaks: [], cases: { entry: this.held, hasDefault: false } };
    this.held = undefined;
    const after = this.within(enclosing, close + 1, end);
    this.held = merge(this.held, ...enclosing.breaks, enclosing.cases.hasDefault ? undefined : enclosing.cases.entry);
    return after;
  }

  /** Follows a loop. `test` is the token range of its condition, which a macro such as `list_for_each` lacks. */
  private loop(first: number, end: number, test?: [number, number]): number {
    const decide = (): [Held, Held] => (test ? this.condition(...test) : [this.held, this.held]);
    const enclosing = { breaks: [], continues: [] };
    const [entered, skipped] = decide();
    this.held = entered;
    const after = this.within(enclosing, first, end);
    this.held = merge(skipped, decide()[1], ...enclosing.breaks);
    return after;
  }

  private doLoop(first: number, end: number): number {
    const { tokens } = this.body;
    const enclosing = { breaks: [], continues: [] };
    const after = this.within(enclosing, first, end);
    if (after >= end || tokens.name(after) !== "while") return after;
    const close = tokens.close(after + 1);
    this.held = merge(this.condition(after + 2, close)[1], ...enclosing.breaks);
    return tokens.codes[close + 1] === ";" ? close + 2 : close + 1;
  }

  /** A macro with a statement after it: a guard for that statement, or else a loop. */
  private macroHead(first: number, end: number): number {
    const close = this.body.tokens.close(first + 1);
    const guard = guardAt(this.body, first, end);
    this.expression(first + 1, close + 1);
    if (!guard) return this.loop(close + 1, end);
    const enclosing = { breaks: [], continues: [] };
    this.held &&= [...this.held, guard];
    const after = this.within(enclosing, close + 1, end);
    this.held = merge(this.held, ...enclosing.breaks)?.filter((lock) => lock.guard !== guard.guard);
    return after;
  }

  /** The locks if the condition in [first, end) is true, and if it is false. */
  private condition(first: number, end: number, depth = 0): [whenTrue: Held, whenFalse: Held] {
    const { body } = this;
    const { tokens } = body;
    const text = body.textOf(first, end);
    if (ALWAYS_TRUE.test(text)) return [this.held, undefined];
    const part = (from: number, to: number): [Held, Held] => this.condition(from, to, depth + 1);
    const isTracked = this.held?.some(({ dependsOn }) => dependsOn?.subject === text);
    if (!isTracked && depth < MAX_NESTING) {
      for (const operator of ["||", "&&"]) {
        const at = this.operatorIn(first, end, operator);
        if (at === end) continue;
        const [yes, no] = part(first, at);
        this.held = operator === "&&" ? yes : no;
        const [alsoYes, alsoNo] = part(at + 1, end);
        return operator === "&&" ? [alsoYes, merge(no, alsoNo)] : [merge(yes, alsoYes), alsoNo];
      }
      const open = HINTS.test(wordAt(tokens, first)) ? first + 1 : first;
      if (tokens.codes[open] === "(" && tokens.close(open) === end - 1) return part(open + 1, end - 1);
      const comparison = end - first > 2 ? body.textOf(end - 2, end) : "";
      if (comparison === "!=0" || comparison === "<0") return part(first, end - 2);
      if (comparison === "==0" || tokens.name(first) === "!") {
        const [yes, no] = comparison === "==0" ? part(first, end - 2) : part(first + 1, end);
        return [no, yes];
      }
    }
    this.expression(first, end);
    return split(this.held, body.textOf(first, tokens.find("=", first, end)));
  }

  private operatorIn(first: number, end: number, operator: string): number {
    const { tokens } = this.body;
    let token = tokens.find(Code.binary, first, end);
    while (token < end && tokens.name(token) !== operator) token = tokens.find(Code.binary, token + 1, end);
    return token;
  }

  private expression(first: number, end: number): void {
    const { body } = this;
    const { tokens } = body;
    for (let token = first; token < end; token++) {
      const code = tokens.codes[token];
      if (code === "{" && tokens.codes[token - 1] === "(") {
        token = this.statement(token, end) - 1;
      } else if (code === ")") {
        // A call takes effect at its closing parenthesis, after its arguments are evaluated.
        const open = body.opener(token);
        this.atCalls.set(open, merge(this.atCalls.get(open), this.held));
        this.held = afterCall(body, open, this.held, this.known, this.log);
      } else if (code === Code.name) {
        const block = body.opener(token);
        const guard = guardAt(body, token, block < 0 ? body.end : tokens.close(block));
        if (guard) this.held &&= [...this.held, guard];
      }
    }
  }
}
