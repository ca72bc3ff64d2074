import { blameLines, versionAtTip } from "../../evidence/history/blame-lines.js";
import { touches as overlaps } from "../../evidence/history/range-history.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import type { Outlines } from "../outlines.js";
import { DEEP, freshness, type Past } from "../past.js";
import { isImport } from "../routine-changes.js";
import type { SuspectTable } from "../suspect-table.js";
import type { Seed } from "./stacks.js";
import { weighFiles } from "./traits.js";

const DEEP_FILES = 6;
/** How many of the newest commits are suspects whatever they touch; more if a good revision bounds the search. */
const LATEST = { open: 20, bounded: 100 };
const MOST_LATEST_FILES = 40;
const TIED_SEEDS = 8;
const DATED_SEEDS = 8;
const LATELY_DAYS = 365;
const MENDS = /\b(?:fix|avoid|prevent|don.t|do not|revert)/i;

/** A recency score that falls with the logarithm of the age, from 1 today to 0 after eight years. */
const youth = (days: number): number => 1 - Math.log1p(days) / 8;

/** Adds the functions that the newest commits changed, since a fault need not be near any stack. */
export function addLatestChanges(outlines: Outlines, past: Past, candidates: SuspectTable): void {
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

/** Notes how recently the lines at each frame were written. */
export function noteFrameAges(outlines: Outlines, past: Past, seeds: Seed[], candidates: SuspectTable): void {
  const weighty = seeds.slice(0, DATED_SEEDS);
  for (const { routine, frames } of weighty) {
    const file = outlines.code.file(routine.path);
    const lines = frames.flatMap(({ line }) => (line ? [line - 1, line, line + 1] : []));
    if (!file || lines.length === 0) continue;
    for (const commit of blameLines(past.history, versionAtTip(past.history, file), [...new Set(lines)])) {
      if (commit === undefined || !past.mayBeGuilty(commit) || isImport(past.history, commit)) continue;
      candidates.of(routine).note("lineAge", youth(past.daysAgo(commit)));
    }
  }
}

/** Notes how recently and how often each candidate and its file were changed. */
export function noteChanges(past: Past, seeds: Seed[], candidates: SuspectTable): void {
  const { history } = past;
  const { reader } = history;
  for (const path of [...weighFiles(seeds).keys()].slice(0, DEEP_FILES)) past.file(path, DEEP);
  const counts = (commit: number): boolean => past.mayBeGuilty(commit) && !isImport(history, commit);
  const focus = (commit: number): number => 1 / Math.sqrt(Math.max(1, reader.changeCount(commit) / 3));
  const heatOf = (commits: number[], half: number): number =>
    commits.reduce((sum, commit) => sum + focus(commit) * freshness(past.daysAgo(commit), half) ** 2, 0);

  const own = new Map(seeds.slice(0, TIED_SEEDS).map(({ routine, weight }) => [routine, weight]));
  const seedCommits = new Map<number, number>();
  for (const [routine, weight] of own) {
    for (const { change } of past.touches(routine))
      seedCommits.set(change.commit, (seedCommits.get(change.commit) ?? 0) + weight);
  }

  const files = new Map<string, { heat: number; yearly: number; days: number; steps: number }>();
  const heats: number[] = [];
  for (const [routine, featureSet] of candidates) {
    let file = files.get(routine.path);
    if (!file) {
      const commits = past.file(routine.path).commits.filter(counts).slice(0, 25);
      const most = (value: (commit: number) => number): number =>
        Math.max(0, ...commits.map((commit) => focus(commit) * value(commit)));
      file = {
        heat: Math.log1p(heatOf(commits, 60)),
        yearly: Math.log1p(heatOf(commits, 700)) / 2,
        days: most((commit) => freshness(past.daysAgo(commit), 20)),
        steps: most((commit) => freshness(past.stepsAgo(commit), 5)),
      };
      files.set(routine.path, file);
    }
    featureSet.note("fileHeat", file.heat);
    featureSet.note("fileChanges", file.yearly);
    featureSet.note("fileFresh", file.days);
    featureSet.note("fileLatest", file.steps);

    const touches = past.touches(routine).filter(({ change }) => counts(change.commit));
    const commits = touches.map(({ change }) => change.commit);
    const heat = heatOf(commits, 60);
    heats.push(heat);
    featureSet.note("heat", Math.log1p(heat));
    featureSet.note("changes", Math.log1p(heatOf(commits, 1500)) / 2);
    const [newest] = commits;
    if (newest !== undefined) {
      const days = past.daysAgo(newest);
      featureSet.note("fresh", freshness(days, 20));
      featureSet.note("age", youth(days));
      featureSet.note("latest", freshness(past.stepsAgo(newest), 10));
      featureSet.explain(
        ["age", "fresh", "latest", "heat", "newLines", "shareOfHeat"],
        Number(days <= LATELY_DAYS),
        `changed ${past.when(newest)}, by ${reader.commit(newest).sha.slice(0, 12)}`,
      );
    }
    for (const { change, range } of touches.slice(0, 5)) {
      const edits = change.edits?.filter((edit) => overlaps(edit, range)) ?? [];
      const size = edits.reduce((sum, { newCount }) => sum + Math.min(newCount, range.last - range.first), 0);
      featureSet.note("newLines", (Math.log1p(size) * freshness(past.daysAgo(change.commit), 90)) / 2);
    }
    const birth = touches.find(({ added }) => added);
    if (birth) featureSet.note("young", freshness(past.daysAgo(birth.change.commit), 120));
    const mends = commits.slice(0, 8).filter((commit) => MENDS.test(past.subjectOf(commit)));
    featureSet.note("mended", Math.log1p(heatOf(mends, 700)));

    const together = commits.map((commit) => ({
      commit,
      tie: (seedCommits.get(commit) ?? 0) - (own.get(routine) ?? 0),
    }));
    const tied = (half: number): number =>
      together.reduce((sum, { commit, tie }) => sum + Math.max(0, tie) * heatOf([commit], half), 0);
    featureSet.note("changesWithSeeds", Math.log1p(tied(3000) / Math.sqrt(1 + commits.length)));
    featureSet.note("changedWithSeeds", Math.log1p(tied(90)));
  }

  const total = heats.reduce((sum, heat) => sum + heat, 0.5);
  for (const [index, featureSet] of [...candidates.values()].entries()) {
    featureSet.note("shareOfHeat", 2 * Math.sqrt((heats[index] ?? 0) / total));
  }
}
