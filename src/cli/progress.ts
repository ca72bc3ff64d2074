import type { Progress } from "../contract/progress.js";
import { amount } from "../contract/wording.js";
import { oneLine } from "./terminal.js";

export interface ProgressView {
  show(progress: Progress): void;
  /** Removes the line that is being redrawn, before anything else is printed. */
  clear(): void;
}

export interface ProgressOutput {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

const REDRAW_MS = 100;
/** How often a count is printed when the output is not a terminal. */
const LOG_MS = 10_000;
const ERASE_LINE = "\r\x1b[K";

/** Steps are printed one a line. Counts are redrawn in place on a terminal, and printed now and then elsewhere. */
export function createProgressView(output: ProgressOutput, now: () => number = Date.now): ProgressView {
  const counts = new Map<
    string,
    { since: number; firstDone: number; done: number; shownAt: number; finished?: boolean }
  >();
  let drawn = false;

  function clear(): void {
    if (drawn) output.write(ERASE_LINE);
    drawn = false;
  }

  function printLine(text: string): void {
    clear();
    output.write(`${oneLine(text)}\n`);
  }

  function show({ stage, message, done, total }: Progress): void {
    if (done === undefined) {
      printLine(message ? `${stage}: ${message}` : stage);
      return;
    }
    let count = counts.get(stage);
    if (!count || done < count.done || (count.finished && done !== count.done)) {
      count = { since: now(), firstDone: done, done: -1, shownAt: Number.NEGATIVE_INFINITY };
      counts.set(stage, count);
    }
    const finishing = done === total && count.done !== done;
    count.done = done;
    count.finished = done === total;
    if (!finishing && (done === total || now() - count.shownAt < (output.isTTY ? REDRAW_MS : LOG_MS))) return;
    count.shownAt = now();

    const text = describeCount({ stage, message, done, total }, done - count.firstDone, now() - count.since);
    if (!output.isTTY || finishing) {
      printLine(text);
      return;
    }
    output.write(ERASE_LINE + oneLine(text).slice(0, (output.columns || 80) - 1));
    drawn = true;
  }

  return { show, clear };
}

/**
 * Formats a count, with the time left if it has a total; `message` then names what is counted. The estimate comes from
 * `gained` items having taken `elapsed` milliseconds.
 */
function describeCount({ stage, message, done = 0, total }: Progress, gained: number, elapsed: number): string {
  if (!total)
    return [message ? `${stage}: ${message}` : stage, done > 0 && `(${amount(done)} done)`].filter(Boolean).join(" ");
  const share = `(${Math.floor((100 * done) / total)}%)`;
  const text = [`${stage}: ${amount(done)} of ${amount(total)}`, message, share].filter(Boolean).join(" ");
  if (done >= total || gained === 0 || elapsed < 1000) return text;
  return `${text}, ${duration((elapsed * (total - done)) / gained)} left`;
}

function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
