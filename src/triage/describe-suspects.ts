import { STRONG_CHANCE, type Triage } from "../contract/operations/crash.js";
import { chanceOf, firstScoreOf, rounded } from "./chances.js";
import type { Suspects } from "./rank-suspects.js";
import { CALIBRATIONS, COMMIT_RANKER, FUNCTION_RANKER } from "./weights.js";

const FUNCTIONS_OF_A_FILE = 3;

/** The first rows of the three rankings, each with its chance of being right and the reasons that raised it. */
export function describeSuspects(
  { files, functions, commits, past }: Suspects,
  limit: number,
): Pick<Triage, "files" | "functions" | "commits"> {
  const first = <Row>(rows: Row[]): Row[] => (limit > 0 ? rows.slice(0, limit) : rows);
  const functionScore = firstScoreOf(FUNCTION_RANKER, functions);
  const commitScore = firstScoreOf(COMMIT_RANKER, commits);
  return {
    files: first(files).map(({ path, share, functions: own }) => ({
      path,
      score: rounded(chanceOf(CALIBRATIONS.files, share, functionScore)),
      reasons: own
        .slice(0, FUNCTIONS_OF_A_FILE)
        .map(({ routine, featureSet }) =>
          [routine.name, ...featureSet.reasons(FUNCTION_RANKER).slice(0, 1)].join(": "),
        ),
    })),
    functions: first(functions).map(({ routine: { name, path, startLine }, share, featureSet }) => ({
      name,
      path,
      line: startLine,
      score: rounded(chanceOf(CALIBRATIONS.functions, share, functionScore)),
      reasons: featureSet.reasons(FUNCTION_RANKER),
    })),
    commits: first(commits).flatMap(({ id, share, featureSet, unlikely }) => {
      const score = rounded(chanceOf(CALIBRATIONS.commits, share, commitScore));
      const reasons = unlikely ? [unlikely] : featureSet.reasons(COMMIT_RANKER);
      return past ? { ...past.history.reader.summary(id), score, strong: score >= STRONG_CHANCE, reasons } : [];
    }),
  };
}
