import { frameNumber, readFrames } from "./frames.js";
import { findHeadline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import { findHeading, LEAD_IN, LINK_REGISTER, NOT_A_FRAME, PROGRAM_COUNTER, STACK_BOTTOM } from "./stack-headings.js";

/** The header of a pstore part. pstore splits a log from its end, so Part1 is the last. */
export const PSTORE_PART = /\b((?:Oops|Panic|Emergency|Shutdown|Unknown)#\d+) Part(\d+)\s*$/;
const OUTERMOST = new RegExp(`${STACK_BOTTOM.source}|^(?:main|_start|__libc_start_main|start_thread|clone3?|kthread)$`);
/** A larger step back in time is another boot, not a late line. */
const LONGEST_DELAY = 30;

function joinParts(lines: Line[]): Line[] {
  const dumps = new Map<string, { part: number; lines: Line[] }[]>();
  const before: Line[] = [];
  let current = before;
  for (const line of lines) {
    const [, dump, part] = PSTORE_PART.exec(line.text) ?? [];
    if (dump === undefined) current.push(line);
    else {
      current = [];
      if (!dumps.has(dump)) dumps.set(dump, []);
      dumps.get(dump)?.push({ part: Number(part), lines: current });
    }
  }
  const parts = [...dumps.values()].flatMap((dump) => dump.sort((one, other) => other.part - one.part));
  return before.concat(parts.flatMap((part) => part.lines));
}

/** Above zero if the numbers mostly rise. */
function trend(numbers: (number | undefined)[]): number {
  const known = numbers.filter((value) => value !== undefined);
  return known.reduce((sum, value, index) => sum + Math.sign(value - (known[index - 1] ?? value)), 0);
}

/** H for a headline that opens a report, S for a stack's heading, and f for a frame. */
function letterOf(text: string): string {
  const rule = findHeadline(text)?.rule;
  if (rule)
    return rule.weak || rule.shared || rule.closes || rule.kind === "panic" || /SUMMARY|signal/.test(text) ? "" : "H";
  const heading = findHeading(text);
  if (heading) return heading.single ? "" : "S";
  const isOther = [PROGRAM_COUNTER, LINK_REGISTER, NOT_A_FRAME].some((pattern) => pattern.test(text));
  return readFrames(text).length > 0 && !isOther ? "f" : "";
}

/** Above zero if more stacks end at an outermost frame than start at one. */
function outwardness(lines: Line[], letters: string[]): number {
  const runs: boolean[][] = [[]];
  for (const [index, letter] of letters.entries()) {
    if (letter === "f") {
      const sure = readFrames(lines[index]?.text ?? "").filter(({ guess, depth }) => !guess && !depth);
      runs.at(-1)?.push(...sure.map((frame) => OUTERMOST.test(frame.function)));
    } else if (letter !== "") runs.push([]);
  }
  return runs.reduce((sum, run) => sum + (run.length > 2 ? Number(run.at(-1)) - Number(run[0]) : 0), 0);
}

function isNewestFirst(lines: Line[]): boolean {
  const byTime = trend(lines.map(({ time }) => time));
  if (byTime > 0 || byTime < -2) return byTime < 0;
  const byNumber = trend(lines.map(({ text }) => frameNumber(text)));
  if (Math.abs(byNumber) > 1) return byNumber < 0;

  // A report has its headline first, then headings, each above its frames. Reversed, it starts with frames.
  const letters = lines.map(({ text }) => letterOf(text));
  const shape = letters.join("");
  if (!shape.startsWith("f")) return false;
  const byEnds = outwardness(lines, letters);
  if (byEnds !== 0) return byEnds < 0;
  // A headline may also be quoted below its frames.
  const isQuoted =
    /^f+H$/.test(shape) &&
    lines.slice(letters.lastIndexOf("f"), letters.indexOf("H")).some(({ text }) => LEAD_IN.test(text));
  return !isQuoted && (shape.endsWith("H") || /^f+S$/.test(shape));
}

/**
 * Sorts each boot's lines by timestamp, since netconsole may deliver some late. A further crash with an earlier
 * timestamp is taken to start another boot.
 */
function sortByTime(lines: Line[]): Line[] {
  const boots: { time: number; line: Line }[][] = [[]];
  let time = 0;
  let sawHeadline = false;
  for (const [index, line] of lines.entries()) {
    const step = (line.time ?? time) - time;
    const opens = (): boolean => lines.slice(index, index + 3).some(({ text }) => findHeadline(text));
    if (step < -LONGEST_DELAY || (step < 0 && sawHeadline && opens())) {
      boots.push([]);
      sawHeadline = false;
    }
    sawHeadline ||= findHeadline(line.text) !== undefined;
    time = line.time ?? time;
    boots.at(-1)?.push({ time, line });
  }
  return boots.flatMap((boot) => boot.sort((one, other) => one.time - other.time).map(({ line }) => line));
}

/** The lines in the order in which they were printed. */
export function restoreOrder(pasted: Line[]): { lines: Line[]; reversed: boolean } {
  const whole = joinParts(pasted);
  const reversed = isNewestFirst(whole);
  const lines = reversed ? whole.toReversed() : whole;
  const timed = lines.filter(({ time }) => time !== undefined);
  const late = timed.some((line, index) => (line.time ?? 0) < (timed[index - 1]?.time ?? 0));
  // Lines with caller ids are not sorted: CPUs' clocks differ, and the ids already keep their lines apart.
  const sortable = late && !lines.some(({ caller }) => caller);
  return { lines: sortable ? sortByTime(lines) : lines, reversed };
}
