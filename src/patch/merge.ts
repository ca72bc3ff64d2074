import { diffArrays } from "diff";
import { gitOnFiles, withFiles } from "./scratch-files.js";

/** The conflict marker size, chosen to be longer than any run of marker characters in a real file. */
const MARKER = 61;
const CONFLICT = new RegExp(
  `^<{${MARKER}}.*?\\n(.*?)^\\|{${MARKER}}.*?\\n(.*?)^={${MARKER}}\\r?\\n(.*?)^>{${MARKER}}.*?\\n`,
  "gms",
);

interface Replacement {
  start: number;
  end: number;
  lines: string[];
}

const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

function replacementsOf(base: string[], changed: string[]): Replacement[] {
  const found: Replacement[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(base, changed)) {
    if (added || removed) {
      const last = found.at(-1);
      const current = last?.end === at ? last : { start: at, end: at, lines: [] };
      if (current !== last) found.push(current);
      if (added) current.lines.push(...value);
      else current.end += value.length;
    }
    if (!added) at += value.length;
  }
  return found;
}

/** Resolves a conflict that git reports for merely adjacent changes. Undefined if both change the same line or gap. */
function combineNeighbours(ours: string, base: string, theirs: string): string | undefined {
  const lines = linesOf(base);
  const all = [ours, theirs].flatMap((side) => replacementsOf(lines, linesOf(side)));
  let earliest = { start: Number.POSITIVE_INFINITY, end: Number.POSITIVE_INFINITY };
  for (const replacement of all.sort((a, b) => b.start - a.start || b.end - a.end)) {
    const { start, end } = replacement;
    if (end > earliest.start || (start === earliest.start && end === earliest.end)) return undefined;
    lines.splice(start, end - start, ...replacement.lines);
    earliest = replacement;
  }
  return lines.join("");
}

/** `ours` with the change from `base` to `theirs`; undefined if both changed the same lines. */
export async function mergeThreeWays(ours: string, base: string, theirs: string): Promise<string | undefined> {
  if (ours === base) return theirs;
  const files = Object.entries({ ours, base, theirs }).map(([path, bytes]) => ({ path, bytes }));
  const args = ["merge-file", "--stdout", "--diff3", `--marker-size=${MARKER}`, "ours", "base", "theirs"];
  const merged = await withFiles(files, (folder) => gitOnFiles(folder, args));
  let resolvable = true;
  const resolved = merged.replace(CONFLICT, (whole, mine: string, common: string, other: string) => {
    const combined = combineNeighbours(mine, common, other);
    resolvable &&= combined !== undefined;
    return combined ?? whole;
  });
  return resolvable ? resolved : undefined;
}
