import { frameNumber, type ReadFrame, readFrames, readNameless, readRegisterAlone } from "./frames.js";
import { findHeadline, type Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import { findHeading, type HeadingRule, NOT_A_FRAME, SIGNAL_MARKER, START_OF_REPORT } from "./stack-headings.js";

/** A line with all that can be told from it alone. */
export interface ReadLine extends Line {
  headline: Headline | undefined;
  heading: HeadingRule | undefined;
  frames: ReadFrame[];
  /** The number that a debugger or sanitizer gave its frame. */
  depth: number | undefined;
  /** Whether its frame is in a form that no kernel prints. */
  fromProgram: boolean;
  /** Whether it is the first of a log or of a report, though it does not say what happened. */
  startsReport: boolean;
}

/** How far below a headline its stack is looked for. */
const LOOKAHEAD = 25;
const PROGRAM_FRAME =
  /\b(?:at|by) 0x|\) ?\[(?:0x)?[0-9a-f]+\]|0x[0-9a-f]+ in \w|\.so\b|0x[0-9a-f]+ \S.* \+ \d+\b|\d: .*\w::\w|@ +0x/;
/** Numbered frames that are nevertheless a kernel's, from the crash utility or FreeBSD. */
const NUMBERED_KERNEL_FRAME = /\] \S+ at [0-9a-f]|0x[0-9a-f]+ at [\w.]+\+0/;

function framesOf(text: string): ReadFrame[] {
  if (NOT_A_FRAME.test(text)) return [];
  if (SIGNAL_MARKER.test(text)) return [{ function: "", marksSignal: true }];
  const nameless = readNameless(text);
  return nameless ? [nameless] : (readRegisterAlone(text) ?? readFrames(text));
}

export function readLine(line: Line): ReadLine {
  const { text } = line;
  const frames = framesOf(text);
  const depth = frameNumber(text);
  const [first] = frames;
  const mayBeProgram = first !== undefined && first.size === undefined && !NUMBERED_KERNEL_FRAME.test(text);
  const { number, prefixed, width, time, caller, loggers } = line;
  // Spreading `line` would take longer than the patterns do.
  return {
    number,
    text,
    prefixed,
    width,
    time,
    caller,
    loggers,
    headline: findHeadline(text),
    heading: findHeading(text),
    frames,
    depth,
    fromProgram: mayBeProgram && (depth !== undefined || PROGRAM_FRAME.test(text)),
    startsReport: line.startsLog === true || START_OF_REPORT.test(text),
  };
}

/** The next line of a stack that the same task prints, unless another crash starts before it. */
export function nextOfStack(lines: ReadLine[], index: number): ReadLine | undefined {
  for (const line of lines.slice(index + 1, index + LOOKAHEAD)) {
    if (line.caller !== lines[index]?.caller || line.headline?.rule.weak) continue;
    if (line.headline || line.startsReport) return undefined;
    if (line.heading || line.frames.length > 0) return line;
  }
  return undefined;
}
