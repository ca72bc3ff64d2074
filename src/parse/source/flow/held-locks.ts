import type { KnownLockCall, LockCall } from "./lock-names.js";

export interface HeldLock extends Pick<LockCall, "family" | "atomic" | "isSection"> {
  /** As the source names it, without `&`. */
  name: string;
  /** The call, assertion or annotation which shows that it is held, and its line. */
  by: string;
  line: number;
  /** Every path to here holds it. */
  always: boolean;
  /** It is held only if this expression, which a later condition may test, has that result. */
  dependsOn?: { subject: string; result: NonNullable<LockCall["succeedsOn"]> } | undefined;
  /** A guard's variable, and the token at which its block ends. */
  guard?: { variable: string; until: number };
  /** The function further up a chain of calls that took it. */
  inheritedFrom?: string | undefined;
}

/** The locks at a point of a function; undefined where no path leads. */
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

/** An assertion repeats what is known, perhaps under the name that a caller had for the lock. */
export function isHeldAlready(held: Held, name: string): boolean {
  const matches = (lock: HeldLock): boolean =>
    lock.name === name || (lock.inheritedFrom !== undefined && lastWord(lock.name) === lastWord(name));
  return held?.some((lock) => lock.always && !lock.dependsOn && matches(lock)) ?? false;
}

/**
 * Without the lock that a call releases. Two names may mean one lock, so failing the same name it is one of the same
 * family: one in a member of the same name or, for a project's own call, any.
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
