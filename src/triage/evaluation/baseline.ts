import { blameLines, versionAtTip } from "../../evidence/history/blame-lines.js";
import type { Routine } from "../outlines.js";
import { freshness } from "../past.js";
import type { Suspects } from "../rank-suspects.js";

const BLAMED_FRAMES = 8;

/** What a person does first: read the stacks from the top, and blame their functions, the top and the recent first. */
export function rankPlainly({ survey, past, outlines }: Suspects): { routines: Routine[]; commits: number[] } {
  const routines = [
    ...new Set(survey.binding.bound.filter(({ part }) => part === "frames").map(({ routine }) => routine)),
  ];
  const scores = new Map<number, number>();
  for (const [depth, { path, startLine, endLine }] of routines.slice(0, BLAMED_FRAMES).entries()) {
    const file = outlines.code.file(path);
    if (!file || !past) continue;
    const lines = Array.from({ length: endLine - startLine + 1 }, (_, at) => startLine + at);
    for (const commit of new Set(blameLines(past.history, versionAtTip(past.history, file), lines))) {
      if (commit !== undefined)
        scores.set(commit, (scores.get(commit) ?? 0) + freshness(past.daysAgo(commit), 30) / (1 + depth));
    }
  }
  return { routines, commits: [...scores].sort((one, other) => other[1] - one[1]).map(([commit]) => commit) };
}
