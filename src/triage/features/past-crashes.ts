import { FOCUSED_FILES, type LikeCrash, quotersOf } from "../like-crashes.js";
import { type Outlines, type Routine, remembered } from "../outlines.js";
import type { Past } from "../past.js";
import type { SuspectTable } from "../suspect-table.js";
import type { Seed } from "./stacks.js";

const READ_QUOTERS = 30;

/** Adds the functions that were changed to fix similar crashes. */
export function notePastFixes(outlines: Outlines, past: Past, alike: LikeCrash[], candidates: SuspectTable): void {
  const { reader } = past.history;
  const files = new Map<string, number>();
  for (const { id, likeness } of alike.slice(0, 6)) {
    if (reader.changeCount(id) > FOCUSED_FILES) continue;
    for (const { path, functions } of reader.changesOf(id)) {
      files.set(path, Math.max(likeness, files.get(path) ?? 0));
      for (const routine of functions.flatMap((name) => outlines.routine(path, name) ?? [])) {
        candidates.of(routine).note("mendedLikeCrash", likeness);
        const text = `was changed by ${reader.commit(id).sha.slice(0, 12)}, which quotes a like trace`;
        candidates.of(routine).explain(["mendedLikeCrash"], likeness, text);
      }
    }
  }
  for (const [{ path }, featureSet] of candidates) featureSet.note("fileMendedLikeCrash", files.get(path) ?? 0);
}

export interface CrashRecord {
  /** How many earlier commits quote the function in a trace. */
  quoted: number;
  /** The share of them that changed its file. */
  guilt: number;
  /** A score from 0 that grows with the number of them that changed only other files. */
  innocence: number;
}

/** Reads what became of the earlier crashes that had a function on their stack. */
export function createRecords(past: Past | undefined): (routine: Routine) => CrashRecord {
  if (!past) return () => ({ quoted: 0, guilt: 0, innocence: 0 });
  const { reader, ancestors, newerFirst } = past.history;
  const changed = new Map<number, string[]>();
  const pathsOf = (id: number): string[] =>
    remembered(changed, id, () => reader.changesOf(id, FOCUSED_FILES).map(({ path }) => path));
  const records = new Map<Routine, CrashRecord>();
  return (routine) =>
    remembered(records, routine, () => {
      const quoters = quotersOf(reader, ancestors, routine.name);
      const read = quoters.sort(newerFirst).slice(0, READ_QUOTERS);
      const guilty = read.filter((id) => pathsOf(id).includes(routine.path)).length;
      const innocence = Math.log1p((read.length - guilty) / (1 + guilty)) / 2;
      return { quoted: quoters.length, guilt: guilty / (1 + read.length), innocence };
    });
}

export function noteRecords(
  recordOf: (routine: Routine) => CrashRecord,
  seeds: Seed[],
  candidates: SuspectTable,
): void {
  const files = new Map<string, number>();
  for (const { routine } of seeds) {
    const { quoted, guilt, innocence } = recordOf(routine);
    const featureSet = candidates.of(routine);
    featureSet.note("oftenQuoted", Math.log1p(quoted) / 3);
    featureSet.note("quotedInnocent", innocence);
    featureSet.note("quotedGuilty", guilt);
    files.set(routine.path, Math.min(innocence, files.get(routine.path) ?? innocence));
  }
  for (const [{ path }, featureSet] of candidates) featureSet.note("fileInnocent", files.get(path) ?? 0);
}
