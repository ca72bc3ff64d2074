import type { Candidates } from "../candidates.js";
import { FOCUSED_FILES, type LikeCrash, quotersOf } from "../like-crashes.js";
import { type Outlines, remembered } from "../outlines.js";
import type { Past } from "../past.js";
import type { Seed } from "./stacks.js";

const READ_QUOTERS = 30;

/** Adds the functions that were changed to mend crashes like this one. */
export function notePastFixes(outlines: Outlines, past: Past, alike: LikeCrash[], candidates: Candidates): void {
  const { reader } = past.history;
  const files = new Map<string, number>();
  for (const { id, likeness } of alike.slice(0, 6)) {
    if (reader.changeCount(id) > FOCUSED_FILES) continue;
    for (const { path, functions } of reader.changesOf(id)) {
      files.set(path, Math.max(likeness, files.get(path) ?? 0));
      for (const routine of functions.flatMap((name) => outlines.routine(path, name) ?? [])) {
        candidates.of(routine).note("mendedLikeCrash", likeness);
        const text = `was changed by ${reader.commit(id).sha.slice(0, 12)}, which quotes a like trace`;
        candidates.of(routine).explain("past fix", 0.6 * likeness, text);
      }
    }
  }
  for (const [{ path }, evidence] of candidates) evidence.note("fileMendedLikeCrash", files.get(path) ?? 0);
}

/** Notes how often a frame was in the traces of earlier fixes, and how often its file was then the one to be changed. */
export function notePastGuilt(past: Past, seeds: Seed[], candidates: Candidates): void {
  const { reader, ancestors, newerFirst } = past.history;
  const changed = new Map<number, string[]>();
  const pathsOf = (id: number): string[] =>
    remembered(changed, id, () => reader.changesOf(id, FOCUSED_FILES).map(({ path }) => path));
  const innocence = new Map<string, number>();
  for (const { routine } of seeds) {
    const quoters = quotersOf(reader, ancestors, routine.name);
    const read = quoters.sort(newerFirst).slice(0, READ_QUOTERS);
    const guilty = read.filter((id) => pathsOf(id).includes(routine.path)).length;
    const innocent = Math.log1p((read.length - guilty) / (1 + guilty)) / 2;
    const evidence = candidates.of(routine);
    evidence.note("oftenQuoted", Math.log1p(quoters.length) / 3);
    evidence.note("quotedInnocent", innocent);
    evidence.note("quotedGuilty", guilty / (1 + read.length));
    innocence.set(routine.path, Math.min(innocent, innocence.get(routine.path) ?? innocent));
  }
  for (const [{ path }, evidence] of candidates) evidence.note("fileInnocent", innocence.get(path) ?? 0);
}
