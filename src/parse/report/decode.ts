import { stripVTControlCharacters } from "node:util";

/** Longer lines are cut, to bound the regex work. Both ends are kept, since gdb prints the file after the arguments. */
const LONGEST_LINE = 1000;
/** A line shorter than this is never taken for several lines run together. */
export const SHORTEST_RUN = 160;

const JSON_MESSAGE = /"(?:MESSAGE|message|msg|log)" ?: ?"|\b(?:msg|message)="/;
/** Line ends as syslog, JSON, HTML and printed lists spell them. */
const HIDDEN_LINE_END = /(?:\\r)?\\n|#012|<br ?\/?>|<\/(?:div|p)>(?=.)|[\r\u2028]|', b?'/;
/** A string among gdb's arguments, whose `\n` ends no line. */
const GDB_STRING = /=0x[0-9a-f]{1,16} (?:<\S{1,80}> )?"(?:[^"\\]|\\.){0,400}"/g;
/** Where to split lines whose newlines became spaces: at a logger's prefix, or failing that at `UNPREFIXED_START`. */
const LINE_STARTS = [
  / (?=\p{L}{3} {1,2}\d\d? \d\d:\d\d:\d\d(?! \d{4}\])|\d{4}-\d\d-\d\d[T ]\d\d:|\[\p{L}{3} \p{L}{3} )/u,
  /(?=\[ {0,5}\d{1,8}\.\d{6}\])/,
  / (?===\d+== |kernel: )/,
];
const UNPREFIXED_START = new RegExp(
  String.raw` (?=#\d+ {1,2}\w|-> #\d|\[<|\? \w|(?:BUG|WARNING|INFO|SUMMARY|RIP|Code|Oops): |CPU: \d+ (?:UID|PID).{1,20}Comm|` +
    String.raw`Call [Tt]race|Modules linked|Hardware name|(?:Allocated|Freed|freed|allocated) by|(?:READ|WRITE) of|---\[ end|` +
    String.raw`previously allocated|Previous [a-z]|(?:read|write) to 0x|Thread T\d|Address 0x|(?:Ind|D)irect leak|unreferenced obj|` +
    String.raw`(?<=/0x\w{1,8} {1,3})[A-Z][a-z]+ |(?<!(?:[?:]|>\]|\bin|\bat|\.c:\d{1,6}|\bis) )[\w.]{1,80}\+0x)(?<!(?:at:|IP:|from|previously) )`,
);
const FRAME = /\+0x\w+\/0x|#\d+ {1,2}\w/;
const SEVERAL_FRAMES = new RegExp(`(?:(?:${FRAME.source}).{1,400}?){4}`);
/** ANSI colour codes that a logger or a pager printed as text. */
const SPELLED_COLOUR = /(?:\^\[|#033|\\033|\\x1[bB]|\\u001[bB]|\\e|ESC)\[[\d;]{0,20}m/g;
/** What opens a JSON object's string, or a printed list's. */
const OPENER = /^(?:\{"\w+": ?"|\[b?')/;
/** What closes a table's cell, a string, a tag or a continued line. */
const CLOSER = /(?: ?(?:[|│`\\]|"[,}]?|'\]|\^M|<\/(?:div|p|code|pre|span)>)){1,4}$/;
const MARKDOWN_ESCAPE = /\\([_[\]#*<>])/g;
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
  '\\"': '"',
  "\\t": " ",
  "\\x09": " ",
  "#011": " ",
  "\t": " ",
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
  if (line.length < SHORTEST_RUN) return [line];
  for (const start of LINE_STARTS) {
    const pieces = line.split(start);
    // Two timestamps may just be two loggers' prefixes, so it takes more of them, or two frames, to split the line.
    if (pieces.length > 3 || pieces.filter((piece) => FRAME.test(piece)).length > 1) return pieces;
  }
  return SEVERAL_FRAMES.test(line) ? line.split(UNPREFIXED_START) : [line];
}

function unescapeText(line: string): string {
  const plain = stripVTControlCharacters(line).replace(SPELLED_COLOUR, "");
  const closer = CLOSER.exec(plain.trimEnd());
  return (closer ? plain.slice(0, closer.index).trimEnd() : plain)
    .replace(ESCAPE, (found) => ESCAPES[found] ?? found)
    .replace(MARKDOWN_ESCAPE, "$1");
}

/**
 * Recovers the printed lines from one input line, by undoing the escapes and wrappers of JSON, HTML, syslog and such.
 */
export function decode(line: string): string[] {
  return jsonMessage(line.replace(/(?<!\r)\r+$/, ""))
    .replace(OPENER, "")
    .replace(GDB_STRING, (string) => string.replaceAll("\\n", " "))
    .split(HIDDEN_LINE_END)
    .flatMap(splitRunTogether)
    .map((piece) =>
      piece.length > LONGEST_LINE ? `${piece.slice(0, LONGEST_LINE - 200)} ${piece.slice(-199)}` : piece,
    )
    .map(unescapeText);
}

/** Undoes quoted-printable, in a raw mail that declares it. */
export function undoMailEncoding(text: string): string {
  if (!/^Content-Transfer-Encoding: quoted-printable/im.test(text.slice(0, 65_536))) return text;
  return text
    .replace(/=\r?\n/g, "")
    .replaceAll("=C2=A0", " ")
    .replace(/=([0-7][0-9A-F])/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}
