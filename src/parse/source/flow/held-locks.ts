import type { KnownLockCall, LockCall } from "./lock-names.js";

export interface HeldLock extends Pick<LockCall, "family" | "atomic" | "isSection"> {
  /** As the source names it, without `&`. */
  name: string;
  /** The call, assertion or annotation which shows that it is held, and its line. */
  by: string;
  line: number;
  /** Every path to here holds it. */
  always: boolean;
  /** The lock is held only if the expression `subject` has this result. A later condition may test it. */
  dependsOn?: { subject: string; result: NonNullable<LockCall["succeedsOn"]> } | undefined;
  /** A guard's variable, and the token at which its block ends. */
  guard?: { variable: string; until: number };
  /** The function further up the call chain that took the lock. */
  inheritedFrom?: string | undefined;
}

/** The locks held at a point of a function; undefined if the point is unreachable. */
export type Held = readonly HeldLock[] | undefined;

const isSame = (one: HeldLock, other: HeldLock): boolean => one.name === other.name && one.family === other.family;

/** The locks where paths meet. */
export function merge(...paths: Held[]): Held {
  const live = paths.filter((path) => path !== undefined);
  if (live.length < 2) return live[0];
  const distinct = live.flat().filter((lock, at, all) => all.findIndex((other) => isSame(lock, other)) === at);
  return distinct.map((lock) => {
    const copies = live.map((path) => path.find((other) => isSame(lock, other)));
    const dependsOn = copies.find((copy) => copy?.dependsOn)?.dependsOn;
    const always = copies.every((copy) => copy?.always && copy.dependsOn?.subject === dependsOn?.subject);
    return { ...lock, always, dependsOn };
  });
}

const lastWord = (name: string): string => /\w*$/.exec(name)?.[0] ?? "";

/** Whether an asserted lock is already known to be held, perhaps under the name that a caller had for it. */
export function isHeldAlready(held: Held, name: string): boolean {
  const matches = (lock: HeldLock): boolean =>
    lock.name === name || (lock.inheritedFrom !== undefined && lastWord(lock.name) === lastWord(name));
  return held?.some((lock) => lock.always && !lock.dependsOn && matches(lock)) ?? false;
}

/**
 * The held locks, minus the one that a call releases. One lock may have two names, so if no name matches, it removes a
 * lock of the same family: one whose last member has the same name or, for a project's own unlock function, any.
 */
export function release(held: Held, name: string, { family, isPrimitive, isVague }: KnownLockCall): Held {
  const kin = held?.filter((lock) => lock.family === family || (lock.family === "" && !isVague)) ?? [];
  const lock =
    kin.findLast((one) => one.name === name) ??
    held?.findLast((one) => (one.name === name && isPrimitive) || one.guard?.variable === name) ??
    kin.findLast((one) => lastWord(one.name) === lastWord(name)) ??
    kin.findLast(
      (one) =>
        one.family === family && (!isPrimitive || (/^\w+$/.test(name) !== /^\w+$/.test(one.name) && one.inheritedFrom)),
    );
  return held?.filter((one) => one !== lock);
}

/** The locks if an expression is true, and if it is false. */
export function split(held: Held, subject: string): [whenTrue: Held, whenFalse: Held] {
  const given = (result: "true" | "zero"): Held =>
    held?.flatMap((lock) => {
      if (lock.dependsOn?.subject !== subject || lock.dependsOn.result === "unknown") return lock;
      return lock.dependsOn.result === result ? { ...lock, dependsOn: undefined } : [];
    });
  return [given("true"), given("zero")];
}

/** After `if (subject)`, a lock that only its first branch took is held whenever the same condition holds. */
export function mergeBranches(subject: string, before: Held, taken: Held, other: Held): Held {
  if (!taken || !other) return taken ?? other;
  const isNew = (lock: HeldLock): boolean => ![...(before ?? []), ...other].some((one) => isSame(lock, one));
  return merge(taken, other)?.map((lock) => {
    const own = taken.find((one) => isSame(lock, one));
    return own && !own.dependsOn && isNew(own) ? { ...own, dependsOn: { subject, result: "true" } } : lock;
  });
}
