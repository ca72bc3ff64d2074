import type { Crash } from "../../contract/crash.js";
import type { Reach } from "../../contract/validation.js";
import type { DiffLine, FileDiff } from "../../parse/diff/parse-diff.js";
import type { Breakpoint, PastRun, ReproducerRun } from "../harness.js";
import { isSource } from "../review/policy.js";
import type { Session } from "../session.js";
import type { SourcePlace } from "./binutils.js";
import { anythingOn, callsOn, entriesOf, entryKey, lineKey, readCode, returnsOf } from "./code.js";
import { lostDetection, readDetection } from "./detectors.js";
import { lineAfter } from "./moved-lines.js";
import type { Trail } from "./trail.js";

const MOST_NEW_CALLEES = 12;

/** The functions and lines that the unpatched build ran on its way to the crash, and that the patched runs did not. */
export interface Shortfall {
  functions: string[];
  /** The line numbers are those of the patched file. */
  lines: SourcePlace[];
}

/** The breakpoints and checks that compare the patched build with the unpatched build's path to the crash. */
export interface Watch {
  breakpoints: Breakpoint[];
  /** Why the patched build could not report the crash even if it happened, as a clause. */
  blindness: string | undefined;
  shortfall(runs: ReproducerRun[]): Shortfall;
  /** Breakpoints on the returns of the functions that are still entered, to see whether they return an error. */
  returns(runs: ReproducerRun[]): Breakpoint[];
  reach(runs: ReproducerRun[]): Reach;
}

/** The line's place after the patch; undefined if the patch changed it. */
function afterPatch(place: SourcePlace, files: FileDiff[]): SourcePlace | undefined {
  const { line, isChanged } = lineAfter(
    place.line,
    files.find(({ path }) => path === place.file),
  );
  return isChanged ? undefined : { ...place, line };
}

function changedLines(files: FileDiff[], kind: DiffLine["kind"]): string[] {
  const lines = files.filter(({ path }) => isSource(path)).flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines));
  return lines.filter((line) => line.kind === kind).map(({ text }) => text);
}

/** The functions whose definitions start on these lines. */
const definedIn = (lines: string[]): string[] =>
  lines.flatMap((text) => /^(?=\w)[^(=]*?(\w+)\s*\(/.exec(text)?.[1] ?? []);

export async function planWatch(
  { harness, binutils, request }: Session,
  trail: Trail,
  crash: Crash,
  files: FileDiff[],
  runs: PastRun[],
): Promise<Watch> {
  const binaries = await harness.binaries([crash, ...(request.crash ? [request.crash] : [])], runs);
  // Also read the functions that the patch adds, since a function of the stack may be inlined into one.
  const defined = definedIn(changedLines(files, "added"));
  const names = [...new Set([...trail.entered, ...trail.unobserved, ...defined.slice(0, MOST_NEW_CALLEES)])];
  const code = await readCode(binutils, binaries, names);

  // A function that is still in the source but has no code was dropped as unused, so it counts as not reached. Without
  // debug information it might only be inlined, and is not watched.
  const seesInlining = code.some(({ instructions }) => instructions.some(({ places }) => places.length > 0));
  const deleted = definedIn(changedLines(files, "removed")).filter((name) => !defined.includes(name));
  const isWatched = (name: string): boolean =>
    entriesOf(code, name).length > 0 || (seesInlining && !deleted.includes(name));
  const functions = trail.entered.filter(isWatched);

  const lines = [...trail.calls, ...(trail.crashed ? [trail.crashed] : [])].flatMap((old) => {
    const place = afterPatch(old, files);
    const breakpoints = place ? (old === trail.crashed ? anythingOn : callsOn)(code, place, lineKey(place)) : [];
    return place && breakpoints.length > 0 ? { place, breakpoints } : [];
  });
  const detection = await readDetection(binutils, binaries, code, crash);

  const wasHit = (key: string, among: ReproducerRun[]): boolean =>
    among.some(({ hits }) => hits?.some((hit) => hit.key === key));
  const enteredBy = (among: ReproducerRun[]): string[] => functions.filter((name) => wasHit(entryKey(name), among));

  function shortfall(among: ReproducerRun[]): Shortfall {
    if (!among.some(({ hits }) => hits)) return { functions: [], lines: [] };
    const entered = enteredBy(among);
    return {
      functions: functions.filter((name) => !entered.includes(name) && !trail.cancellable.includes(name)),
      lines: lines
        .map(({ place }) => place)
        .filter((place) => entered.includes(place.function) && !wasHit(lineKey(place), among)),
    };
  }

  function reach(among: ReproducerRun[]): Reach {
    const watched = among.filter(({ hits }) => hits);
    const reached = enteredBy(watched);
    const notReached = watched.length > 0 ? functions.filter((name) => !reached.includes(name)) : [];
    const unobserved = [...trail.entered, ...trail.unobserved].filter(
      (name) => !reached.includes(name) && !notReached.includes(name),
    );
    const lists = { reached, notReached, unobserved };
    return { summary: describe(lists), ...lists, runs: watched.map((run) => enteredBy([run])) };
  }

  return {
    breakpoints: [...functions.flatMap((name) => entriesOf(code, name)), ...lines.flatMap((line) => line.breakpoints)],
    blindness: binaries.length > 0 ? lostDetection(crash, trail.detection, detection, files) : undefined,
    shortfall,
    returns: (among) => enteredBy(among).flatMap((name) => returnsOf(code, name)),
    reach,
  };
}

function describe({ reached, notReached, unobserved }: Pick<Reach, "reached" | "notReached" | "unobserved">): string {
  const sentences = [
    reached.length > 0 && `Still reached: ${reached.join(", ")}.`,
    notReached.length > 0 && `No longer reached: ${notReached.join(", ")}.`,
    unobserved.length > 0 && `Could not be observed: ${unobserved.join(", ")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "What is reached could not be observed, as the crash has no stack.";
}
