import { findHeadline } from "./headlines.js";
import type { RawLine } from "./regions.js";

export interface Line {
  number: number;
  /** What the kernel or the program printed. */
  text: string;
  /** Whether a logger's prefix began it. Mail quoting does not count: wrapped lines have that too. */
  prefixed: boolean;
  /** The line's length as pasted, to recognise wrapping at a fixed column. */
  width: number;
  /** Seconds since boot. */
  time?: number | undefined;
  /** The task or CPU that printed it, with CONFIG_PRINTK_CALLER. */
  caller?: string | undefined;
  /** Which of the known prefixes it had, as bits. */
  loggers: number;
  /** Whether it is the first line of a log that was pasted after another. */
  startsLog?: boolean;
}

const QUOTING = /^(?:\s{0,8}(?:[A-Z]{0,3}>|\|)(?!\w+>))+ ?/;
const KERNEL_TIME = /\[\s*(\d+\.\d{6})(?: <\s*\d+\.\d{6}>)?\]/g;
const KMSG_RECORD = /^\s*\d+,\d+,(\d+),[-c+](?:,caller=(\w+))?[^;]*;/;
const CALLER = /^ ?\[\s*([TC]\d+)\] ?/;

/** Only a shortcut for common loggers. Any other prefix is learned from the report itself. */
const KNOWN_PREFIXES = [
  /^.{0,120}?\b(?<!syncing: )kernel(?:\[\d+\])? ?: ?/,
  /^\s*<\d{1,3}>/,
  /^\s*\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,\d]*(?:Z|[+-]\d\d:?\d\d)? ?/,
  /^\s*\[[^[\]]{0,30}\d\d:\d\d[^[\]]{0,20}\] ?/,
  /^\s*\[ *\+?\d*\.?\d*\] ?(?!\[<)/,
  /^.{0,120}?==\d+== ?/,
];

/** Text that starts a line when the kernel or a sanitizer prints it, so whatever precedes it is a prefix. */
const LINE_START =
  /Call [Tt]race:|CPU: \d+ (?:UID|PID)|Hardware name:|Modules linked in:|-{12}\[ cut here|---\[ end trace|={50}|<\/?TASK>|RIP: 0010|(?<=[ :\]] )at \S+\.rs:\d+:\d+$|#[01] +(?:0x|\[)|(?<![\w.])[\w.]+\+0x[0-9a-f]+\/0x[0-9a-f]+$/;
const LEVEL = /(?<![A-Za-z\\])(?:debug|info|notice|warn(?:ing)?|err(?:or)?|crit|alert|emerg|fatal)(?![A-Za-z])/gi;

export function stripKnown({ number, text: raw }: RawLine): Line {
  const unquoted = raw.replace(QUOTING, "");
  let text = unquoted;
  let time: number | undefined;
  let caller: string | undefined;

  const stamp = [...text.slice(0, 200).matchAll(KERNEL_TIME)].at(-1);
  const record = KMSG_RECORD.exec(text);
  if (stamp) {
    time = Number(stamp[1]);
    text = text.slice(stamp.index + stamp[0].length).replace(/^ /, "");
  } else if (record) {
    time = Number(record[1]) / 1e6;
    caller = record[2];
    text = text.slice(record[0].length);
  }
  let loggers = time === undefined ? 0 : 1;
  for (const [index, prefix] of KNOWN_PREFIXES.entries()) {
    const { length } = text;
    text = text.replace(prefix, "");
    if (text.length < length) loggers |= 2 << index;
  }
  caller ??= CALLER.exec(text)?.[1];
  text = text.replace(CALLER, "");
  return { number, text, prefixed: text.length < unquoted.length, width: raw.length, time, caller, loggers };
}

/** A pattern for prefixes of the same shape: other numbers, padding and levels. */
function shapeOf(prefix: string): string {
  return prefix
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/\s*\p{Nd}+|\s+/gu, (run) => (run.trim() ? "\\s*\\p{Nd}+" : "\\s+"))
    .replace(LEVEL, "[A-Za-z]+");
}

/** Learns an unknown log prefix: the commonest text in front of `LINE_START`, if it occurs at least twice. */
function learnPrefix(lines: Line[]): RegExp | undefined {
  const votes = new Map<string, number>();
  for (const { text } of lines.slice(0, 2000)) {
    const start = LINE_START.exec(text)?.index;
    if (start === undefined || start > 200 || findHeadline(text.slice(0, start))) continue;
    const shape = shapeOf(text.slice(0, start).replace(/(?:\[<?[0-9a-f]{8,16}>?\]|[?(]|R?IP:|at:).*$/, ""));
    votes.set(shape, (votes.get(shape) ?? 0) + 1);
  }
  const [shape, count] = [...votes].sort((one, other) => other[1] - one[1])[0] ?? ["", 0];
  if (shape === "" || count < 2) return undefined;
  return new RegExp(`^${shape.startsWith("\\s") ? "" : "\\s*"}${shape} ?`, "u");
}

/** Removes the duplicates in a log where every line appears twice, as with two consoles on one terminal. */
function undouble(lines: Line[]): Line[] {
  const repeats = (line: Line, index: number): boolean => line.text !== "" && line.text === lines[index - 1]?.text;
  const filled = lines.filter(({ text }) => text !== "");
  const isDoubled = new Set(lines.filter(repeats).map(({ text }) => text)).size > Math.max(1, 0.3 * filled.length);
  let wasDropped = false;
  return lines.filter((line, index) => {
    wasDropped = isDoubled && !wasDropped && repeats(line, index);
    return !wasDropped;
  });
}

/** Removes the empty lines of a double-spaced log, which results when carriage returns are taken for line ends. */
function unspace(lines: Line[]): Line[] {
  const filled = lines.filter(({ text }) => text !== "");
  const adjacent = lines.filter(({ text }, index) => text !== "" && lines[index - 1]?.text);
  return adjacent.length < 0.1 * filled.length ? filled : lines;
}

/** Learns and strips the remaining prefix of one log, whose known prefixes are already gone. */
export function stripLearned(log: Line[]): Line[] {
  const lines = undouble(unspace(log));
  const learned = learnPrefix(lines);
  if (!learned) return lines;
  return lines.map((line) => {
    // `decode` strips a trailing `|` as a table's edge, but on an empty line it was the prefix's, so it is put back.
    const prefix = learned.exec(`${line.text} |`);
    return prefix ? { ...line, text: line.text.slice(prefix[0].length), prefixed: true } : line;
  });
}
