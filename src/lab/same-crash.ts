import type { Crash, CrashKind, Frame, StackRole } from "../contract/crash.js";
import { isEntry } from "../parse/report/machinery.js";
import { framesOf } from "../parse/report/same-bug.js";

/** One event under several names, depending on the sanitizer, the architecture and which watchdog fires first. */
export const STALLS: CrashKind[] = ["soft-lockup", "hard-lockup", "rcu-stall"];
export const BAD_POINTERS: CrashKind[] = ["null-deref", "general-protection", "page-fault", "segv"];
const SYNONYMS: CrashKind[][] = [BAD_POINTERS, STALLS];
/** KASAN classifies a stray access by whatever lies at the address, so one bug may show as either kind. */
const KERNEL_SYNONYMS: CrashKind[][] = [...SYNONYMS, ["use-after-free", "out-of-bounds"]];
/** How many frames one compiler may have inlined and another not. */
export const INLINED_DEPTH = 3;

/**
 * Whether a crash that was seen is the reported one: the same kind, in the same function or on the same freed object.
 * This is stricter than `sameBug`, which looks for leads: a crash in the reported function's caller must not vouch
 * for a patch.
 */
export function isSameCrash(reported: Crash, seen: Crash): boolean {
  if (isRustPanic(reported) || isRustPanic(seen)) return isSamePanic(reported, seen);
  if (reported.function === null || seen.function === null) return isSameKind(reported, seen);
  if (!isSameKind(reported, seen) && reported.kind !== "unknown") return false;
  // An inlined function's code is printed under its caller's name, which the two sides need not have in common.
  if (places(reported).includes(seen.function) || places(seen).includes(reported.function)) return true;
  return isSameFreedObject(reported, seen);
}

export function isSameKind(reported: Crash, seen: Crash): boolean {
  const synonyms = seen.source === "kernel" ? KERNEL_SYNONYMS : SYNONYMS;
  const both = (kinds: CrashKind[]): boolean => kinds.includes(reported.kind) && kinds.includes(seen.kind);
  return reported.kind === seen.kind || synonyms.some(both);
}

/** The functions under whose name this crash may also appear. */
function places({ kind, function: name, frames, stacks }: Crash): (string | null)[] {
  // A stall's stack is a random sample from inside the endless loop, so any of its top frames may match.
  const depth = STALLS.includes(kind) ? 6 : frames.findIndex((frame) => !frame.inlined) + 1;
  const racers = stacks.filter(({ role }) => role === "racer").flatMap((stack) => stack.frames.slice(0, 1));
  return [name, ...[...frames.slice(0, depth), ...racers].map((frame) => frame.function)];
}

export const isRustPanic = ({ headline }: Crash): boolean => headline.includes("panicked at");

/** Every Rust panic ends in the same helper, so only the place that it names tells one from another. */
function isSamePanic(one: Crash, other: Crash): boolean {
  if (!isRustPanic(one) || !isRustPanic(other)) return false;
  if (one.location?.file !== other.location?.file) return false;
  if (one.location?.line === other.location?.line) return true;
  // A patch or another revision moves the line, so compare the message and the function, minus its mangled build hash.
  const nameOf = (crash: Crash): string | undefined => crash.function?.replace(/Cs[0-9A-Za-z]+_/g, "");
  const messageOf = ({ text }: Crash): string | undefined =>
    /panicked at.*\n?(.*)/.exec(text)?.[1]?.replace(/\d+/g, "");
  return one.function !== null && nameOf(one) === nameOf(other) && messageOf(one) === messageOf(other);
}

/** Whether two use-after-frees have the same allocation and free stacks. Which access comes first is only timing. */
function isSameFreedObject(reported: Crash, seen: Crash): boolean {
  if (reported.kind !== "use-after-free" || seen.kind !== "use-after-free") return false;
  const roles: StackRole[] = ["allocated", "freed"];
  return roles.every((role) => isSameStack(framesOf(reported, role), framesOf(seen, role)));
}

/** A stack's frames above the generic entry code (such as syscall or thread entry) that every trace ends in. */
export function ownFrames(frames: Frame[]): Frame[] {
  const entry = frames.findIndex((frame, index) => index > 0 && isEntry(frame));
  return entry < 0 ? frames : frames.slice(0, entry);
}

/** Whether two stacks are the same, allowing for frames that either compiler inlined. */
export function isSameStack(one: Frame[], other: Frame[]): boolean {
  const namesOf = (frames: Frame[]): string[] => ownFrames(frames).map((frame) => frame.function);
  const [fewer = [], more = []] = [namesOf(one), namesOf(other)].sort((a, b) => a.length - b.length);
  const leads = (top: string[], rest: string[]): boolean => rest.slice(0, INLINED_DEPTH + 1).includes(top[0] ?? "");
  // A stack with source lines lists its inlined frames too, so two such stacks must have the same top.
  const bothComplete = one[0]?.line !== undefined && other[0]?.line !== undefined;
  if (bothComplete ? fewer[0] !== more[0] : !leads(fewer, more) && !leads(more, fewer)) return false;
  const compared = fewer.slice(0, 6);
  return compared.filter((name) => more.includes(name)).length >= compared.length * 0.75;
}
