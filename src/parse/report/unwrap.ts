import { frameNumber, readFrames } from "./frames.js";
import { findHeadline } from "./headlines.js";
import { PSTORE_PART } from "./line-order.js";
import type { Line } from "./prefixes.js";
import { findHeading } from "./stack-headings.js";

const LONGEST_JOINED = 1000;
/** Ends that promise more. */
const DANGLING = /(?:(?:^|\s)(?:\?|in|at|at:|from|is|R?E?IP:|(?:pc|lr|epc|ra) :)|>\]|0x[0-9A-Fa-f]+:)$/;
/** Starts that only make sense as the rest of a frame. */
const TAIL =
  /^\s*(?:\[[\w-]+\]$|\((?:unreliable\)|in |inline)|(?:at |\()?[\w./-]+\.\w{1,3}: ?\d+(?::\d+)?\)?(?: \[inline\])?$|[\w.]+\+0x\w+\/0x\w+(?: \[\w+\])?\(\)$)/;
const FRAME_START = /^\s*(?:#\d|\[<|(?:at|by) 0x|(?:\d+ +)?0x[0-9a-f]+ in |\d+ +(?:in )?\w+ \()/;

const holdsFrame = (text: string): boolean => readFrames(text).length > 0;
const announces = (text: string): boolean => findHeadline(text) !== undefined || findHeading(text) !== undefined;
const count = (text: string, character: string): number => text.split(character).length - 1;

function continues(previous: string, wasPrefixed: boolean, line: Line): boolean {
  if (line.prefixed && !wasPrefixed) return false;
  if (line.text.trim() === "" || previous.length > LONGEST_JOINED || PSTORE_PART.test(line.text)) return false;
  const end = previous.trimEnd();
  if (TAIL.test(line.text)) return end !== "";
  if (line.prefixed && line.time !== undefined) return false;
  if (DANGLING.test(end) && (findHeading(end)?.single ?? true) && !FRAME_START.test(line.text)) {
    return !announces(line.text);
  }
  // gdb breaks a long list of arguments.
  if (count(end, "(") > count(end, ")") && /^\s*[\w@]+=/.test(line.text)) return true;
  if (!wasPrefixed || line.prefixed || announces(line.text) || /^\s*#?\d+ +0x/.test(line.text)) return false;
  if (holdsFrame(previous)) return count(end, "(") > count(end, ")");
  return !(holdsFrame(line.text) && end.endsWith(":") && !/^[\w -]+ in /.test(line.text));
}

/** The column at which a terminal cut the lines, in the middle of words, if it did. */
function cutColumn(lines: Line[]): number | undefined {
  const widest = lines.reduce((most, { width }) => Math.max(most, width), 0);
  // Frames that merely happen to be equally long are followed by whole frames.
  const afterFull = lines.filter(({ text }, index) => lines[index - 1]?.width === widest && !frameNumber(text));
  if (widest < 40 || afterFull.length < 2) return undefined;
  if (!lines.some(({ prefixed }) => prefixed)) return afterFull.length > 2 && widest % 4 === 0 ? widest : undefined;
  const continued = lines.filter((line, index) => !line.prefixed && line.text !== "" && lines[index - 1]?.prefixed);
  const cut = afterFull.filter(({ prefixed }) => !prefixed);
  return cut.length >= Math.max(2, 0.7 * continued.length) ? widest : undefined;
}

/** Joins what a mail client, a terminal or gdb broke over several lines. */
export function unwrap(lines: Line[]): Line[] {
  const column = cutColumn(lines);
  const joined: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const previous = joined.at(-1);
    const wasCut = lines[index - 1]?.width === column && !line.prefixed;
    if (!previous) joined.push({ ...line });
    else if (wasCut && previous.text.length < LONGEST_JOINED && (previous.prefixed || !/^\s+\S|^#\d/.test(line.text))) {
      previous.text += line.text;
    } else if (continues(previous.text, previous.prefixed, line)) {
      previous.text = `${previous.text.trimEnd()} ${line.text.trimStart()}`;
    } else joined.push({ ...line });
  }
  return joined;
}
