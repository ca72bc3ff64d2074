import { Body } from "../../parse/source/flow/body.js";
import type { HeldLock } from "../../parse/source/flow/held-locks.js";
import type { LockKnowledge } from "../../parse/source/flow/lock-calls.js";
import { readLockName } from "../../parse/source/flow/lock-names.js";
import { followLocks } from "../../parse/source/flow/lock-walk.js";
import type { Snapshot } from "../snapshot.js";
import { callablesSeenFrom } from "./calls.js";
import { definitionsOf, type Found, linesOf } from "./definitions.js";
import { memoize } from "./memo.js";
import { resolveOwner } from "./types.js";

/** How many levels of wrapper functions are followed to find the lock that they take. */
const MAX_WRAPPERS = 3;

export const bodyOf = (snapshot: Snapshot, { path, startLine, endLine }: Found): Body =>
  new Body(linesOf(snapshot, path, startLine, endLine).join("\n"), startLine);

/** What the tree says about the locks that one function uses. */
export function locksSeenFrom(snapshot: Snapshot, path: string, body: Body, depth = 0): LockKnowledge {
  return {
    callOf(name, isMethod) {
      const call = readLockName(name);
      // A name with no word for a lock and no family, such as `exit()` or `object.release()`, is ignored. It would
      // match any other lock call without a family (the `spin` of `spin_lock`).
      if (call?.isVague && call.family === "") return undefined;
      if (!call || call.effect === "releases" || call.isPrimitive || (isMethod && call.family === "")) return call;
      return learnLockCall(snapshot, `${depth}:${name}:${path}`);
    },
    spins(lock) {
      const [root = "", ...members] = lock.split(/->|\./);
      if (!/^\w+$/.test(root)) return false;
      const declared = new RegExp(String.raw`(\w+)\s*\*\s*${root}\b`).exec(body.tokens.text)?.[1];
      const type = resolveOwner(snapshot, [declared ?? `@${root}`, ...members].join("."), path);
      return /^(raw_)?spinlock|^rwlock/.test(type?.name ?? "");
    },
  };
}

/**
 * Classifies a project's own lock function. It counts as taking a lock if the tree has a matching unlock function, and
 * its body shows whether the lock makes the context atomic.
 */
const learnLockCall = memoize(5000, (snapshot, key): ReturnType<LockKnowledge["callOf"]> => {
  const [depth = "", name = "", ...rest] = key.split(":");
  const call = readLockName(name);
  const isKnown = (other: string): boolean =>
    other !== name && (definitionsOf(snapshot, other).length > 0 || snapshot.code.referenceSpread(other) > 0);
  if (!call?.releasers.some(isKnown)) return undefined;
  const [definition] = Number(depth) < MAX_WRAPPERS ? callablesSeenFrom(snapshot, name, { file: rest.join(":") }) : [];
  const body = definition && bodyOf(snapshot, definition);
  const held: readonly HeldLock[] =
    (body && followLocks(body, locksSeenFrom(snapshot, definition.path, body, Number(depth) + 1)).atExit) ?? [];
  if (call.isVague && !held.some(({ always }) => always)) return undefined;
  // Some trylock functions return true on success and others zero, so the return type or the body decides.
  const isBoolean = /\bbool(ean_t)?\b/.test(body?.header ?? "");
  const tried = isBoolean ? "true" : (held.find(({ dependsOn }) => dependsOn)?.dependsOn?.result ?? "unknown");
  const succeedsOn = call.succeedsOn === "true" ? tried : call.succeedsOn;
  return { ...call, atomic: held.some(({ atomic, always }) => atomic && always), succeedsOn };
});
