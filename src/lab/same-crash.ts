import type { Crash, CrashKind } from "../contract/crash.js";

/** One event under several names, depending on the sanitizer, the architecture and which watchdog fires first. */
export const STALLS: CrashKind[] = ["soft-lockup", "hard-lockup", "rcu-stall"];
const SYNONYMS: CrashKind[][] = [["null-deref", "general-protection", "page-fault", "segv"], STALLS];
/** KASAN names a stray access after whatever happens to lie at the address. */
const KERNEL_SYNONYMS: CrashKind[][] = [...SYNONYMS, ["use-after-free", "out-of-bounds"]];

/**
 * Whether a crash that was seen is the reported one: the same kind, in the same function. This is stricter than
 * `sameBug`, which looks for leads: a crash in the reported function's caller must not vouch for a patch.
 */
export function isSameCrash(reported: Crash, seen: Crash): boolean {
  const synonyms = seen.source === "kernel" ? KERNEL_SYNONYMS : SYNONYMS;
  const sameKind =
    reported.kind === seen.kind || synonyms.some((kinds) => kinds.includes(reported.kind) && kinds.includes(seen.kind));
  if (reported.function === null || seen.function === null) return sameKind;
  if (!sameKind && reported.kind !== "unknown") return false;
  // An inlined function's code is printed under its caller's name, which the two sides need not have in common.
  return places(reported).includes(seen.function) || places(seen).includes(reported.function);
}

/** The functions under whose name this crash may also appear. */
function places({ kind, function: name, frames, stacks }: Crash): (string | null)[] {
  // A stall's stack is a sample, taken anywhere below the loop that does not end.
  const depth = STALLS.includes(kind) ? 6 : frames.findIndex((frame) => !frame.inlined) + 1;
  const racers = stacks.filter(({ role }) => role === "racer").flatMap((stack) => stack.frames.slice(0, 1));
  return [name, ...[...frames.slice(0, depth), ...racers].map((frame) => frame.function)];
}
