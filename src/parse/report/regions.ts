import { decode, SHORTEST_RUN, undoMailEncoding } from "./decode.js";
import { FRAME_HINT, readFrames } from "./frames.js";
import { findHeadline, HEADLINE_HINT } from "./headlines.js";
import { translateIps } from "./ips.js";
import { NOT_A_FRAME, PROGRAM_COUNTER } from "./stack-headings.js";

export interface RawLine {
  /** The line number in the input, from 1. Lines that were run together share one. */
  number: number;
  text: string;
}

/** Lines kept around each line of interest. A KASAN memory dump or a register dump fits in twice this. */
const CONTEXT = 40;
const LONGEST_REGION = 50_000;
/** Once regions total this many lines, only a headline or a register dump starts another. */
export const MOST_BARE_LINES = 50_000;

const isFrame = (text: string): boolean => !NOT_A_FRAME.test(text) && readFrames(text).length > 0;
const holdsHeadline = (line: string): boolean => HEADLINE_HINT.test(line) && decode(line).some(findHeadline);

function isOfInterest(line: string): boolean {
  if (!FRAME_HINT.test(line)) return holdsHeadline(line);
  if (line.length < SHORTEST_RUN && NOT_A_FRAME.test(line)) return holdsHeadline(line);
  return decode(line).some((text) => isFrame(text) || findHeadline(text) || /Call [Tt]race/.test(text));
}

const startsCrash = (line: string): boolean =>
  holdsHeadline(line) || (PROGRAM_COUNTER.test(line) && isOfInterest(line));

function* splitLines(text: string): Generator<RawLine> {
  for (let start = 0, number = 1; start < text.length; number++) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    yield { number, text: text.slice(start, end) };
    start = end + 1;
  }
}

/** The parts of a log that may contain a crash. The rest costs only two pattern tests a line, and no memory. */
export function* findRegions(input: string): Generator<RawLine[]> {
  let region: RawLine[] = [];
  let quiet: RawLine[] = [];
  let taken = 0;
  const take = (lines: RawLine[]): void => {
    for (const { number, text } of lines) for (const piece of decode(text)) region.push({ number, text: piece });
  };

  for (const line of splitLines(translateIps(undoMailEncoding(input)))) {
    const isOpen = region.length > 0;
    quiet.push(line);
    if (isOpen || taken < MOST_BARE_LINES ? isOfInterest(line.text) : startsCrash(line.text)) {
      take(isOpen ? quiet : quiet.slice(-CONTEXT));
      quiet = [];
    }
    if (quiet.length > 3 * CONTEXT || region.length > LONGEST_REGION) {
      if (region.length > 0) {
        take(quiet.slice(0, CONTEXT));
        taken += region.length;
        yield region;
      }
      region = [];
      quiet = quiet.slice(-CONTEXT);
    }
  }
  // In a short paste, wrapping or a prefix may hide every frame, so if nothing matched, all of it is taken.
  if (quiet[0]?.number === 1) take(quiet);
  else if (region.length > 0) take(quiet.slice(0, CONTEXT));
  if (region.length > 0) yield region;
}
