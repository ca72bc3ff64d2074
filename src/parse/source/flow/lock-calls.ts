import { Code } from "../c/token-codes.js";
import { skipTemplateArguments, wordAt } from "../cpp/syntax.js";
import type { Body } from "./body.js";
import { type Held, type HeldLock, isHeldAlready, release } from "./held-locks.js";
import {
  ASSERTION,
  ASSERTS_HELD,
  ENTERED_HOLDING,
  GUARD_TYPE,
  type KnownLockCall,
  readGuard,
  TESTS_HELD,
} from "./lock-names.js";

/** What the rest of the tree says about locks. */
export interface LockKnowledge {
  /** `isMethod` says that it is called on an object, as in `mutex.lock()`. */
  callOf(name: string, isMethod: boolean): KnownLockCall | undefined;
  /** Whether a lock, as this function names it, is declared as a spinlock. */
  spins(lock: string): boolean;
}

/** What a walk through a function has met so far, on any path. */
export interface LockLog {
  taken: Set<string>;
  /** The locks that the function releases without having taken them. A caller or a callee must have taken them. */
  foreign: Map<string, HeldLock>;
}

const NEVER_RETURNS = /^(BUG|panic|abort|exit|_exit|unreachable|__builtin_unreachable|\w*NOT_REACHED)$/;
const ERROR_VARIABLE = /^(err|error|ret|rc|res)$/;

const lockName = (text: string): string =>
  text
    .replace(/\s+/g, "")
    .replace(/^&/, "")
    .replace(/^\(([^()]+)\)/, "$1");

function firstArgument(body: Body, open: number, position = 0): string {
  const [first, end] = body.tokens.items(open)[position] ?? [0, 0];
  return lockName(body.textOf(first, end));
}

function asserted(held: Held, lock: Pick<HeldLock, "name" | "by" | "line">, known: LockKnowledge): Held {
  if (isHeldAlready(held, lock.name)) return held;
  const atomic = lock.by.includes("spin") || known.spins(lock.name);
  return held && [...held.filter(({ name }) => name !== lock.name), { ...lock, family: "", atomic, always: true }];
}

/** Adds the locks that a function's annotations say it is entered with. */
export function heldOnEntry(body: Body, inherited: readonly HeldLock[], known: LockKnowledge): Held {
  let held: Held = inherited;
  for (const [, by = "", names = ""] of body.header.matchAll(ENTERED_HOLDING)) {
    for (const name of names.split(","))
      held = asserted(held, { name: lockName(name), by, line: body.tokens.line(0) }, known);
  }
  return held;
}

/** The locks after the call whose parenthesis is at `open`. */
export function afterCall(body: Body, open: number, held: Held, known: LockKnowledge, log: LockLog): Held {
  const { tokens } = body;
  const by = wordAt(tokens, open - 1);
  if (!held || !by) return held;
  const isMethod = tokens.codes[open - 2] === Code.member;
  if (NEVER_RETURNS.test(by) && !isMethod) return undefined;
  const [start, line] = [body.startOfOperand(open - 1), tokens.line(open - 1)];
  const nameOfLock = (): string => firstArgument(body, open) || (isMethod ? body.textOf(start, open - 2) : "");
  const isAsserted =
    TESTS_HELD.test(by) &&
    ASSERTION.test(wordAt(tokens, open - 3)) &&
    tokens.close(open - 2) === tokens.close(open) + 1;
  if (ASSERTS_HELD.test(by) || isAsserted) return asserted(held, { name: nameOfLock(), by, line }, known);
  if (by === "ASSERT_RTNL") return asserted(held, { name: "rtnl", by, line }, known);

  const call = known.callOf(by, isMethod);
  if (!call) return held;
  const { family, atomic, isSection = false } = call;
  const name = (!isSection && nameOfLock()) || family.replace(/^rcu_read.*/, "rcu");
  if (call.effect === "releases") {
    const rest = release(held, name, call);
    const isForeign = rest?.length === held.length && !log.taken.has(name) && !log.foreign.has(name);
    if (isForeign && call.isPrimitive)
      log.foreign.set(name, { name, family, atomic, isSection, by, line, always: false });
    return rest;
  }
  log.taken.add(name);
  const variable = tokens.codes[start - 1] === "=" ? body.textOf(body.startOfOperand(start - 2), start - 1) : undefined;
  const isTested = tokens.codes[start - 1] === Code.not || tokens.codes[start - 2] === Code.conditional;
  const result =
    call.succeedsOn ??
    (ERROR_VARIABLE.test(variable ?? "") && !isSection && !atomic ? "zero" : isTested ? "unknown" : undefined);
  const dependsOn = result && { subject: variable ?? body.textOf(start, tokens.close(open) + 1), result };
  return [...held, { name, family, atomic, isSection, by, line, always: true, dependsOn }];
}

/**
 * The lock of a guard that starts at this token: `guard(mutex)(&m)`, `scoped_guard(mutex, &m)` or
 * `std::lock_guard<T> held(m)`. `until` is where its block ends.
 */
export function guardAt(body: Body, token: number, until: number): HeldLock | undefined {
  const { tokens } = body;
  const by = wordAt(tokens, token);
  const common = { by, line: tokens.line(token), always: true };
  if ((by === "guard" || by === "scoped_guard") && tokens.codes[token + 1] === "(") {
    const { family, atomic, isSection = false } = readGuard(firstArgument(body, token + 1));
    const name = by === "guard" ? firstArgument(body, tokens.close(token + 1) + 1) : firstArgument(body, token + 1, 1);
    return { ...common, name: name || family, family, atomic, isSection, guard: { variable: "", until } };
  }
  const variable = GUARD_TYPE.test(by) ? skipTemplateArguments(tokens, token + 1) : -1;
  if (!wordAt(tokens, variable) || !"({".includes(tokens.codes[variable + 1] ?? ";")) return undefined;
  if (/defer_lock/.test(firstArgument(body, variable + 1, 1))) return undefined;
  const guard = { variable: tokens.name(variable), until };
  return { ...common, name: firstArgument(body, variable + 1), family: "", atomic: false, guard };
}
