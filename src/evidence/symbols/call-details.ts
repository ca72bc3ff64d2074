import type { CallDetails } from "../../contract/call-details.js";
import { readResult } from "../../parse/source/flow/call-result.js";
import { type HeldLock, merge } from "../../parse/source/flow/held-locks.js";
import { followLocks } from "../../parse/source/flow/lock-walk.js";
import type { Snapshot } from "../snapshot.js";
import { type Call, callablesNamed, callablesSeenFrom } from "./calls.js";
import { definitionsAt, type Found, fileAt, linesOf } from "./definitions.js";
import { bodyOf, locksSeenFrom } from "./locks.js";
import { visibilityOf } from "./ranking.js";
import { describeSlot, slotAt } from "./slots.js";

/** The members whose callbacks Linux runs in atomic context. */
const ATOMIC_CALLBACKS: ReadonlyMap<string, string> = new Map([
  ["irqaction.handler", "an interrupt handler"],
  ["timer_list.function", "a timer's callback"],
  ["hrtimer.function", "a timer's callback"],
  ["tasklet_struct.func", "a tasklet"],
  ["tasklet_struct.callback", "a tasklet"],
  ["softirq_action.action", "a softirq's handler"],
  ["napi_struct.poll", "a NAPI poll function"],
  ["callback_head.func", "an RCU callback"],
  ["rcu_head.func", "an RCU callback"],
  ["irq_work.func", "an irq_work's callback"],
  ["urb.complete", "a URB's completion"],
]);
/** Task work uses the same struct as RCU callbacks but may sleep, so it is excluded. */
const MAY_SLEEP = /^init_task_work#/;

/** The locks held, and any atomic callback passed through, by the time a call chain enters a function. */
interface Inherited {
  locks: readonly HeldLock[];
  callback: string | undefined;
}

const NOTHING: Inherited = { locks: [], callback: undefined };

/** A call's held locks, atomic context and use of the result. Undefined outside a C or C++ function or macro. */
export const detailsOf = (snapshot: Snapshot, call: Call): CallDetails | undefined =>
  readCall(snapshot, call, NOTHING)?.details;

/** Like `detailsOf` for each call of a chain, including the locks still held from the calls before it. */
export function detailsAlong(snapshot: Snapshot, chain: readonly Call[]): (CallDetails | undefined)[] {
  let inherited = NOTHING;
  return chain.map((call) => {
    const read = readCall(snapshot, call, inherited);
    inherited = read?.inherited ?? inherited;
    return read?.details;
  });
}

function readCall(
  snapshot: Snapshot,
  call: Call,
  before: Inherited,
): { details: CallDetails; inherited: Inherited } | undefined {
  const { path, line, caller } = call;
  const holder = definitionsAt(snapshot, path, line).find(
    ({ name, kind }) => name === caller && (kind === "function" || kind === "macro"),
  );
  if (!holder || !/^c(\+\+)?$/.test(fileAt(snapshot, path)?.language ?? "")) return undefined;
  const body = bodyOf(snapshot, holder);
  const written = call.via === undefined ? call.callee : /(\w+)(?:\[\])?$/.exec(call.via)?.[1];
  const [open, ...others] =
    [body.callsAt(line, written), body.callsAt(line, undefined)].find(({ length }) => length) ?? [];
  if (open === undefined) return undefined;

  const { atCalls } = followLocks(body, locksSeenFrom(snapshot, path, body), before.locks);
  const held = (merge(...[open, ...others].map((token) => atCalls.get(token))) ?? []).map(
    ({ guard: _, ...lock }): HeldLock => ({ ...lock, always: lock.always && !lock.dependsOn, dependsOn: undefined }),
  );
  const callback = before.callback ?? describeCallback(snapshot, holder);
  const locks = held
    .filter(({ isSection }) => !isSection)
    .map(({ name, by, line, always, inheritedFrom }) => ({ name, by, line, always, in: inheritedFrom }));
  const use = readResult(body, open);
  const result = use.result === "ignored" && returnsNothing(snapshot, call) ? "none" : use.result;
  return {
    details: { locks, ...atomicContext(held, callback), ...use, result },
    inherited: { locks: held.map((lock) => ({ ...lock, inheritedFrom: lock.inheritedFrom ?? caller })), callback },
  };
}

function atomicContext(held: HeldLock[], callback: string | undefined): Pick<CallDetails, "atomic" | "atomicReason"> {
  const causes = held.filter(({ atomic }) => atomic);
  const cause = causes.find(({ always }) => always) ?? causes[0];
  if (callback && !cause?.always) return { atomic: "yes", atomicReason: callback };
  if (!cause) return { atomic: "unknown" };
  const place = cause.inheritedFrom ? `in ${cause.inheritedFrom}` : `at line ${cause.line}`;
  return { atomic: cause.always ? "yes" : "maybe", atomicReason: `${cause.by} ${place}` };
}

function describeCallback(snapshot: Snapshot, holder: Found): string | undefined {
  const isVisible = visibilityOf(holder, callablesNamed(snapshot, holder.name));
  for (const { kind, link = "", owner, path } of snapshot.code.references(holder.name, isVisible)) {
    if (kind !== "stored" || MAY_SLEEP.test(link)) continue;
    const role = ATOMIC_CALLBACKS.get(describeSlot(slotAt(snapshot, link, owner, path)));
    if (role) return `${holder.name} is ${role}`;
  }
  return undefined;
}

function returnsNothing(snapshot: Snapshot, { callee, path, storedIn }: Call): boolean {
  const [definition] = [
    callablesSeenFrom(snapshot, callee, { file: storedIn ?? path }),
    callablesNamed(snapshot, callee),
  ].flat();
  if (!definition) return false;
  const source = linesOf(snapshot, definition.path, definition.startLine, definition.startLine + 3).join("\n");
  if (definition.kind === "macro") return /^[^)]*\)[\s\\]*do\b/.test(source);
  return /\bvoid\b[^*(]*$/.test(
    source.slice(0, Math.max(0, source.search(new RegExp(String.raw`\b${callee.replace(/\W/g, ".")}\s*\(`)))),
  );
}
