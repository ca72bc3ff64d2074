import type { Stack } from "../../../contract/crash.js";
import type { BoundFrame } from "../bind-frames.js";
import type { Candidates } from "../candidates.js";
import { type Outlines, type Routine, remembered } from "../outlines.js";

/** What a function calls, itself or through up to two functions of its file, which the compiler may have inlined. */
function reachOf(outlines: Outlines, routine: Routine): Set<string> {
  const step = (names: Iterable<string>): string[] =>
    [...names].flatMap((name) => [...(outlines.routine(routine.path, name)?.calls ?? [])]);
  const second = new Set(step(routine.calls));
  return new Set([...routine.calls, ...second, ...step(second)]);
}

/**
 * Notes which frames of a stack the call graph bears out. Without frame pointers a kernel prints every return address
 * that lies on its stack, so some are left over from earlier calls. Returns those.
 */
export function noteLinks(
  outlines: Outlines,
  stack: Stack,
  peers: BoundFrame[],
  candidates: Candidates,
): Set<BoundFrame> {
  const reaches = new Map<Routine, Set<string>>();
  const calls = ({ routine }: BoundFrame, name: string): boolean =>
    remembered(reaches, routine, () => reachOf(outlines, routine)).has(name);
  const sure = peers.filter(({ part }) => part !== "guesses");
  const names = [...stack.machinery, ...stack.frames].map((frame) => frame.function);
  const placeOf = ({ index }: BoundFrame): number => index + stack.machinery.length;
  /** For each frame, the place of the nearest frame above it that it calls, or -1. */
  const callees = sure.map((found) => names.slice(0, placeOf(found)).findLastIndex((name) => calls(found, name)));

  const stale = new Set<BoundFrame>();
  /** The places from which calls lead to the top, each with the number of frames on the way. */
  const steps = new Map(names.slice(0, stack.machinery.length + 1).map((_, place) => [place, 0]));
  for (const [at, found] of sure.entries()) {
    if (found.part !== "frames") continue;
    const [place, callee = -1] = [placeOf(found), callees[at]];
    const isCalled = callees.includes(place);
    const isSkipped = callees.some((other, below) => below > at && other >= 0 && other < place);
    const way = steps.get(callee);
    if (way !== undefined && !steps.has(place)) steps.set(place, way + 1);
    const evidence = candidates.of(found.routine);
    evidence.note("callsAbove", callee >= 0);
    evidence.note("calledBelow", isCalled);
    evidence.note("leadsToTop", way === undefined ? 0 : 1 / Math.sqrt(1 + way));
    const isLoose = found.frame.offset !== undefined && callee < 0 && !isCalled;
    evidence.note("loose", isLoose);
    if (isLoose && (isSkipped || (found.frame.offset === 0 && place > 0))) stale.add(found);
    evidence.note("stale", stale.has(found));
  }

  const guesses = peers.filter(({ part }) => part === "guesses");
  for (const found of guesses) {
    const evidence = candidates.of(found.routine);
    const top = names.slice(0, stack.machinery.length + 2);
    evidence.note(
      "guessCallsTop",
      top.some((name) => calls(found, name)),
    );
    evidence.note(
      "guessIsCalled",
      sure.some((other) => calls(other, found.frame.function)),
    );
    evidence.note(
      "guessCallsGuess",
      guesses.some((other) => calls(found, other.frame.function)),
    );
  }
  return stale;
}
