import { type Crash, MAX_REPORT_BYTES } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import { describeCrash } from "./describe.js";
import { type Draft, draftCrashes } from "./drafts.js";
import { restoreOrder } from "./line-order.js";
import { stripPrefixes } from "./prefixes.js";
import { findRegions } from "./regions.js";
import { unwrap } from "./unwrap.js";

export { sameBug } from "./same-bug.js";

/** Reading stops after this many. */
export const MOST_CRASHES = 1000;

export interface ParseOptions {
  /** Whether a stack with no headline counts, when there is nothing better. Turn it off to judge a console. */
  bare?: boolean;
  /** Whether such stacks also count beside better crashes. They then come last. */
  strays?: boolean;
}

const countFrames = ({ stacks }: Draft): number =>
  stacks.reduce((sum, { frames, counter }) => sum + frames.length + counter.length, 0);

function isCertain(draft: Draft): boolean {
  const isPlaced = countFrames(draft) > 0 || draft.site.some(({ line }) => line);
  return draft.causedPanic === true || draft.headlines.some(({ rule }) => !rule.weak || isPlaced);
}

/** The end of a crash whose top was lost still has its registers. */
function isHeadless({ stacks }: Draft): boolean {
  return stacks.some(({ counter, frames }) => counter.length > 0 && frames.length > 0);
}

function isPossible(draft: Draft): boolean {
  const hasCounter = draft.stacks.some(({ counter }) => counter.length > 0);
  // A list of functions' first bytes is no stack.
  const calls = draft.stacks.some(({ frames }) => frames.some(({ offset }) => offset !== 0));
  return hasCounter || (calls && countFrames(draft) > 1) || draft.headlines.some(({ rule }) => rule.kind === "segv");
}

/** A headline that a mail or a tracker repeats above the report is not a crash of its own. */
function isRepeatedTitle(crash: Crash, next: Crash | undefined): boolean {
  return crash.stacks.length === 0 && next?.kind === crash.kind && next.stacks.length > 0;
}

/**
 * Every crash in a log, in the order in which they happened. Empty when there is none.
 *
 * Each stretch that may hold one is turned back into the lines that were printed, these are sorted into drafts of
 * headlines and stacks, and a draft that counts is described.
 */
export function parseReport(text: string, { bare = true, strays = false }: ParseOptions = {}): Crash[] {
  if (text.length > MAX_REPORT_BYTES) {
    const limit = `${MAX_REPORT_BYTES / 2 ** 20} MiB`;
    throw new CallerError("too-large", `The report is larger than ${limit}.`, "Pass only the part around the crash.");
  }
  let certain: Crash[] = [];
  const possible: Crash[] = [];
  for (const region of findRegions(text)) {
    const { lines, reversed } = restoreOrder(unwrap(stripPrefixes(region)));
    const found: Crash[] = [];
    for (const draft of draftCrashes(lines)) {
      if (certain.length + found.length >= MOST_CRASHES) break;
      if (isCertain(draft) || (bare && isHeadless(draft))) found.push(describeCrash(draft));
      else if (bare && possible.length < MOST_CRASHES && isPossible(draft)) possible.push(describeCrash(draft));
    }
    certain = reversed ? found.concat(certain) : certain.concat(found);
    if (certain.length >= MOST_CRASHES) break;
  }
  const crashes = certain.length > 0 && !strays ? certain : certain.concat(possible);
  return crashes.filter((crash, index) => !isRepeatedTitle(crash, crashes[index + 1]));
}

/** As `parseReport`, for callers that cannot go on without a crash. */
export function requireCrashes(text: string, options: ParseOptions = {}): [Crash, ...Crash[]] {
  const [first, ...rest] = parseReport(text, options);
  if (first) return [first, ...rest];
  throw new CallerError(
    "no-crash",
    "No crash was found: looked for a kernel oops, panic, BUG, WARNING, sanitizer, lockdep, stall or leak report, " +
      "for sanitizer, valgrind, gdb or coredumpctl output, and for a bare stack trace.",
    "Pass the report as plain text, with its stack trace.",
  );
}
