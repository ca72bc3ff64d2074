import type { EditText } from "../../data/index/history/reader.js";
import { blameLines, versionAtTip } from "../history/blame-lines.js";
import { touches } from "../history/range-history.js";
import type { Features, Ranked } from "../ranker.js";
import { Candidates, counted, type Evidence } from "./candidates.js";
import { FOCUSED_FILES } from "./like-crashes.js";
import { lengthOf, type Outlines, remembered } from "./outlines.js";
import { DEEP, freshness, type Past } from "./past.js";
import { isImport, type Touch } from "./routine-changes.js";
import type { FunctionSuspect, Survey } from "./suspect-functions.js";

export interface CommitSuspect {
  id: number;
  evidence: Evidence;
  features: Features;
  /** It changed only comments or spacing, or it brought the whole tree: it goes last, whatever its score. */
  unlikely: boolean;
}

type Functions = Ranked<FunctionSuspect>[];

const BLAMED_FUNCTIONS = 12;
const MOST_COMMITS = 120;
const LATEST = 20;
const CLEANUP =
  /\b(?:clean ?-?ups?|typos?|spelling|whitespace|style|renam\w+|comments?|checkpatch|sparse|warnings?|unused|cosmetic|constify|treewide|trivial)\b/i;
const FEATURE = /\b(?:add|adds|support|implement|introduce|new|allow|enable)\b/i;
const REWORK = /\b(?:convert|rework|refactor|rewrite|replace|use|switch|move|split|simplify|optimi[sz]e)\b/i;

/** What the compiler sees of some lines, near enough. */
function codeOf(lines: string[]): string {
  const kept = lines.filter((line) => !/^\s*\*(?:\s|\/|$)/.test(line)).map((line) => line.slice(0, 2000));
  return kept.map((line) => line.replace(/\/\*.*?(?:\*\/|$)|\/\/.*/g, "").replace(/\s+/g, "")).join("");
}
const changesCode = (edits: EditText[]): boolean =>
  codeOf(edits.flatMap(({ removed }) => removed)) !== codeOf(edits.flatMap(({ added }) => added));

/** Notes who wrote the lines that the likeliest functions have now, and above all those near a frame. */
function noteBlame(
  outlines: Outlines,
  past: Past,
  survey: Survey,
  functions: Functions,
  candidates: Candidates<number>,
): void {
  const blamed = functions.slice(0, BLAMED_FUNCTIONS);
  for (const path of new Set(blamed.map(({ routine }) => routine.path))) {
    const file = outlines.code.file(path);
    if (!file) continue;
    const owned = blamed
      .filter(({ routine }) => routine.path === path)
      .flatMap((suspect) =>
        Array.from({ length: lengthOf(suspect.routine) }, (_, at) => ({
          suspect,
          line: suspect.routine.startLine + at,
        })),
      );
    const lines = owned.map(({ line }) => line);
    const origins = blameLines(past.history, versionAtTip(past.history, file), lines, { pastCleanups: true });
    for (const [slot, { suspect, line }] of owned.entries()) {
      const commit = origins[slot];
      if (commit === undefined || !past.mayBeGuilty(commit)) continue;
      const { routine, share } = suspect;
      const evidence = candidates.of(commit);
      evidence.add("lines", share / lengthOf(routine));
      for (const { line: at, exact, index, stack } of survey.seeds.find((seed) => seed.routine === routine)?.frames ??
        []) {
        if (at === undefined) continue;
        const distance = Math.abs(at - line);
        const near = Math.sqrt(share) * freshness(distance, 3);
        evidence.note(exact ? "nearFrame" : "nearGuessedFrame", near);
        if (distance === 0) evidence.add("wroteFrameLine", Math.sqrt(share));
        if (!exact || distance > 10) continue;
        const place = index === 0 && stack.role === "access" ? "the fault" : `the frame in ${routine.name}`;
        const text =
          distance === 0 ? `wrote the line of ${place}` : `wrote a line ${counted(distance, "line")} from ${place}`;
        evidence.explain("line", near, `${text} (${path}:${line})`);
      }
    }
  }
}

function noteTouches(
  past: Past,
  functions: Functions,
  candidates: Candidates<number>,
): Map<number, { touch: Touch; suspect: Functions[number] }[]> {
  const touched = new Map<number, { touch: Touch; suspect: Functions[number] }[]>();
  for (const { routine } of functions.slice(0, BLAMED_FUNCTIONS)) past.file(routine.path, DEEP);
  for (const suspect of functions) {
    const { routine, share } = suspect;
    for (const [later, touch] of past.touches(routine).entries()) {
      const { commit } = touch.change;
      if (!past.mayBeGuilty(commit)) continue;
      const evidence = candidates.of(commit);
      evidence.add("touched", share);
      evidence.add("touchedLast", share / (1 + later));
      evidence.add("created", touch.added ? share : 0);
      remembered(touched, commit, () => []).push({ touch, suspect });
    }
  }
  return touched;
}

function noteCommit(
  past: Past,
  id: number,
  evidence: Evidence,
  touched: { touch: Touch; suspect: Functions[number] }[],
): boolean {
  const { reader } = past.history;
  const { subject, unread } = reader.commit(id);
  const files = reader.changeCount(id);
  const { touched: share = 0, touchedLast = 0, lines = 0, created = 0 } = evidence.features;
  Object.assign(evidence.features, {
    touchedLast: Math.sqrt(touchedLast),
    lines: Math.sqrt(lines),
    created: Math.sqrt(created),
  });
  evidence.note("touchedScale", 1 + Math.log10(share + lines + 1e-4) / 4);
  evidence.note("fresh", freshness(past.daysAgo(id), 30));
  evidence.note("young", 1 - Math.log1p(past.daysAgo(id)) / 9);
  evidence.note("files", Math.log(Math.max(1, files)) / 4);
  evidence.note("cleanup", CLEANUP.test(subject));
  evidence.note("feature", FEATURE.test(subject));
  evidence.note("rework", REWORK.test(subject));
  evidence.note("fix", /\bfix/i.test(subject));
  if (isImport(past.history, id)) {
    evidence.explain("import", 1, "is where this history starts: the fault may be older");
    return true;
  }

  const texts = new Map<number, EditText[]>();
  const editsOf = ({ change, range }: Touch): EditText[] =>
    remembered(texts, change.id, () => reader.editsWithText(change)).filter((edit) => touches(edit, range));
  const real = touched.slice(0, 5).filter(({ touch }) => changesCode(editsOf(touch)));
  const [first] = real;
  if (first) {
    const names = [...new Set(real.map(({ suspect }) => suspect.routine.name))].slice(0, 3);
    const size = editsOf(first.touch).reduce((sum, { oldCount, newCount }) => sum + oldCount + newCount, 0);
    evidence.note("editSize", Math.log1p(size) / 4);
    evidence.explain("touch", 1, `${real.every(({ touch }) => touch.added) ? "added" : "changed"} ${names.join(", ")}`);
    const [why] = first.suspect.evidence.reasons().filter((reason) => !reason.startsWith("changed"));
    if (why) evidence.explain("why", 0.1, `${names[0]}: ${why}`);
  } else if (lines > 0) evidence.explain("touch", 0.9, "wrote lines that a suspect function has now");
  evidence.explain("age", 0.5, `committed ${past.when(id)}`);

  const mayChangeCode = (): boolean =>
    files > FOCUSED_FILES ||
    unread !== null ||
    reader.changesOf(id).some((change) => !change.edits?.length || changesCode(reader.editsWithText(change)));
  if (first || mayChangeCode()) return false;
  evidence.explain("inert", 2, "changed only comments or spacing");
  return true;
}

/** The commits that may have brought the fault, given how likely each function is. */
export function surveyCommits(outlines: Outlines, past: Past, survey: Survey, functions: Functions): CommitSuspect[] {
  if (functions.length === 0) return [];
  const candidates = new Candidates<number>();
  const touched = noteTouches(past, functions, candidates);
  noteBlame(outlines, past, survey, functions, candidates);

  const promise = (id: number): number => {
    const { touched: share = 0, lines = 0 } = candidates.of(id).features;
    return (share + 2 * lines) * (0.2 + freshness(past.daysAgo(id), 200));
  };
  const promising = [...candidates.keys()].sort(
    (one, other) => promise(other) - promise(one) || past.history.newerFirst(one, other),
  );
  const ids = [...new Set([...promising.slice(0, MOST_COMMITS), ...past.latest(LATEST)])];

  // A change to a struct, a macro or a table is in no function, and counts through its file.
  const fileShares = new Map<string, number>();
  for (const { routine, share } of functions) fileShares.set(routine.path, (fileShares.get(routine.path) ?? 0) + share);
  const changed = [...fileShares].map(([path, share]) => ({ path, share, commits: new Set(past.file(path).commits) }));
  return ids.map((id) => {
    const evidence = candidates.of(id);
    const files = changed.filter(({ commits }) => commits.has(id));
    evidence.note(
      "touchedFiles",
      files.reduce((sum, { share }) => sum + share, 0),
    );
    if (files[0] && !touched.has(id)) evidence.explain("touch", 0.6, `changed ${files[0].path}`);
    return {
      id,
      evidence,
      features: evidence.features,
      unlikely: noteCommit(past, id, evidence, touched.get(id) ?? []),
    };
  });
}
