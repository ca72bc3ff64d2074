import { frameNumber, type ReadFrame, readFrames, readNameless, readRegisterAlone } from "./frames.js";
import { findHeadline, type Headline } from "./headlines.js";
import type { Line } from "./prefixes.js";
import { findHeading, type HeadingRule, NOT_A_FRAME, SIGNAL_MARKER } from "./stack-headings.js";

/** A line with all that can be told from it alone. */
export interface ReadLine extends Line {
  headline: Headline | undefined;
  heading: HeadingRule | undefined;
  frames: ReadFrame[];
  /** The number that a debugger or sanitizer gave its frame. */
  depth: number | undefined;
  /** Whether its frame is in a form that no kernel prints. */
  fromProgram: boolean;
}

const PROGRAM_FRAME =
  /\b(?:at|by) 0x|\) ?\[(?:0x)?[0-9a-f]+\]|0x[0-9a-f]+ in \w|\.so\b|0x[0-9a-f]+ \S.* \+ \d+\b|\d: .*\w::\w/;
/** The crash utility and FreeBSD number a kernel's frames. */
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
  const fromProgram =
    frames.length > 0 && (depth !== undefined || PROGRAM_FRAME.test(text)) && !NUMBERED_KERNEL_FRAME.test(text);
  return { ...line, headline: findHeadline(text), heading: findHeading(text), frames, depth, fromProgram };
}
