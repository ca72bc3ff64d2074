import type { Crash } from "../../contract/crash.js";
import type { Ranks } from "../../contract/operations/eval-triage.js";
import { blameLines, versionAtTip } from "../../evidence/history/blame-lines.js";
import type { Snapshot } from "../../evidence/snapshot.js";
import { bindFrames } from "../bind-frames.js";
import { lineNumbersOf, Outlines } from "../outlines.js";
import { freshness, Past } from "../past.js";
import { ranksOf, type Truth } from "./measures.js";

const BLAMED_FRAMES = 8;

/**
 * Ranks as a person would at first: functions in stack order, and commits from blaming those functions, favouring the
 * top frames and recent commits.
 */
export function baselineRanks({ code, history }: Snapshot, crash: Crash | undefined, truth: Truth): Ranks {
  const outlines = new Outlines(code);
  const past = new Past(history, outlines, undefined);
  const frames = crash ? bindFrames(outlines, crash).bound.filter(({ part }) => part === "frames") : [];
  const routines = [...new Set(frames.map(({ routine }) => routine))];
  const scores = new Map<number, number>();
  for (const [depth, routine] of routines.slice(0, BLAMED_FRAMES).entries()) {
    const file = code.file(routine.path);
    if (!file) continue;
    for (const commit of new Set(blameLines(history, versionAtTip(history, file), lineNumbersOf(routine)))) {
      if (commit !== undefined)
        scores.set(commit, (scores.get(commit) ?? 0) + freshness(past.daysAgo(commit), 30) / (1 + depth));
    }
  }
  const commits = [...scores].sort((one, other) => other[1] - one[1]);
  const answer = {
    files: [...new Set(routines.map(({ path }) => path))],
    functions: routines.map(({ name }) => name),
    commits: commits.map(([id]) => history.reader.commit(id).sha),
  };
  return ranksOf(answer, truth);
}
