import { z } from "zod";
import type { Crash, CrashKind, Frame } from "../../contract/crash.js";
import { isMachinery } from "../../parse/report/machinery.js";
import type { Breakpoint, PastRun, ReproducerRun } from "../harness.js";
import { BAD_POINTERS, ownFrames, STALLS } from "../same-crash.js";
import type { Session } from "../session.js";
import type { SourcePlace } from "./binutils.js";
import {
  type Code,
  callingLines,
  callsOn,
  entriesOf,
  entryKey,
  isOnLine,
  lineKey,
  neverReturns,
  placesOfFrame,
  readCode,
} from "./code.js";
import { detection, readDetection } from "./detectors.js";

const FRAMES_WATCHED = 8;
/** In this many frames of each stack, lines are watched too. */
const FRAMES_IN_DETAIL = 2;
/** Crashes that come from a failed check or a watchdog. A correct patch no longer runs the lines that report them. */
const FAILED_CHECKS: CrashKind[] = ["abort", "bug", "warning", "panic", "hung-task", "stack-overflow", ...STALLS];
/** Crashes for which a correct patch often skips the faulting operation altogether. */
const AVOIDABLE: CrashKind[] = [...BAD_POINTERS, "divide-error", "ubsan", "double-free", "invalid-free"];
const BRANCH = /^(?:j(?!mp)|b\.|[ct]bn?z)/;
/** The kernel functions that run deferred work: workqueues, timers and tasklets. */
const DEFERS = /^(?:process_(?:one_work|scheduled_works)|call_timer_fn|__hrtimer_run_queues|tasklet_action\w*)$/;

const place = z.object({ function: z.string(), file: z.string(), line: z.number() });

export const trail = z.object({
  /** The functions of the crash's stacks that the unpatched build entered. */
  entered: z.array(z.string()),
  unobserved: z.array(z.string()),
  /** The functions of a work item or timer that used a freed object. The usual fix cancels it, so they need not run. */
  cancellable: z.array(z.string()),
  /** The lines in the top frames' functions whose calls the unpatched build executed. */
  calls: z.array(place),
  /** The line that crashed, if a correct patch would still run it. */
  crashed: place.optional(),
  detection,
  /** The crash came at the first try even with the breakpoints in. */
  undisturbed: z.boolean(),
});
/** What the unpatched build did on its way to the crash. */
export type Trail = z.infer<typeof trail>;

export function stacksOf({ stacks }: Crash): Frame[][] {
  return stacks
    .filter(({ role }) => role !== "other")
    .map(({ frames }) =>
      ownFrames(frames)
        .filter((frame, index) => index === 0 || !isMachinery(frame))
        .slice(0, FRAMES_WATCHED),
    );
}

export const namesOf = (frames: Frame[]): string[] => [...new Set(frames.map((frame) => frame.function))];

function linesToWatch(code: Code, crash: Crash, failing: string[]): Pick<Trail, "calls" | "crashed"> {
  const top = crash.frames.find((frame) => !failing.includes(frame.function));
  const crashed = top && placesOfFrame(code, top).at(-1);
  const isCheck = FAILED_CHECKS.includes(crash.kind);
  const detailed = namesOf(stacksOf(crash).flatMap((frames) => frames.slice(0, FRAMES_IN_DETAIL)));
  const calls = detailed
    .filter((name) => !failing.includes(name) && !(isCheck && name === top?.function))
    .flatMap((name) => callingLines(code, name))
    .filter((line) => !crashed || lineKey(line) !== lineKey(crashed));
  const decides = (line: SourcePlace): boolean =>
    code.some(({ instructions }) => instructions.some((each) => isOnLine(each, line) && BRANCH.test(each.text)));
  const stillRuns = crashed && !AVOIDABLE.includes(crash.kind) && (!isCheck || decides(crashed));
  return { calls, crashed: stillRuns ? crashed : undefined };
}

/** Watches the unpatched build until it crashes. `watch` runs it with the breakpoints. */
export async function recordTrail(
  { harness, binutils, request }: Session,
  crash: Crash,
  runs: PastRun[],
  watch: (breakpoints: Breakpoint[]) => Promise<{ runs: ReproducerRun[]; crashing: ReproducerRun | undefined }>,
): Promise<Trail> {
  const crashes = [crash, ...(request.crash ? [request.crash] : [])];
  const names = namesOf(crashes.flatMap(stacksOf).flat());
  const binaries = await harness.binaries(crashes, runs);
  const code = await readCode(binutils, binaries, names);
  const failing = names.filter((name) => name !== "main" && neverReturns(code, name));
  const { calls, crashed } = linesToWatch(code, crash, failing);
  const watchable = names.filter((name) => !failing.includes(name) && entriesOf(code, name).length > 0);
  const breakpoints = [
    ...watchable.flatMap((name) => entriesOf(code, name)),
    ...calls.flatMap((line) => callsOn(code, line, lineKey(line))),
  ];

  const watched = breakpoints.length > 0 ? await watch(breakpoints) : { runs: [], crashing: undefined };
  const witnesses = watched.crashing ? [watched.crashing] : watched.runs;
  const wasHit = (key: string): boolean =>
    witnesses.length > 0 && witnesses.every(({ hits }) => hits?.some((hit) => hit.key === key));
  const entered = watchable.filter((name) => wasHit(entryKey(name)));
  const isDeferred = crash.kind === "use-after-free" && crash.frames.some((frame) => DEFERS.test(frame.function));
  const [access = [], ...others] = stacksOf(crash).map(namesOf);
  return {
    entered,
    unobserved: namesOf(stacksOf(crash).flat()).filter((name) => !entered.includes(name) && !failing.includes(name)),
    cancellable: isDeferred ? access.filter((name) => !others.flat().includes(name)) : [],
    calls: calls.filter((line) => wasHit(lineKey(line))),
    crashed: crashed && entered.includes(crashed.function) ? crashed : undefined,
    detection: await readDetection(binutils, binaries, code, crash),
    undisturbed: watched.runs.length === 1 && watched.crashing !== undefined,
  };
}
