import { type Bytes, bytesOf, isText, quotedPrintable, textOf } from "../parse/diff/bytes.js";

const COLUMNS = 75;

/** Tags that speak for a person or that only code may write. */
const CLAIM = /^\s*([a-z-]+-by|fixes|cc|link|closes|base-commit):\s/i;
/** What such a tag holds. Without it, the line is prose that happens to start alike. */
const TAGGED = /-by:|@|:\/\/|\b[0-9a-f]{7,}\b|\("/i;
/** Lines at which `git am` would see a header, the end of the message or another mail. */
const STRUCTURAL = [/^(---|diff -|Index: |(From|Subject|Date):|\[PATCH)/i, /^>?From /];
/** Of those, the lines that it misreads anywhere, and not only at the start of the body. */
const BREAKS = [/^(---\s*$|--- \S|diff -|Index: )/, /^From .*\d:\d\d/];

export interface Mail {
  author: string;
  date: string;
  subject: string;
  body: string;
  /** Goes below the `---` line, and so stays out of the commit. */
  remarks: string;
  diff: Bytes;
  /** Only the first mail of a series names it. */
  base: string | undefined;
  /** Its place in a series: `2/3`. */
  number?: string | undefined;
  /** The body is someone's own, so no line of it changes unless `git am` is sure to misread it. */
  keepsBody?: boolean;
}

function fill(paragraph: string, indent: string): string[] {
  const lines: string[] = [];
  for (const word of paragraph.trim().split(/\s+/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= COLUMNS) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(last === undefined ? word : indent + word);
  }
  return lines;
}

/** Prose at 75 columns. Indented lines stay as they are, and the items of a list stay apart. */
export function wrap(text: string): string {
  const blocks: string[] = [];
  for (const line of text.split("\n")) {
    const last = blocks.at(-1) ?? "";
    const continues = /^\S/.test(last) && /^\S/.test(line) && !/^([-*]|\d+[.)]) /.test(line);
    if (continues) blocks[blocks.length - 1] = `${last} ${line}`;
    else blocks.push(line.trimEnd());
  }
  const hanging = (block: string): string => " ".repeat(/^([-*]|\d+[.)]) /.exec(block)?.[0].length ?? 0);
  return blocks.flatMap((block) => (/^\S/.test(block) ? fill(block, hanging(block)) : [block])).join("\n");
}

/** A model's prose, wrapped, with no tag left in it. */
export function cleanProse(text: string): string {
  const withoutClaims = (lines: string): string =>
    lines
      .split("\n")
      .filter((line) => !(CLAIM.test(line) && TAGGED.test(line)))
      .join("\n");
  const plain = text.replace(/\r\n?/g, "\n").replace(/[^\P{Cc}\n\t]/gu, "");
  // Wrapping may bring a tag to the start of a line.
  const wrapped = wrap(withoutClaims(plain))
    .split("\n")
    .map((line) => (CLAIM.test(line) ? line.replace(":", "") : line));
  return wrapped
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** The form of `git format-patch`. `plain` is for scripts that know no transfer encoding. */
export function formatMail(mail: Mail): { text: string; plain: Bytes } {
  const { author, date, subject, body, remarks, diff, base, number, keepsBody } = mail;
  const isMisread = (line: string, at: number): boolean =>
    (keepsBody && at > 0 ? BREAKS : STRUCTURAL).some((start) => start.test(line));
  const defuse = (text: string): string =>
    text
      .split("\n")
      .map((line, at) => (isMisread(line, at) ? ` ${line}` : line))
      .join("\n");
  const prose = bytesOf(`${defuse(body)}\n---\n${remarks && `${defuse(remarks)}\n\n`}`);
  const content = `${prose}${diff}${base ? `\nbase-commit: ${base}\n` : ""}`;
  const headers = (encoding: string): string =>
    [
      `From ${"0".repeat(40)} Mon Sep 17 00:00:00 2001`,
      `From: ${author}`,
      `Date: ${date}`,
      `Subject: [PATCH${number ? ` ${number}` : ""}] ${subject}`,
      "MIME-Version: 1.0",
      "Content-Type: text/plain; charset=UTF-8",
      `Content-Transfer-Encoding: ${encoding}\n\n`,
    ].join("\n");
  const plain = bytesOf(headers("8bit")) + content;
  // `git am` strips carriage returns from a plain mail, and the diff of a CRLF file needs them.
  const needsEncoding = diff.includes("\r") || !isText(diff);
  return { text: needsEncoding ? headers("quoted-printable") + quotedPrintable(content) : textOf(plain), plain };
}
