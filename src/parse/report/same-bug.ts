import type { Crash, CrashKind, Frame, StackRole } from "../../contract/crash.js";

export const framesOf = ({ stacks }: Crash, role: StackRole): Frame[] =>
  stacks.find((stack) => stack.role === role)?.frames ?? [];

/** Groups of kinds that one bug can show, depending on timing and on what is in memory. */
const FAMILIES: CrashKind[][] = [
  [
    "use-after-free",
    "out-of-bounds",
    "double-free",
    "invalid-free",
    "null-deref",
    "general-protection",
    "page-fault",
    "segv",
    "list-corruption",
    "memory-corruption",
    "refcount",
  ],
  ["hung-task", "deadlock"],
  ["soft-lockup", "hard-lockup", "rcu-stall"],
];
const SAMPLED: CrashKind[] = ["soft-lockup", "hard-lockup", "rcu-stall"];

/** The first kind of its family, or the kind itself. */
export const familyOf = (kind: CrashKind): CrashKind => FAMILIES.find((family) => family.includes(kind))?.[0] ?? kind;

const names = (crash: Crash, count: number): string[] => crash.frames.slice(0, count).map((frame) => frame.function);

/**
 * Whether two reports show one bug: kinds of one family, in the same place. Offsets and lines are ignored, and one
 * build may inline a function that the other does not.
 */
export function sameBug(one: Crash, other: Crash): boolean {
  const related = FAMILIES.some((family) => family.includes(one.kind) && family.includes(other.kind));
  if (!related && one.kind !== other.kind && one.kind !== "unknown" && other.kind !== "unknown") return false;
  if (one.function === null || other.function === null) return one.kind === other.kind;
  if (one.function === other.function) return true;

  // A stall's stack is sampled anywhere inside the endless loop, so more frames are compared.
  const depth = SAMPLED.includes(one.kind) ? 6 : 3;
  const racers = (crash: Crash): string[] =>
    crash.stacks.filter(({ role }) => role === "racer").flatMap(({ frames }) => frames[0]?.function ?? []);
  return (
    [...names(one, depth), ...racers(one)].includes(other.function) ||
    [...names(other, depth), ...racers(other)].includes(one.function)
  );
}
