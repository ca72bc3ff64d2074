import type { Crash, CrashKind } from "../../contract/crash.js";
import { CallerError } from "../../contract/errors.js";
import { readFrameNames } from "./frames.js";

export { sameBug } from "./same-bug.js";

const HEADLINES: [RegExp, CrashKind][] = [
  [/(KASAN|AddressSanitizer): \S*use-after-free/, "use-after-free"],
  [/(KASAN|AddressSanitizer): \S*(out-of-bounds|buffer-overflow)/, "out-of-bounds"],
  [/BUG: kernel NULL pointer/, "null-deref"],
  [/ERROR: AddressSanitizer/, "segv"],
  [/BUG: |kernel BUG at/, "bug"],
  [/WARNING: CPU/, "warning"],
  [/Kernel panic/, "panic"],
];
const MACHINERY = /^(dump_stack|print_report|_*kasan|__asan|__interceptor)/;

/** Every crash in a log, in order. Empty when there is none. */
export function parseReport(text: string): Crash[] {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => HEADLINES.some(([pattern]) => pattern.test(line)));
  const headline = lines[start];
  if (headline === undefined) return [];
  const kind = HEADLINES.find(([pattern]) => pattern.test(headline))?.[1] ?? "unknown";
  const names = new Set(lines.slice(start).flatMap(readFrameNames));
  const frames = [...names].filter((name) => !MACHINERY.test(name)).map((name) => ({ function: name }));
  return [
    {
      kind,
      title: `${kind} in ${frames[0]?.function}`,
      function: frames[0]?.function ?? null,
      frames,
      stacks: [{ role: "access", heading: "", frames, machinery: [], guesses: [] }],
      source: headline.includes("Sanitizer") ? "program" : "kernel",
      headline,
      release: null,
      version: null,
      architecture: null,
      taint: null,
      modules: [],
      task: null,
      firstLine: start + 1,
      lastLine: lines.length,
      text: lines.slice(start, start + 300).join("\n"),
    },
  ];
}

export function requireCrashes(text: string): [Crash, ...Crash[]] {
  const [first, ...rest] = parseReport(text);
  if (first) return [first, ...rest];
  throw new CallerError("no-crash", "No crash was found in the text.", "Pass the whole report, with its stack trace.");
}
