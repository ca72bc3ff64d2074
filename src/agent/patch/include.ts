import { type Splice, Unusable } from "./splice.js";

/** After the last include of the first block that no condition of its own guards. */
export function includeSplice(source: string, file: string[]): Splice {
  const [, header] = /^\s*(?:#\s*include\s*)?(<[\w./+-]+>|"[\w./+-]+")\s*$/.exec(source) ?? [];
  if (!header) throw new Unusable('its source must be one header, as <x.h> or "x.h"');
  const isInclude = (line: string): boolean => /^\s*#\s*include\b/.test(line);
  const includes: { index: number; depth: number; line: string }[] = [];
  let depth = 0;
  for (const [index, line] of file.entries()) {
    if (includes.length > 0 && line.startsWith("{")) break;
    if (/^\s*#\s*if/.test(line)) depth++;
    if (/^\s*#\s*endif/.test(line)) depth--;
    if (isInclude(line)) includes.push({ index, depth, line });
  }
  const outermost = includes.filter((found) => found.depth === Math.min(...includes.map((other) => other.depth)));
  if (outermost.some(({ line }) => line.includes(header))) return { start: 0, end: 0, lines: [] };
  const alike = outermost.filter(({ line }) => line.includes(header.replace(/^(<[^/]*\/|.).*/, "$1")));
  const last = (alike.at(-1) ?? outermost.at(-1))?.index;
  const opening = /^(\s*(\/\*[\s\S]*?\*\/|\/\/.*|#ifndef .*\n#define .*).*\n)*/.exec(file.join("\n"))?.[0] ?? "";
  const start = last === undefined ? opening.split("\n").length - 1 : last + 1;
  return { start, end: start, lines: [`#include ${header}`] };
}
