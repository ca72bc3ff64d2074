import type { Candidates } from "../candidates.js";
import { FOCUSED_FILES, type LikeCrash, quotersOf } from "../like-crashes.js";
import type { Outlines } from "../outlines.js";
import { DEEP, freshness, type Past } from "../past.js";
import { isImport } from "../routine-changes.js";
import type { Seed } from "./stacks.js";
import { weighFiles } from "./traits.js";

const DEEP_FILES = 6;
/** The newest commits are suspects wherever they are; more of them when a good revision bounds the search. */
const LATEST = { open: 20, bounded: 100 };
const MOST_LATEST_FILES = 40;

/** Adds the functions that the newest commits changed, since a fault need not be near any stack. */
export function addLatestChanges(outlines: Outlines, past: Past, candidates: Candidates): void {
  const { reader } = past.history;
  const latest = past
    .latest(past.hasGood ? LATEST.bounded : LATEST.open)
    .filter((id) => reader.changeCount(id) <= FOCUSED_FILES);
  const paths = latest
    .flatMap((id) => reader.changesOf(id).map(({ path }) => path))
    .filter((path) => /\.[ch]$/.test(path));
  for (const path of [...new Set(paths)].slice(0, MOST_LATEST_FILES)) {
    for (const routine of outlines.routinesIn(path)) {
      if (past.touches(routine).some(({ change }) => latest.includes(change.commit))) candidates.of(routine);
    }
  }
}

/** Adds the functions that were changed to mend crashes like this one. */
export function notePastFixes(outlines: Outlines, past: Past, alike: LikeCrash[], candidates: Candidates): void {
  const { reader } = past.history;
  for (const { id, likeness } of alike.slice(0, 6)) {
    if (reader.changeCount(id) > FOCUSED_FILES) continue;
    for (const { path, functions } of reader.changesOf(id)) {
      for (const routine of functions.flatMap((name) => outlines.routine(path, name) ?? [])) {
        candidates.of(routine).note("mendedLikeCrash", likeness);
        const text = `was changed by ${reader.commit(id).sha.slice(0, 12)}, which quotes a like trace`;
        candidates.of(routine).explain("past fix", 0.6 * likeness, text);
      }
    }
  }
}

/** Notes how lately and how often each candidate and its file were changed. */
export function noteChanges(past: Past, seeds: Seed[], candidates: Candidates): void {
  const { history } = past;
  const { reader } = history;
  for (const path of [...weighFiles(seeds).keys()].slice(0, DEEP_FILES)) past.file(path, DEEP);
  const counts = (commit: number): boolean => past.mayBeGuilty(commit) && !isImport(history, commit);
  const focus = (commit: number): number => 1 / Math.sqrt(Math.max(1, reader.changeCount(commit) / 3));
  const heatOf = (commits: number[], half: number): number =>
    commits.reduce((sum, commit) => sum + focus(commit) * freshness(past.daysAgo(commit), half) ** 2, 0);

  const files = new Map<string, { heat: number; days: number; steps: number }>();
  const heats: number[] = [];
  for (const [routine, evidence] of candidates) {
    let file = files.get(routine.path);
    if (!file) {
      const commits = past.file(routine.path).commits.filter(counts).slice(0, 25);
      const most = (value: (commit: number) => number): number =>
        Math.max(0, ...commits.map((commit) => focus(commit) * value(commit)));
      file = {
        heat: Math.log1p(heatOf(commits, 60)),
        days: most((commit) => freshness(past.daysAgo(commit), 20)),
        steps: most((commit) => freshness(past.stepsAgo(commit), 5)),
      };
      files.set(routine.path, file);
    }
    evidence.note("fileHeat", file.heat);
    evidence.note("fileFresh", file.days);
    evidence.note("fileLatest", file.steps);

    const touches = past.touches(routine).filter(({ change }) => counts(change.commit));
    const commits = touches.map(({ change }) => change.commit);
    const heat = heatOf(commits, 60);
    heats.push(heat);
    evidence.note("heat", Math.log1p(heat));
    evidence.note("changes", Math.log1p(heatOf(commits, 1500)) / 2);
    const [newest] = commits;
    if (newest !== undefined) {
      const days = past.daysAgo(newest);
      evidence.note("fresh", freshness(days, 20));
      evidence.note("latest", freshness(past.stepsAgo(newest), 10));
      evidence.explain(
        "change",
        0.55 * freshness(days, 120),
        `changed ${past.when(newest)}, by ${reader.commit(newest).sha.slice(0, 12)}`,
      );
    }
    const birth = touches.find(({ added }) => added);
    if (birth) evidence.note("young", freshness(past.daysAgo(birth.change.commit), 120));
    // Frames that every report has are on every stack, and at fault in few.
    if (evidence.features.onStack)
      evidence.note("oftenQuoted", Math.log1p(quotersOf(reader, history.ancestors, routine.name).length) / 3);
  }

  const total = heats.reduce((sum, heat) => sum + heat, 0.5);
  for (const [index, evidence] of [...candidates.values()].entries()) {
    evidence.note("shareOfHeat", 2 * Math.sqrt((heats[index] ?? 0) / total));
  }
}
