import type { Crash, Stack } from "../../contract/crash.js";
import { classify, type Verdict } from "./clues.js";
import { type Draft, sourceOf } from "./draft.js";
import { readMachine } from "./machine.js";
import { finishStacks } from "./stacks.js";

const MOST_TEXT_LINES = 400;
/** Register, code and memory dumps: two or more words of hex. */
const DUMP = /^\s*(?:Code: |.{0,24}\b[0-9a-f]{8,16}\b.{1,12}\b[0-9a-f]{8,16}\b(?!.*[g-z]{3})|>?[0-9a-f]{16}: )/;
/** KASAN's "N-byte region" line looks like a dump, with two addresses, but is kept since it gives the object's size. */
const REGION = /-byte region /;
const DUMP_HEADING = /^\s*(?:Memory state|Shadow bytes) around the buggy address/;
const ACCESS = [
  /\b(read|write) of size (\d+)/i,
  /\b(Read|Write) at addr /,
  /\b(read|write)(?: \([a-z ]+\))* to 0x[0-9a-f]+ of (\d+) bytes/,
  /supervisor (read|write) access|caused by a (READ|WRITE) memory/,
  /(?:access on|KFENCE: [a-z-]+) (read|write)/,
];
const LOCATION = /(?<![\w./+~@-])([\w./+~@-]+\.(?:[chS]|cc|cpp|rs)):(\d{1,9})/;

function readAccess(text: string): Crash["access"] {
  const match = ACCESS.map((pattern) => pattern.exec(text)).find(Boolean);
  const [type, size] = match?.slice(1).filter(Boolean) ?? [];
  if (!type) return undefined;
  return { type: type.toLowerCase() === "read" ? "read" : "write", ...(size && { size: Number(size.slice(0, 15)) }) };
}

function readLocation({ headlines, lines }: Draft): Crash["location"] {
  // Lockdep names the line of a suspicious RCU use below its headline.
  const below = lines.filter(({ text }) => /:\d+ suspicious /.test(text));
  const match = [...headlines, ...below].map(({ text }) => LOCATION.exec(text)).find(Boolean);
  return match?.[1] ? { file: match[1].replace(/^(?:\.\/)+/, ""), line: Number(match[2]) } : undefined;
}

function completeTitle({ kind, title }: Verdict, access: Crash["access"], stacks: Stack[]): string {
  const type = access ? { read: " Read", write: " Write" }[access.type] : "";
  const start = title.replace(" {access}", type);
  const topOf = (role: Stack["role"]): string[] =>
    stacks.flatMap((stack) => (stack.role === role ? (stack.frames[0]?.function ?? []) : [])).slice(0, 1);
  const places = [...topOf("access"), ...topOf("racer")].sort();
  return places.length === 0 || kind === "panic" ? start : `${start} in ${places.join(" / ")}`;
}

export function describeCrash(draft: Draft): Crash {
  const lines = draft.lines.map((line) => line.text.trimEnd());
  const whole = lines.join("\n");
  const sure = lines.filter((line) => !/(?:^|\s)\? /.test(line) || /__warn|page_fault_oops/.test(line));
  const source = sourceOf(draft);
  const verdict = classify(draft.headlines, sure.join("\n"), source);
  const { kind, headline } = verdict;
  const stacks = finishStacks(draft, kind);
  const frames = stacks.find(({ role }) => role === "access")?.frames ?? [];
  const access = readAccess(whole);
  const location = readLocation(draft);
  const numbers = draft.lines.map(({ number }) => number);
  return {
    kind,
    title: completeTitle(verdict, access, stacks),
    function: frames[0]?.function ?? null,
    frames,
    stacks,
    source,
    headline,
    ...(access && { access }),
    ...(location && { location }),
    ...readMachine(source === "kernel" ? whole : ""),
    firstLine: Math.min(...numbers),
    lastLine: Math.max(...numbers),
    text: lines
      .filter((line) => REGION.test(line) || !(DUMP.test(line) || DUMP_HEADING.test(line)))
      .slice(0, MOST_TEXT_LINES)
      .join("\n"),
  };
}
