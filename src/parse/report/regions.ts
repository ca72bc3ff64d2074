import { stripVTControlCharacters } from "node:util";
import { FRAME_HINT, readFrames } from "./frames.js";
import { findHeadline, HEADLINE_HINT } from "./headlines.js";

export interface RawLine {
  /** In the input, from 1. Lines that were run together share one. */
  number: number;
  text: string;
}

/** Lines kept around each line of interest. A KASAN memory dump or a register dump fits in twice this. */
const CONTEXT = 40;
const LONGEST_REGION = 50_000;
/** Bounds the work of every pattern. Both ends are kept, since gdb prints the file after the arguments. */
const LONGEST_LINE = 1000;

const JSON_MESSAGE = /"(?:MESSAGE|message|msg|log)" ?: ?"/;
/** Line ends as syslog, JSON and HTML spell them, and a kernel timestamp that follows other text of a report. */
const HIDDEN_LINE_END = /(?:\\r)?\\n|#012|<br ?\/?>|\r/;
const TIMESTAMP = /(?=\[ {0,5}\d{1,8}\.\d{6}\])/;
const ESCAPES: Record<string, string> = {
  "&lt;": "<",
  "&gt;": ">",
  "&amp;": "&",
  "&quot;": '"',
  "&#39;": "'",
  "&#43;": "+",
  "&nbsp;": " ",
  "\\u003c": "<",
  "\\u003e": ">",
  "\\/": "/",
  "\\_": "_",
  "\\t": " ",
  "\\x09": " ",
  "#011": " ",
  "\u00a0": " ",
  "\ufeff": "",
  "\u200b": "",
  "\0": "",
};
const ESCAPE = new RegExp(
  Object.keys(ESCAPES)
    .map((text) => text.replaceAll("\\", "\\\\"))
    .join("|"),
  "g",
);

function jsonMessage(line: string): string {
  const key = JSON_MESSAGE.exec(line);
  if (!key) return line;
  const rest = line.slice(key.index + key[0].length);
  return rest.slice(0, /(?<!\\)"|$/.exec(rest)?.index).replace(/\\n$/, "");
}

function splitRunTogether(line: string): string[] {
  const pieces = line.split(TIMESTAMP);
  // Two timestamps may be two loggers' prefixes.
  return pieces.length > 3 ? pieces : [line];
}

function decode(line: string): string[] {
  return jsonMessage(line.replace(/(?<!\r)\r+$/, ""))
    .split(HIDDEN_LINE_END)
    .flatMap(splitRunTogether)
    .map((piece) =>
      piece.length > LONGEST_LINE ? `${piece.slice(0, LONGEST_LINE - 200)} ${piece.slice(-199)}` : piece,
    )
    .map((piece) => stripVTControlCharacters(piece).replace(ESCAPE, (found) => ESCAPES[found] ?? found));
}

/** Undoes quoted-printable, in a raw mail that declares it. */
function undoMailEncoding(text: string): string {
  if (!/^Content-Transfer-Encoding: quoted-printable/im.test(text.slice(0, 65_536))) return text;
  return text
    .replace(/=\r?\n/g, "")
    .replaceAll("=C2=A0", " ")
    .replace(/=([0-7][0-9A-F])/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

function isOfInterest(line: string): boolean {
  if (!FRAME_HINT.test(line) && !HEADLINE_HINT.test(line)) return false;
  return decode(line).some((text) => findHeadline(text) || readFrames(text).length > 0 || /Call [Tt]race/.test(text));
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
