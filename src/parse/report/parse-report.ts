import { type Crash, MAX_REPORT_BYTES, type Stack } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import { describeCrash } from "./describe.js";
import type { Draft } from "./draft.js";
import { draftCrashes } from "./drafts.js";
import { restoreLines } from "./logs.js";
import { isOops } from "./machinery.js";
import { describeOmissions, noOmissions } from "./omissions.js";
import { findRegions, MOST_BARE_LINES } from "./regions.js";
import { withoutRunSummary } from "./run-summary.js";

export { sameBug } from "./same-bug.js";

/** Reading stops after this many. */
export const MOST_CRASHES = 1000;

export interface ParseOptions {
  /** Whether a stack with no headline counts, if there is nothing better. Turn it off to judge a run's console. */
  bare?: boolean;
  /** Whether such stacks are also listed when there are better crashes. They then come last. */
  strays?: boolean;
}

export interface Reading {
  crashes: Crash[];
  /** What was left out, and where it is. */
  notes: string[];
}

const countFrames = ({ stacks }: Draft): number =>
  stacks.reduce((sum, { frames, counter }) => sum + frames.length + counter.length, 0);

function isCertain(draft: Draft): boolean {
  const isPlaced = countFrames(draft) > 0 || draft.site.some(({ line }) => line);
  return draft.causedPanic === true || draft.headlines.some(({ rule }) => !rule.weak || isPlaced);
}

/** Whether this is the end of a crash whose top was lost: it still has registers, or oops functions on its stack. */
function isHeadless({ stacks }: Draft): boolean {
  return stacks.some(
    ({ counter, frames }) =>
      frames.length > 0 && (counter.length > 0 || frames.some((one) => !one.guess && isOops(one))),
  );
}

function isPossible(draft: Draft): boolean {
  const hasCounter = draft.stacks.some(({ counter }) => counter.length > 0);
  // Frames that are all at offset 0 are a list of functions, not a stack.
  const calls = draft.stacks.some(({ frames }) => frames.some((frame) => frame.function && frame.offset !== 0));
  return hasCounter || (calls && countFrames(draft) > 1) || draft.headlines.some(({ rule }) => rule.kind === "segv");
}

/** Whether nothing says whose stack this is, so that it may be that of a crash whose headline was lost. */
const isUnexplained = ({ role, heading }: Stack): boolean => role === "other" && !/[Tt]hread|NMI|Mutex/.test(heading);

/** Whether this is only the next crash's headline, repeated above the report by a mail or a bug tracker. */
function isRepeatedTitle(crash: Crash, next: Crash | undefined): boolean {
  const isPlaceAlone = crash.stacks.length === 1 && crash.frames.length === 1 && crash.firstLine === crash.lastLine;
  const isTitle = crash.stacks.length === 0 || (isPlaceAlone && crash.function === next?.function);
  // Many unrelated checks have the kind `bug`, so for it the titles must match too.
  const isAlike = next?.kind === crash.kind && (crash.kind !== "bug" || next.title.startsWith(crash.title));
  return isTitle && isAlike && next.frames.length > crash.frames.length;
}

/**
 * Whether this is only an earlier crash's title, which a test harness or a writer repeated below the report, perhaps
 * after part of its stack.
 */
function isEchoedTitle({ function: top, text }: Crash, earlier: Crash[]): boolean {
  const lastLine = text.slice(text.trimEnd().lastIndexOf("\n") + 1);
  return earlier.some(
    (before) =>
      before.function &&
      lastLine.includes(before.title) &&
      (top === null || before.frames.some((frame) => frame.function === top)),
  );
}

/**
 * Every crash in a log, in the order in which they happened; empty if there is none. Each region that may contain a
 * crash is restored to the lines as they were printed. These are sorted into drafts (one crash's headlines and stacks),
 * and each convincing draft becomes a `Crash`.
 */
export function readReport(text: string, { bare = true, strays = false }: ParseOptions = {}): Reading {
  if (text.length > MAX_REPORT_BYTES) {
    const limit = `${MAX_REPORT_BYTES / 2 ** 20} MiB`;
    throw new CallerError("too-large", `The report is larger than ${limit}.`, "Pass only the part around the crash.");
  }
  let certain: Crash[] = [];
  const possible: Crash[] = [];
  const omitted = noOmissions();
  let taken = 0;
  for (const region of findRegions(withoutRunSummary(text))) {
    const { lines, reversed } = restoreLines(region);
    const found: Crash[] = [];
    for (const draft of draftCrashes(lines)) {
      if (certain.length + found.length >= MOST_CRASHES) break;
      if (draft.doubtedPanic) omitted.panics.push(draft.doubtedPanic);
      if (draft.doubtedStack) omitted.entitled.push(draft.doubtedStack);
      if (isCertain(draft) || (bare && isHeadless(draft))) found.push(describeCrash(draft));
      else if (bare && possible.length < MOST_CRASHES && isPossible(draft)) possible.push(describeCrash(draft));
      else if (draft.headlines.length > 0) omitted.headlines.push(draft.lines[0]?.number ?? 0);
    }
    certain = reversed ? found.concat(certain) : certain.concat(found);
    if (certain.length >= MOST_CRASHES) break;
    taken += region.length;
  }
  const listsAll = certain.length === 0 || strays;
  if (!listsAll) for (const one of possible) omitted[one.headline ? "headlines" : "stacks"].push(one.firstLine);
  const all = listsAll ? certain.concat(possible) : certain;
  const crashes = all.filter((crash, index) => {
    const isRepeated = isRepeatedTitle(crash, all[index + 1]);
    const isEcho = !isRepeated && isEchoedTitle(crash, all.slice(0, index));
    if (isRepeated || isEcho) omitted[isEcho ? "echoes" : "titles"].push(crash.firstLine);
    return !isRepeated && !isEcho;
  });
  for (const crash of crashes) omitted.merged.push(...crash.stacks.filter(isUnexplained).map(() => crash.firstLine));
  const notes = describeOmissions(omitted);
  if (Math.max(certain.length, possible.length) >= MOST_CRASHES)
    notes.push(`Reading stopped after ${MOST_CRASHES} crashes.`);
  if (taken >= MOST_BARE_LINES)
    notes.push(`After ${MOST_BARE_LINES} lines of stacks, those with no headline were passed over.`);
  return { crashes, notes };
}

export const parseReport = (text: string, options: ParseOptions = {}): Crash[] => readReport(text, options).crashes;

/** As `readReport`, for callers that cannot go on without a crash. */
export function requireReading(text: string, options: ParseOptions = {}): Reading & { crashes: [Crash, ...Crash[]] } {
  const {
    crashes: [first, ...rest],
    notes,
  } = readReport(text, options);
  if (first) return { crashes: [first, ...rest], notes };
  throw new CallerError(
    "no-crash",
    "No crash was found: looked for a kernel oops, panic, BUG, WARNING, sanitizer, lockdep, stall or leak report, " +
      "for sanitizer, valgrind, gdb or coredumpctl output, and for a bare stack trace.",
    "Pass the report as plain text, with its stack trace.",
  );
}

export const requireCrashes = (text: string, options: ParseOptions = {}): [Crash, ...Crash[]] =>
  requireReading(text, options).crashes;
