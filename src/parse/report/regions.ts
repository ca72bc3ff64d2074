import { decode, undoMailEncoding } from "./decode.js";
import { FRAME_HINT, readFrames } from "./frames.js";
import { findHeadline, HEADLINE_HINT } from "./headlines.js";
import { NOT_A_FRAME } from "./stack-headings.js";

export interface RawLine {
  /** In the input, from 1. Lines that were run together share one. */
  number: number;
  text: string;
}

/** Lines kept around each line of interest. A KASAN memory dump or a register dump fits in twice this. */
const CONTEXT = 40;
const LONGEST_REGION = 50_000;

function isOfInterest(line: string): boolean {
  if (!FRAME_HINT.test(line) && !HEADLINE_HINT.test(line)) return false;
  const isFrame = (text: string): boolean => !NOT_A_FRAME.test(text) && readFrames(text).length > 0;
  return decode(line).some((text) => isFrame(text) || findHeadline(text) || /Call [Tt]race/.test(text));
}

/** The stretches of a log that may hold a crash, so that the rest costs two pattern tests a line and no memory. */
export function* findRegions(input: string): Generator<RawLine[]> {
  const text = undoMailEncoding(input);
  let region: RawLine[] = [];
  let quiet: RawLine[] = [];
  const take = (lines: RawLine[]): void => {
    for (const { number, text: line } of lines) for (const piece of decode(line)) region.push({ number, text: piece });
  };

  for (let start = 0, number = 1; start < text.length; number++) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    const line = { number, text: text.slice(start, end) };
    start = end + 1;

    quiet.push(line);
    if (isOfInterest(line.text)) {
      take(region.length > 0 ? quiet : quiet.slice(-CONTEXT));
      quiet = [];
    }
    if (quiet.length > 3 * CONTEXT || region.length > LONGEST_REGION) {
      if (region.length > 0) {
        take(quiet.slice(0, CONTEXT));
        yield region;
      }
      region = [];
      quiet = quiet.slice(-CONTEXT);
    }
  }
  if (region.length === 0) return;
  take(quiet.slice(0, CONTEXT));
  yield region;
}
