import type { Crash } from "../../contract/crash.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { logarithmic } from "../../evidence/ranker.js";
import { CALL_EFFECTS } from "../../parse/source/call-effects.js";
import { FOCUSED_FILES } from "../like-crashes.js";
import { remembered } from "../outlines.js";
import type { Suspects } from "../rank-suspects.js";
import type { FeatureSet, SuspectTable } from "../suspect-table.js";
import { changesCode, codeOf, countCalls } from "./edits.js";
import { namedIn } from "./mentions.js";
import type { Family, FixFeature } from "./names.js";
import { familyOf } from "./traits.js";

const SEARCHED_FILES = 12;
const LIKELIEST_MEMBERS = 10;
/** A commit that changes more lines than this is not the fix of one crash, and its diff is not read. */
const MOST_READ_LINES = 400;

const count = (code: string, pattern: RegExp): number => code.match(pattern)?.length ?? 0;
/** Whether a line is long enough to be distinctive. A brace or a bare `return` is in every version of a file. */
const isTelling = (line: string): boolean => line.trim().length > 10;
const frees = (code: string): number => countCalls(code, CALL_EFFECTS.frees);

/** For each family of crash, whether an edit looks like its usual fix. */
const REMEDIES: Record<Family, (added: string, removed: string) => boolean> = {
  pointer: (added, removed) => count(added, /\bif \(/g) > count(removed, /\bif \(/g) || /\bNULL\b|\(!\w/.test(added),
  leak: (added, removed) => frees(added) > frees(removed) || /\bgoto\b/.test(added),
  lifetime: (added, removed) => frees(`${added} ${removed}`) > 0 || /= NULL|_get\(|ref\w*\(|_del\w*\(/.test(added),
  locking: (added, removed) => /lock|mutex|GFP_|irq|preempt|_work\b|resched/.test(`${added} ${removed}`),
  unset: (added) => /memset|[zc]alloc|= *(?:0|NULL|false|\{)|init/.test(added),
  value: (added) => /\s[<>]=?\s|sizeof|\bmin\w*\(|\(u\w+\)|\dU/i.test(added),
  check: (added, removed) => /assert|BUG|WARN/i.test(removed) || count(added, /\bif \(/g) > count(removed, /\bif \(/g),
};

/** Adds the later commits that change the likeliest files, and notes how suspect the functions that they change are. */
export function addLaterChanges(
  reader: HistoryReader,
  isLater: (id: number) => boolean,
  { files, outlines }: Suspects,
  candidates: SuspectTable<number, FixFeature>,
): void {
  for (const file of files.slice(0, SEARCHED_FILES)) {
    const byName = new Map(file.functions.map((suspect) => [suspect.routine.name, suspect]));
    for (const { commit, functions } of reader.changesTo(file.path)) {
      if (!isLater(commit) || reader.graph.parents(commit).length !== 1) continue;
      const featureSet = candidates.of(commit);
      featureSet.note("changesFile", Math.sqrt(file.share));
      featureSet.note("changesFileScale", logarithmic(file.share));
      const absent = functions.filter((name) => name && !outlines.routine(file.path, name));
      featureSet.note("changesNewFunctions", absent.length / functions.length);
      const changed = functions.flatMap((name) => byName.get(name) ?? []);
      if (changed.length === 0)
        featureSet.explain(["changesFile", "changesFileScale"], file.share, `changes ${file.path}`);
      for (const { routine, share, features } of changed) {
        featureSet.note("changesSuspect", Math.sqrt(share));
        featureSet.note("changesSuspectScale", logarithmic(share));
        featureSet.note("changesFrame", Math.sqrt(features.seedWeight ?? 0));
        featureSet.explain(["changesSuspect", "changesSuspectScale", "changesFrame"], share, `changes ${routine.name}`);
      }
    }
  }
}

/** Makes the function that notes how large a later commit is, and what its lines have to do with the crash. */
export function createDiffReader(
  reader: HistoryReader,
  crash: Crash,
  { survey, outlines, files }: Suspects,
): (id: number, featureSet: FeatureSet<FixFeature>) => void {
  const family = familyOf(crash);
  const named = [...namedIn(crash)].filter((name) => name.includes("_"));
  const suspectFiles = new Set(files.slice(0, SEARCHED_FILES).map(({ path }) => path));
  const trimmed = new Map<string, Set<string>>();
  const linesHere = (path: string): Set<string> =>
    remembered(trimmed, path, () => new Set(outlines.linesIn(path).map((line) => line.trim())));

  return (id, featureSet) => {
    const changes = reader.changesOf(id, FOCUSED_FILES).filter(({ path }) => /\.(?:[chS]|cc|cpp|rs)$/.test(path));
    const ranges = changes.flatMap(({ edits }) => edits ?? []);
    const more = ranges.reduce((sum, { newCount }) => sum + newCount, 0);
    const size = ranges.reduce((sum, { oldCount }) => sum + oldCount, more);
    featureSet.note(
      "files",
      Math.log(reader.changeCount(id) > FOCUSED_FILES ? reader.changeCount(id) : changes.length || 1) / 2,
    );
    featureSet.note("hunks", Math.log1p(ranges.length) / 3);
    featureSet.note("size", Math.log1p(size) / 4);
    featureSet.note("mostlyAdds", more / (size + 1));
    if (size > MOST_READ_LINES) return;

    const edits = changes.flatMap((change) =>
      reader.editsWithText(change).map((edit) => ({ ...edit, path: change.oldPath })),
    );
    const areHere = edits
      .filter(({ path }) => suspectFiles.has(path))
      .flatMap(({ path, removed }) => removed.filter(isTelling).map((line) => linesHere(path).has(line.trim())));
    featureSet.note("removesLinesHere", areHere.filter(Boolean).length / areHere.length);
    // A commit that quotes this very crash is not penalised, however much the code has changed since the revision.
    if (!featureSet.features.quotesSame)
      featureSet.note("removesOtherLines", areHere.filter((isHere) => !isHere).length / areHere.length);
    featureSet.explain(
      ["removesLinesHere"],
      Number(!areHere.includes(false)),
      "the lines that it replaces are in this revision",
    );
    featureSet.note("editsOnlyText", !changesCode(edits));
    const added = codeOf(edits.flatMap((edit) => edit.added));
    const removed = codeOf(edits.flatMap((edit) => edit.removed));
    const words = new Set(`${added} ${removed}`.match(/\w+/g));
    featureSet.note("editSuitsKind", family !== undefined && REMEDIES[family](added, removed));
    featureSet.note(
      "editsNamed",
      named.some((name) => words.has(name)),
    );
    for (const { name, weight, user } of survey.members.slice(0, LIKELIEST_MEMBERS)) {
      if (!words.has(name.slice(1))) continue;
      featureSet.note("editsObject", Math.sqrt(weight));
      featureSet.explain(["editsObject"], weight, `edits a use of ${name}, which ${user.name} uses`);
    }
    for (const { weight, frames } of survey.seeds) {
      for (const name of frames.flatMap(({ frame, inner }) => [frame.function, inner?.function ?? ""])) {
        if (!words.has(name)) continue;
        featureSet.note("editsFrameCall", Math.sqrt(weight));
        featureSet.explain(["editsFrameCall"], weight, `edits a line that names ${name}`);
      }
    }
  };
}
