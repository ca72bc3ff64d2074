import { type Crash, MAX_REPORT_BYTES, type Stack } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import { describeCrash } from "./describe.js";
import type { Draft } from "./draft.js";
import { draftCrashes } from "./drafts.js";
import { restoreLines } from "./logs.js";
import { isOops } from "./machinery.js";
import { describeOmissions, noOmissions } from "./omissions.js";
import { findRegions, MOST_BARE_LINES } from "./regions.js";

export { sameBug } from "./same-bug.js";

/** Reading stops after this many. */
export const MOST_CRASHES = 1000;

export interface ParseOptions {
  /** Whether a stack with no headline counts, when there is nothing better. Turn it off to judge a console. */
  bare?: boolean;
  /** Whether such stacks also count beside better crashes. They then come last. */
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

/** The end of a crash whose top was lost still has its registers, or the oops on its stack. */
function isHeadless({ stacks }: Draft): boolean {
  return stacks.some(
    ({ counter, frames }) =>
      frames.length > 0 && (counter.length > 0 || frames.some((one) => !one.guess && isOops(one))),
  );
}

function isPossible(draft: Draft): boolean {
  const hasCounter = draft.stacks.some(({ counter }) => counter.length > 0);
  // A list of functions' first bytes is no stack.
  const calls = draft.stacks.some(({ frames }) => frames.some((frame) => frame.function && frame.offset !== 0));
  return hasCounter || (calls && countFrames(draft) > 1) || draft.headlines.some(({ rule }) => rule.kind === "segv");
}

/** Nothing says whose stack it is, so it may be that of a crash whose headline was lost. */
const isUnexplained = ({ role, heading }: Stack): boolean => role === "other" && !/[Tt]hread|NMI|Mutex/.test(heading);

/** A headline that a mail or a tracker repeats above the report is not a crash of its own. */
function isRepeatedTitle(crash: Crash, next: Crash | undefined): boolean {
  const isPlaceAlone = crash.stacks.length === 1 && crash.frames.length === 1 && crash.firstLine === crash.lastLine;
  const isTitle = crash.stacks.length === 0 || (isPlaceAlone && crash.function === next?.function);
  // Many unlike checks are of the kind `bug`.
  const isAlike = next?.kind === crash.kind && (crash.kind !== "bug" || next.title.startsWith(crash.title));
  return isTitle && isAlike && next.frames.length > crash.frames.length;
}

/** Nor is the title that a harness or a writer sums up with below the report, perhaps after a part of its stack. */
function isEchoedTitle({ function: top, text }: Crash, before: Crash | undefined): boolean {
  const isKnown = top === null || before?.frames.some((frame) => frame.function === top);
  return Boolean(
    before?.function && isKnown && text.slice(text.trimEnd().lastIndexOf("\n") + 1).includes(before.title),
  );
}

/**
 * Every crash in a log, in the order in which they happened. Empty when there is none.
 *
 * Each stretch that may hold one is turned back into the lines that were printed, these are sorted into drafts of
 * headlines and stacks, and a draft that counts is described.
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
  for (const region of findRegions(text)) {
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
    const isEcho = !isRepeated && isEchoedTitle(crash, all[index - 1]);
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
