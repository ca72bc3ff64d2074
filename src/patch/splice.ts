import { CallerError } from "../contract/errors.js";
import { type Bytes, bytesOf, textOf } from "../parse/diff/bytes.js";

/** Replaces the lines from `start` up to but not including `end`, counted from 0, with `lines`. */
export interface Splice {
  start: number;
  end: number;
  lines: string[];
}

const BYTE_ORDER_MARK = bytesOf("\ufeff");

/** A file's lines as queries show them. */
export function shownLines(file: Bytes): string[] {
  return file.split("\n").map((line) => textOf(line).replace(/^\ufeff|\r$/g, ""));
}

/** Applies a splice. An unchanged line keeps its original bytes, and a new one gets the first line's line ending. */
export function spliced(file: Bytes, { start, end, lines: added }: Splice): Bytes {
  const mark = file.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const lines = file.slice(mark.length).split("\n");
  const shown = shownLines(file);
  const carriageReturn = lines[0]?.endsWith("\r") ? "\r" : "";
  let next = start;

  function bytesFor(line: string, index: number): Bytes {
    const kept = shown.slice(0, end).indexOf(line, next);
    const isUnterminated = (at: number, count: number): boolean => end === lines.length && at === count - 1;
    const isLast = isUnterminated(index, added.length);
    if (kept >= 0 && isUnterminated(kept, lines.length) === isLast) {
      next = kept + 1;
      return lines[kept] ?? "";
    }
    if (!line.includes("\ufffd")) return bytesOf(line) + (isLast ? "" : carriageReturn);
    const moved = lines[shown.indexOf(line)];
    if (moved !== undefined) return moved;
    const problem = `This line would lose the bytes that are not UTF-8, shown as \ufffd: ${line.trim().slice(0, 200)}`;
    throw new CallerError("bad-input", problem, "Leave it as it is, or write it without that character.");
  }

  return mark + [...lines.slice(0, start), ...added.map(bytesFor), ...lines.slice(end)].join("\n");
}
