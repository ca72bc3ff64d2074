import { counted } from "../../contract/wording.js";
import { blameLines, versionAtTip } from "../../evidence/history/blame-lines.js";
import type { Ranked } from "../../evidence/ranker.js";
import { lengthOf, lineNumbersOf, type Outlines, type Routine, remembered } from "../outlines.js";
import { DEEP, freshness, type Past } from "../past.js";
import type { Touch } from "../routine-changes.js";
import type { FunctionSuspect } from "../suspect-functions.js";
import type { SuspectTable } from "../suspect-table.js";
import type { CommitFeature } from "./names.js";
import type { Seed } from "./stacks.js";

export type Functions = Ranked<FunctionSuspect>[];
export type Touched = { touch: Touch; suspect: Functions[number] }[];

const BLAMED_FUNCTIONS = 12;

/** The commit that last changed each line of the functions, looking past clean-ups. */
function blameRoutines(outlines: Outlines, past: Past, routines: Routine[]): Map<Routine, (number | undefined)[]> {
  const blamed = new Map<Routine, (number | undefined)[]>();
  for (const path of new Set(routines.map((routine) => routine.path))) {
    const file = outlines.code.file(path);
    if (!file) continue;
    const own = routines.filter((routine) => routine.path === path);
    const lines = own.flatMap(lineNumbersOf);
    const origins = blameLines(past.history, versionAtTip(past.history, file), lines, { pastCleanups: true });
    for (const routine of own) blamed.set(routine, origins.splice(0, lengthOf(routine)));
  }
  return blamed;
}

/** Notes which commits wrote the current lines of the likeliest functions, especially the lines near a frame. */
export function noteBlame(
  outlines: Outlines,
  past: Past,
  seeds: Seed[],
  functions: Functions,
  candidates: SuspectTable<number, CommitFeature>,
): void {
  const likeliest = functions.slice(0, BLAMED_FUNCTIONS);
  const blamed = blameRoutines(
    outlines,
    past,
    likeliest.map(({ routine }) => routine),
  );
  for (const { routine, share } of likeliest) {
    const origins = blamed.get(routine) ?? [];
    const frames = seeds.find((seed) => seed.routine === routine)?.frames ?? [];
    for (const [offset, commit] of origins.entries()) {
      if (commit === undefined || !past.mayBeGuilty(commit)) continue;
      const featureSet = candidates.of(commit);
      const line = routine.startLine + offset;
      featureSet.add("lines", share / origins.length);
      featureSet.add("lineCount", share);
      for (const { line: at, exact, index, stack } of frames) {
        if (at === undefined) continue;
        const distance = Math.abs(at - line);
        const near = Math.sqrt(share) * freshness(distance, 3);
        featureSet.note(exact ? "nearFrame" : "nearGuessedFrame", near);
        if (distance === 0) featureSet.add("wroteFrameLine", Math.sqrt(share));
        if (!exact || distance > 10) continue;
        const place = index === 0 && stack.role === "access" ? "the fault" : `the frame in ${routine.name}`;
        const text =
          distance === 0 ? `wrote the line of ${place}` : `wrote a line ${counted(distance, "line")} from ${place}`;
        featureSet.explain(["nearFrame", "wroteFrameLine"], near, `${text} (${routine.path}:${line})`);
      }
    }
  }
}

/** Notes every change to a suspect function, removals included. Each function's share is divided among its changes. */
export function noteTouches(
  past: Past,
  functions: Functions,
  candidates: SuspectTable<number, CommitFeature>,
): Map<number, Touched> {
  const touched = new Map<number, Touched>();
  for (const { routine } of functions.slice(0, BLAMED_FUNCTIONS)) past.file(routine.path, DEEP);
  for (const suspect of functions) {
    const { routine, share, features } = suspect;
    const touches = past.touches(routine).filter(({ change }) => past.mayBeGuilty(change.commit));
    const claims = touches.map(({ change }) => freshness(past.daysAgo(change.commit), 100));
    const total = claims.reduce((sum, claim) => sum + claim, 0);
    for (const [later, touch] of touches.entries()) {
      const featureSet = candidates.of(touch.change.commit);
      featureSet.add("touched", share);
      featureSet.add("touchedLast", share / (1 + later));
      featureSet.add("claim", (share * (claims[later] ?? 0)) / total);
      featureSet.add("evenClaim", share / touches.length);
      featureSet.add("touchedFirst", share / (touches.length - later));
      featureSet.add("created", touch.added ? share : 0);
      featureSet.add("touchedFrames", features.seedWeight ?? 0);
      featureSet.add("createdFrames", touch.added ? (features.seedWeight ?? 0) : 0);
      remembered(touched, touch.change.commit, () => []).push({ touch, suspect });
    }
  }
  return touched;
}
