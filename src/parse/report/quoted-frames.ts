import { FRAME_HINT, readFrames } from "./frames.js";
import { findHeadline } from "./headlines.js";
import { isReporting } from "./machinery.js";
import { findHeading, NOT_A_FRAME } from "./stack-headings.js";

const MOST_FRAMES = 200;
const LONGEST_LINE = 500;

/**
 * The functions of the stack traces that a commit message quotes, each once and in order. Unreliable (`?`) frames and
 * those that print the report are left out. One pattern test rejects most messages.
 */
export function quotedFrames(message: string): string[] {
  if (!FRAME_HINT.test(message)) return [];
  const lines = message.split("\n").filter((line) => FRAME_HINT.test(line) && !NOT_A_FRAME.test(line));
  const frames = lines
    .flatMap((line) => readFrames(line.slice(0, LONGEST_LINE)))
    .filter((frame) => !isReporting(frame));
  const sure = frames.filter(({ guess }) => !guess);
  // Without frame pointers an old kernel marks every frame with `?`, and then all are kept.
  const names = new Set((sure.length > 1 ? sure : frames).map((frame) => frame.function));
  return [...names].slice(0, MOST_FRAMES);
}

/**
 * The lines of a commit message that the crash printed. The author's prose is left out, as it gives the answer away.
 */
export function quotedReport(message: string): string {
  const isPrinted = (line: string): boolean =>
    readFrames(line).length > 0 ||
    Boolean(findHeadline(line) ?? findHeading(line)) ||
    /Not tainted|Tainted: /.test(line);
  const [, ...body] = message.split("\n");
  return body.filter((line) => isPrinted(line.slice(0, LONGEST_LINE))).join("\n");
}
