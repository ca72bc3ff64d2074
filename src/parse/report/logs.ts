import { readFrames } from "./frames.js";
import { restoreOrder } from "./line-order.js";
import { type Line, stripKnown, stripLearned } from "./prefixes.js";
import type { RawLine } from "./regions.js";
import { unwrap } from "./unwrap.js";

/** This many frames in a row with one kind of prefix mark a new log. Fewer may be the halves of wrapped lines. */
const FEWEST_FRAMES = 3;

/** Splits the lines where the logger changes, since each log has its own prefix, width and order. */
function splitLogs(lines: Line[]): Line[][] {
  if (lines.every(({ loggers, text }) => text === "" || loggers === lines[0]?.loggers)) return [lines];
  const starts = [0];
  let current: number | undefined;
  let lastOfCurrent = 0;
  let run = { loggers: -1, frames: 0 };
  for (const [index, { loggers, text }] of lines.entries()) {
    if (loggers === 0 && text.trim() === "") continue;
    if (loggers !== run.loggers) run = { loggers, frames: 0 };
    if (loggers !== current && readFrames(text).length > 0 && ++run.frames >= FEWEST_FRAMES) {
      if (current !== undefined) starts.push(lastOfCurrent + 1);
      current = loggers;
    }
    if (loggers === current) lastOfCurrent = index;
  }
  return starts.map((start, index) => lines.slice(start, starts[index + 1]));
}

/** The lines of a region as they were printed, and whether all of it was newest first. */
export function restoreLines(region: RawLine[]): { lines: Line[]; reversed: boolean } {
  const logs = splitLogs(region.map(stripKnown)).map((log) => restoreOrder(unwrap(stripLearned(log))));
  const reversed = logs.every((log) => log.reversed);
  const lines = (reversed ? logs.toReversed() : logs).flatMap((log, order) =>
    log.lines.map((line, index) => (order > 0 && index === 0 ? { ...line, startsLog: true } : line)),
  );
  return { lines, reversed };
}
