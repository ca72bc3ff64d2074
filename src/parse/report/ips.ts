import { z } from "zod";

const exception = z.object({ type: z.string(), signal: z.string().optional(), subtype: z.string().optional() });
const image = z.object({ name: z.string().optional() });
const frame = z.object({
  imageIndex: z.number().optional(),
  symbol: z.string().optional(),
  symbolLocation: z.number().default(0),
  sourceFile: z.string().optional(),
  sourceLine: z.number().optional(),
});
const thread = z.object({ triggered: z.boolean().optional(), frames: z.array(frame).default([]) });

const EXCEPTION = /"exception" ?: ?(?=\{)/g;
/** Matches the text version that Console.app puts above the JSON. */
const TRANSLATED = /Exception Type: +EXC_/;
const LONGEST_REPORT = 4 * 1024 * 1024;
const ADDRESS = "0x00000000";

/** Parses the JSON array or single object at `start`. Objects are parsed one by one, as a paste is often truncated. */
function readObjects<Value>(text: string, start: number, shape: z.ZodType<Value>): { values: Value[]; end: number } {
  const values: Value[] = [];
  const outer = text[start] === "[" ? 1 : 0;
  let [depth, opened, inString] = [0, start, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "{" || character === "[") opened = depth++ === outer ? at : opened;
    else if (character === "}" || character === "]") {
      if (--depth === outer) {
        const value = shape.safeParse(parseJson(text.slice(opened, at + 1))).data;
        if (value === undefined) return { values, end: at };
        values.push(value);
      }
      if (depth === 0) return { values, end: at + 1 };
    }
  }
  return { values, end: start };
}

function parseJson(text: string): unknown {
  try {
    // Bug trackers break long lines anywhere, so line breaks are removed.
    return JSON.parse(text.replace(/[\r\n]/g, ""));
  } catch {
    return undefined;
  }
}

function readList<Value>(report: string, key: string, shape: z.ZodType<Value>): { values: Value[]; end: number } {
  const found = new RegExp(`"${key}" ?: ?\\[`).exec(report);
  return found ? readObjects(report, found.index + found[0].length - 1, shape) : { values: [], end: 0 };
}

function showFrame(shown: z.infer<typeof frame>, depth: number, images: z.infer<typeof image>[]): string {
  const place = shown.sourceFile && shown.sourceLine ? ` (${shown.sourceFile}:${shown.sourceLine})` : "";
  const binary = images[shown.imageIndex ?? -1]?.name ?? "???";
  return `${depth} ${binary} ${ADDRESS} ${shown.symbol ?? ADDRESS} + ${shown.symbolLocation}${place}`;
}

/**
 * Translates one report, which starts at its exception object. The text replaces the JSON that was read, and all goes
 * on the first line, separated by CRs, so that later lines keep their numbers.
 */
function translate(report: string, isRepeated: boolean): string {
  const [fault] = readObjects(report, 0, exception).values;
  if (!fault?.type.startsWith("EXC_")) return report;
  const threads = readList(report, "threads", thread);
  const images = readList(report, "usedImages", image);
  const faulting = Number(/"faultingThread" ?: ?(\d+)/.exec(report)?.[1]);
  const lines = [
    `Exception Type: ${fault.type} (${fault.signal ?? ""})`,
    `Exception Codes: ${fault.subtype ?? ""}`,
    ...threads.values.flatMap(({ triggered, frames }, number) => [
      `Thread ${number}${triggered || number === faulting ? " Crashed" : ""}:`,
      ...frames.map((shown, depth) => showFrame(shown, depth, images.values)),
    ]),
  ];
  const end = Math.max(threads.end, images.end);
  return `\r${isRepeated ? "" : lines.join("\r")}\r${report.slice(0, end).replace(/[^\n]+/g, "")}${report.slice(end)}`;
}

/** Turns macOS's `.ips` reports, which are JSON, into the text that Console.app shows. Lines keep their numbers. */
export function translateIps(text: string): string {
  if (!text.includes('"EXC_')) return text;
  const starts = [...text.matchAll(EXCEPTION)].map((match) => match.index + match[0].length);
  const pieces = [0, ...starts].map((start, index) => text.slice(start, starts[index]));
  return pieces
    .map((piece, index) => {
      if (index === 0) return piece;
      const before = pieces[index - 1] ?? "";
      const isRepeated = before.includes("Full Report") && TRANSLATED.test(before);
      return translate(piece.slice(0, LONGEST_REPORT), isRepeated) + piece.slice(LONGEST_REPORT);
    })
    .join("");
}
