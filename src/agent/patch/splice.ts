/** An edit that cannot be used. Its message goes back to the model. */
export class Unusable extends Error {}

/** Lines `start` up to but not including `end`, from 0, give way to `lines`. */
export interface Splice {
  start: number;
  end: number;
  lines: string[];
}

export function spliced(before: string, splices: Splice[]): string {
  const lines = before.split("\n");
  const carriageReturn = lines[0]?.endsWith("\r") ? "\r" : "";
  const ordered = splices.toSorted((a, b) => a.start - b.start || a.end - b.end);
  for (const [index, { start, end, lines: added }] of [...ordered.entries()].reverse()) {
    if (start < (ordered[index - 1]?.end ?? 0)) throw new Unusable("two edits change the same lines. Merge them");
    lines.splice(start, end - start, ...added.map((line) => line + carriageReturn));
  }
  return lines.join("\n");
}
