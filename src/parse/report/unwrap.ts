import { frameNumber, readFrames, readNameAlone, readNameless } from "./frames.js";
import { findHeadline } from "./headlines.js";
import { PSTORE_PART } from "./line-order.js";
import type { Line } from "./prefixes.js";
import { findHeading, NOT_A_FRAME, SIGNAL_MARKER } from "./stack-headings.js";

const LONGEST_JOINED = 1000;
const NARROWEST = 40;
const TERMINAL_WIDTH = 80;
const WIDEST_MARGIN = 100;
/** Line endings after which a frame must continue. */
const DANGLING =
  /(?:(?:^|\s)(?:\?|in|at|at:|from|is|R?E?IP:|(?:pc|lr|epc|ra) :)|>\](?: [RSF])?|hint:|\(target:|0x[0-9A-Fa-f]+:)$/;
/** Line starts that only make sense as the rest of a frame. */
const TAIL =
  /^\s*(?:\[[\w-]+\]$|\((?:unreliable\)|in |inline|target: |[\w@]+=|\) (?:at|from)\b|[\w./+-]+ ?\+ ?0x\w+\)(?: \(BuildId.*)?$)|(?:at |\()?[\w./-]+\.\w{1,3}: ?\d+(?::\d+)?\)?(?: \[inline\])?$|[\w.]+\+0x\w+\/0x\w+(?: \[\w+\])?\(\)$)/;
const FRAME_START = /^\s*(?:#\d|\[<|(?:at|by) 0x|(?:\d+ +)?0x[0-9a-f]+ in |\d+ +(?:in )?\w+ \()/;
/** A failed assertion's place and signature, without its end. */
const OPEN_ASSERTION = /: \S{1,200}\.\w{1,3}:\d+: [^(]{1,200}\((?!.*failed)/;
const NAMELESS_FRAME = /\[0x\w+\]$/;
/** Starts that the kernel prints only at the start of a line. */
const OWN_LINE =
  /^(?:[-=*]{3}|<\/?[A-Z]+>|\? |(?:[A-Z][\w ]{1,20}|pc|lr|epc|ra) *: |\w+ is at |(?:NIP|LR) \[|Modules linked|in_atomic|CPU \d|0x\w+ is located)/;

const holdsFrame = (text: string): boolean => readFrames(text).length > 0 || readNameless(text) !== undefined;
const announces = (text: string): boolean => findHeadline(text) !== undefined || findHeading(text) !== undefined;
/** Whether the text cannot be a whole line. */
const isScrap = (text: string): boolean => !announces(text) && !holdsFrame(text) && !OWN_LINE.test(text);
const count = (text: string, character: string): number => text.split(character).length - 1;

/** Whether the words on either side of the break show that it is one line. */
function continues({ text: previous, prefixed: wasPrefixed }: Line, line: Line): boolean {
  if ((line.prefixed && !wasPrefixed) || line.text.trim() === "") return false;
  const end = previous.trimEnd();
  if (TAIL.test(line.text)) return end !== "";
  if (line.prefixed && line.time !== undefined) return false;
  if (DANGLING.test(end) && (findHeading(end)?.single ?? true) && !FRAME_START.test(line.text)) {
    return !announces(line.text);
  }
  if (/(?:SUMMARY|not syncing):$/.test(end) || (end.endsWith("):") && NOT_A_FRAME.test(end))) return true;
  if (OPEN_ASSERTION.test(end) && !line.prefixed && /Assertion `|' failed\.|^failed\./.test(line.text)) return true;
  // gdb breaks a long list of arguments.
  const inString = /=0x\w+ "/.test(end) && count(end, '"') % 2 === 1 && !FRAME_START.test(line.text);
  if (inString || (count(end, "(") > count(end, ")") && /^\s*[\w@]+=|^(?:\+ )?0x\w+\)|^"/.test(line.text))) return true;
  if (!wasPrefixed || line.prefixed || /^\s*#?\d+ +0x/.test(line.text) || announces(line.text)) return false;
  if (holdsFrame(previous)) return count(end, "(") > count(end, ")");
  return !(holdsFrame(line.text) && end.endsWith(":") && !/^[\w -]+ in /.test(line.text));
}

/** The column at which a terminal cut the lines, in the middle of words, if it did. */
function cutColumn(lines: Line[]): number | undefined {
  const widest = lines.reduce((most, { width }) => Math.max(most, width), 0);
  // A line that only happens to be the widest is followed by a whole frame, and is not counted as cut.
  const cut = lines.filter(({ text, prefixed }, index) => {
    const above = lines[index - 1];
    if (above?.width !== widest || prefixed || frameNumber(text)) return false;
    return text.startsWith(" ") || !DANGLING.test(above.text);
  });
  const continued = lines.filter((line, index) => !line.prefixed && line.text !== "" && lines[index - 1]?.prefixed);
  // Wrapping between words continues lines of any length, so most continuations must follow a full-width line.
  if (widest < NARROWEST || cut.length < 0.7 * continued.length) return undefined;
  if (widest === TERMINAL_WIDTH && cut.length > 0 && cut.every(({ text }) => isScrap(text))) return widest;
  if (continued.length > 0) return cut.length > (widest === TERMINAL_WIDTH ? 1 : 3) ? widest : undefined;
  const nearlyFull = lines.filter(({ width }) => width < widest && width > widest - 4);
  return cut.length > Math.max(2, nearlyFull.length) && widest % 4 === 0 ? widest : undefined;
}

/** The margin at which the lines may have been wrapped between words. A single word can reach past it. */
function findMargin(lines: Line[]): number {
  const widest = lines.reduce((most, { text, width }) => (/\S \S/.test(text) ? Math.max(most, width) : most), 0);
  return widest >= NARROWEST && widest <= WIDEST_MARGIN ? widest : Number.POSITIVE_INFINITY;
}

/** Whether a line whose first word had no room on the line before reads better as the rest of it. */
function completes(previous: string, text: string): boolean {
  // Two lines that start alike share an undetected prefix, so they are separate lines.
  const startsAlike = previous.startsWith(text.slice(0, 8).padEnd(8));
  if (startsAlike || FRAME_START.test(text) || OWN_LINE.test(text) || NAMELESS_FRAME.test(previous)) return false;
  const standsAlone = readNameless(text) || SIGNAL_MARKER.test(text);
  if (standsAlone || (holdsFrame(text) && findHeadline(previous)?.rule.weak)) return false;
  const joined = `${previous} ${text}`;
  const [before] = readFrames(previous);
  const [after] = readFrames(joined);
  if (before) {
    const isSame = after?.function === before.function && (!before.line || after.line === before.line);
    return isSame && !holdsFrame(text) && !announces(text) && !readNameAlone(text);
  }
  if (findHeading(text)?.role === "trace" || (!after && holdsFrame(text))) return false;
  if (announces(text)) return !announces(previous) && (!findHeadline(text) || /^[a-z]/.test(text));
  const heading = findHeading(previous);
  return !heading || (findHeading(joined) === heading && (heading.single === true || !holdsFrame(text)));
}

/** Joins what a mail client, a terminal or gdb broke over several lines. */
export function unwrap(lines: Line[]): Line[] {
  const column = cutColumn(lines);
  const margin = findMargin(lines);
  const joined: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const previous = joined.at(-1);
    if (!previous || previous.text.length > LONGEST_JOINED || PSTORE_PART.test(line.text)) {
      joined.push({ ...line });
      continue;
    }
    const width = lines[index - 1]?.width ?? 0;
    const word = line.prefixed ? undefined : /^\S+/.exec(line.text)?.[0];
    const hadNoRoom = word !== undefined && width + 1 + word.length > margin;
    if (width === column && !line.prefixed && (previous.prefixed || !/^\s+\S|^#\d/.test(line.text))) {
      previous.text += line.text;
    } else if (continues(previous, line) || (hadNoRoom && completes(previous.text, line.text))) {
      previous.text = `${previous.text.trimEnd()} ${line.text.trimStart()}`;
    } else joined.push({ ...line });
  }
  return joined;
}
