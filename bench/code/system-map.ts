import { readFileSync } from "node:fs";

/** The distinct text symbols of a System.map. */
export function textSymbols(systemMap: string): string[] {
  const rows = readFileSync(systemMap, "utf8").matchAll(/^\w+ [tTW] (\S+)$/gm);
  return [...new Set(Array.from(rows, ([, name = ""]) => name))];
}
