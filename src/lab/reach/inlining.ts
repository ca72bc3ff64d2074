import type { Crash, Frame } from "../../contract/crash.js";
import type { Binary } from "../harness.js";
import { INLINED_DEPTH, isRustPanic, isSameKind, isSameStack } from "../same-crash.js";
import type { Binutils } from "./binutils.js";
import { type Code, placesOfFrame, readCode } from "./code.js";

/** The frames of `longer` above the top function of `shorter`; empty unless the stacks agree from there down. */
function framesAbove(longer: Crash, shorter: Crash): Frame[] {
  const depth = longer.frames.findIndex((frame) => frame.function === shorter.function);
  const agrees = depth > 0 && depth <= INLINED_DEPTH && isSameStack(longer.frames.slice(depth), shorter.frames);
  return agrees ? longer.frames.slice(0, depth) : [];
}

/**
 * Whether two crashes in different functions are the same, because one compiler inlined what the other did not. The
 * stacks alone cannot tell that from a second bug in the caller, so the crashed build's code is examined.
 */
export async function differsByInlining(
  binutils: Binutils,
  binaries: Binary[],
  reported: Crash,
  seen: Crash,
): Promise<boolean> {
  const [one, other] = [reported.access, seen.access];
  const sameAccess = !one || !other || one.type === other.type;
  if (!isSameKind(reported, seen) || !sameAccess || isRustPanic(seen) || !seen.frames[0]) return false;
  const tops = [reported, seen].flatMap(({ frames }) => frames.slice(0, INLINED_DEPTH + 1));
  const code = await readCode(binutils, binaries, [...new Set(tops.map((frame) => frame.function))]);
  if (code.length === 0) return false;
  return inlinedHere(code, reported, seen, seen.frames[0]) || inlinedThere(code, reported, seen);
}

function inlinedHere(code: Code, reported: Crash, seen: Crash, top: Frame): boolean {
  if (placesOfFrame(code, top).some((place) => place.function === reported.function)) return true;
  // If this build has no code for the report's extra frames, those functions must have been inlined.
  const isCompiled = ({ function: name }: Frame): boolean =>
    code.some(
      ({ symbol, instructions }) =>
        symbol.function === name || instructions.some(({ places }) => places.some((place) => place.function === name)),
    );
  const above = framesAbove(reported, seen);
  return above.length > 0 && !above.some(isCompiled);
}

function inlinedThere(code: Code, reported: Crash, seen: Crash): boolean {
  const above = framesAbove(seen, reported);
  const lines = seen.frames.slice(0, above.length + 1).map((frame) => placesOfFrame(code, frame).at(-1));
  const reportedLine = reported.frames[0]?.line;
  if (above.length === 0 || (reportedLine && !lines.some((place) => place?.line === reportedLine))) return false;
  // A compiler can inline a static function, or one from the caller's own file.
  return above.every(
    ({ function: name }, index) =>
      code.some(({ symbol }) => symbol.function === name && symbol.type === "t") ||
      (lines[index] !== undefined && lines[index].file === lines.at(-1)?.file),
  );
}
