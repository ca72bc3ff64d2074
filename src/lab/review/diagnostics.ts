import type { Concern } from "../../contract/validation.js";
import { lastLines } from "../harness.js";

const ERROR = /\berror\b:|\bError:|^ERROR:|undefined reference|multiple definition|not found|No such file|\*\*\* /;
const WARNING = /^(?:(\S+?):(?:(\d+):(?:\d+:)?)? warning: (.*)|WARNING: (modpost: .*))$/gm;

export function firstError(output: string): string {
  const line = output.split("\n").find((text) => ERROR.test(text)) ?? lastLines(output, 1);
  return line.trim().slice(0, 300).replace(/\.$/, "") || "it printed nothing";
}

/** The part of a failed build's output that says why, without kbuild's list of steps. */
export function errorExcerpt(output: string): string {
  const lines = output.split("\n").filter((line) => !/^ {2}[A-Z]{2,}\b|^make.*(Entering|Leaving) directory/.test(line));
  const first = lines.findIndex((line) => ERROR.test(line));
  return lastLines((first < 0 ? lines : lines.slice(Math.max(0, first - 3), first + 57)).join("\n"), 60);
}

/** Warnings by file and text. Lines are left out of the key, since a patch moves them. */
function warningsIn(output: string): Map<string, Concern[]> {
  const distinct = new Map([...output.matchAll(WARNING)].map((match) => [match[0], match]));
  const warnings = new Map<string, Concern[]>();
  for (const [, path, line, text, fromModpost] of distinct.values()) {
    const message = text ?? fromModpost ?? "";
    // Make complains of clocks and job servers, which are not the patch's doing.
    if (path?.startsWith("make")) continue;
    const key = `${path ?? ""}\0${message.replace(/0x[0-9a-f]+/g, "")}`;
    const warning: Concern = { kind: "new-warning", message, ...(path && { path }), ...(line && { line: +line }) };
    warnings.set(key, [...(warnings.get(key) ?? []), warning]);
  }
  return warnings;
}

/** Counts the unpatched build's warnings. An incremental build prints only some, so the rest come from `known`. */
export function knownWarnings(
  known: Record<string, number>,
  rebuilt: string[],
  output: string,
): Record<string, number> {
  const paths = new Set(rebuilt);
  const kept = Object.entries(known).filter(([key]) => !paths.has(key.split("\0")[0] ?? ""));
  return Object.fromEntries([...kept, ...[...warningsIn(output)].map(([key, found]) => [key, found.length])]);
}

export function newWarnings(known: Record<string, number>, output: string): Concern[] {
  return [...warningsIn(output)].flatMap(([key, found]) => found.slice(known[key] ?? 0)).slice(0, 20);
}
