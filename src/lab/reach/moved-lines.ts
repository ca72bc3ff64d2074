import type { FileDiff } from "../../parse/diff/parse-diff.js";

/** A line's number after a patch. A line that the patch changed maps to its replacement. */
export function lineAfter(line: number, file: FileDiff | undefined): { line: number; isChanged: boolean } {
  const lines = file?.hunks.flatMap((hunk) => hunk.lines) ?? [];
  const added = lines.filter(({ kind, oldLine }) => kind === "added" && oldLine <= line).length;
  const removed = lines.filter(({ kind }) => kind === "removed").map(({ oldLine }) => oldLine);
  return { line: line + added - removed.filter((old) => old < line).length, isChanged: removed.includes(line) };
}
