import { type Bytes, bytesOf, isText, quotedPrintable, textOf } from "../parse/diff/bytes.js";

const COLUMNS = 75;

/** Trailers that a model may not write: they speak for a person, or only Faultline's own code adds them. */
const CLAIM = /^\s*([a-z-]+-by|fixes|cc|link|closes|base-commit):\s/i;
/** What a real trailer contains. A line without any of this is prose that only starts like one. */
const TAGGED = /-by:|@|:\/\/|\b[0-9a-f]{7,}\b|\("/i;
/** Lines at which `git am` would see a header, the end of the message or another mail. */
const STRUCTURAL = [/^(---|diff -|Index: |(From|Subject|Date):|\[PATCH)/i, /^>?From /];
/** The `STRUCTURAL` lines that `git am` misreads anywhere, and not only at the start of the body. */
const BREAKS = [/^(---\s*$|--- \S|diff -|Index: )/, /^From .*\d:\d\d/];

export interface Mail {
  author: string;
  date: string;
  subject: string;
  body: string;
  /** Goes below the `---` line, and so stays out of the commit. */
  remarks: string;
  diff: Bytes;
  /** The commit for the `base-commit:` line, which only the first mail of a series has. */
  base: string | undefined;
  /** Its place in a series: `2/3`. */
  number?: string | undefined;
  /** Set for an existing commit's message, whose lines are changed only if `git am` is sure to misread them. */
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
  // Wrapping may bring a tag to the start of a line, where its colon is removed so that it is not read as a trailer.
  const wrapped = wrap(withoutClaims(plain))
    .split("\n")
    .map((line) => (CLAIM.test(line) ? line.replace(":", "") : line));
  return wrapped
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** Formats a mail as `git format-patch` does. `plain` is for scripts that cannot decode quoted-printable. */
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
