// Fits triage's two rankers, prints their accuracy on each repository when that is left out of the fit, and with
// --write replaces src/triage/weights.ts with a fit to all cases. Those from mine.ts are scored apart.
//
//   tsx bench/triage/fit.ts --home DIR --cache DIR [--write] [--mined CASES.jsonl=REPO]... CASES.jsonl=REPO...
//
// Features are kept in the cache folder: empty it after changing one, or a setting of the functions' ranker.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { renderMeasures } from "../../src/contract/operations/eval-triage.js";
import type { Ranker } from "../../src/evidence/ranker.js";
import { measure, type Outcome, ranksOf } from "../../src/triage/evaluation/measures.js";
import { calibrate, scaled } from "../../src/triage/fitting/calibrate.js";
import { type Lesson, shortlisted } from "../../src/triage/fitting/lessons.js";
import { trainLinear } from "../../src/triage/fitting/linear.js";
import { trainNetwork } from "../../src/triage/fitting/network.js";
import { remembered } from "../../src/triage/outlines.js";
import { rankCommits, rankFiles, rankFunctions } from "../../src/triage/rank-suspects.js";
import { mean } from "../measure.js";
import { CandidateCache, type CommitRow, type FunctionRow } from "./candidates.js";
import { baselineOf, type Case, readCases } from "./cases.js";

/** How many of a case's functions the network learns from: the likeliest by a linear ranker. */
const SHORTLIST = 80;
/** How much the right file counts beside the right function. */
const FILE_WEIGHT = 0.2;
/** How many of the shortlist are its obvious suspects. */
const OBVIOUS = 5;
const TOLERANCE = 0.3;

/** Where no obvious suspect is right, the order of the rest is a target of its own: it fills the top 10. */
function withRunnersUp({ candidates, targets }: Lesson): Lesson {
  const right = targets[0]?.right ?? [];
  if (right.slice(0, OBVIOUS).includes(true)) return { candidates, targets };
  const among = right.map((_, place) => place >= OBVIOUS);
  return { candidates, targets: [...targets, { weight: 1, right, among, tolerance: TOLERANCE }] };
}

function learnFunctions(lessons: Lesson[]): Ranker {
  const rough = trainLinear(lessons, { epochs: 10, decay: 0.02 });
  return trainNetwork(
    lessons.map((lesson) => withRunnersUp(shortlisted(rough, lesson, SHORTLIST))),
    { hidden: 24, epochs: 24, dropout: 0.7, decay: 0.07, hiddenDecay: 0.0025, seed: 7 },
  );
}

const learnCommits = (lessons: Lesson[]): Ranker => trainLinear(lessons, { epochs: 60, decay: 0.01 });

function functionLesson(item: Case, rows: FunctionRow[]): Lesson {
  const inFile = rows.map(({ routine }) => item.files.includes(routine.path));
  const fixed = rows.map(({ routine }, index) => inFile[index] === true && item.functions.includes(routine.name));
  const targets = [
    { weight: 1, right: fixed, tolerance: TOLERANCE },
    { weight: FILE_WEIGHT, right: inFile, tolerance: TOLERANCE },
  ];
  return { candidates: rows.map(({ features }) => features), targets };
}

function commitLesson(item: Case, rows: CommitRow[]): Lesson {
  const likely = rows.filter(({ unlikely }) => !unlikely);
  const right = likely.map(({ sha }) => item.culprits.includes(sha));
  return { candidates: likely.map(({ features }) => features), targets: [{ weight: 1, right }] };
}

/** A ranker for each repository that has not seen it, and under "" one that has seen all. */
function trainFolds<Row>(
  rows: Map<Case, Row[]>,
  lessonOf: (item: Case, rows: Row[]) => Lesson,
  learn: (lessons: Lesson[]) => Ranker,
): (without: string) => Ranker {
  const lessons = [...rows].flatMap(([item, found]) =>
    found.length > 0 ? { item, lesson: lessonOf(item, found) } : [],
  );
  const folds = new Map<string, Ranker>();
  const raw = (without: string): Ranker =>
    remembered(folds, without, () =>
      learn(lessons.flatMap(({ item, lesson }) => (item.repo === without ? [] : lesson))),
    );
  const factor = calibrate(lessons.map(({ item, lesson }) => ({ ranker: raw(item.repo), lesson })));
  const calibrated = new Map<string, Ranker>();
  return (without) => remembered(calibrated, without, () => scaled(raw(without), factor));
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    home: { type: "string" },
    cache: { type: "string" },
    mined: { type: "string", multiple: true, default: [] },
    write: { type: "boolean" },
  },
});
if (!values.home || !values.cache || positionals.length < 2)
  throw new Error("Give --home, --cache and two or more CASES.jsonl=REPO.");
const evidence = createEvidence({ home: values.home });
const cache = new CandidateCache(evidence.context(), values.cache);
const [given, mined] = [readCases(positionals), readCases(values.mined)];
const cases = [...given, ...mined];

const functions = new Map<Case, FunctionRow[]>();
for (const item of cases) functions.set(item, await cache.functionsOf(item));
const functionRanker = trainFolds(functions, functionLesson, learnFunctions);

// A commit's features build on the functions' shares, which come from a ranker that has not seen the case.
const commits = new Map<Case, CommitRow[]>();
for (const item of cases.filter(({ culprits }) => culprits.length > 0))
  commits.set(item, await cache.commitsOf(item, functionRanker(item.repo)));
const commitRanker = trainFolds(commits, commitLesson, learnCommits);
evidence.close();

function tryHeldOut(
  item: Case,
): Outcome & { item: Case; shares: { function?: number | undefined; commit?: number | undefined } } {
  const suspects = rankFunctions(functionRanker(item.repo), functions.get(item) ?? []);
  const culprits = rankCommits(commitRanker(item.repo), commits.get(item) ?? []);
  const answer = {
    files: rankFiles(suspects).map(({ path }) => path),
    functions: suspects.map(({ routine }) => routine.name),
    commits: culprits.map(({ sha }) => sha),
  };
  const shares = { function: suspects[0]?.share, commit: culprits[0]?.share };
  return { item, triage: ranksOf(answer, item), baseline: baselineOf(item), shares };
}

function print(title: string, trials: ReturnType<typeof tryHeldOut>[]): void {
  if (trials.length === 0) return;
  const share = (key: "function" | "commit"): string =>
    mean(trials.flatMap(({ shares }) => shares[key] ?? [])).toFixed(2);
  console.log(`\n${title}\n${renderMeasures(measure(trials))}`);
  console.log(`Mean share of the first function ${share("function")}, and of the first commit ${share("commit")}`);
}

const trials = given.map(tryHeldOut);
for (const repo of new Set(given.map((item) => item.repo)))
  print(
    `${repo}, left out of the fit`,
    trials.filter(({ item }) => item.repo === repo),
  );
print("All repositories, each left out of the fit", trials);
print("The mined cases, likewise", mined.map(tryHeldOut));

function sourceOf({ weights, output }: Ranker): string {
  const rows = Object.entries(weights).map(([name, row]) => `    ${name}: ${JSON.stringify(row)},`);
  return ["{", "  weights: {", ...rows, "  },", `  output: [${output}],`, "}"].join("\n");
}

if (values.write) {
  const source = `// Written by bench/triage/fit.ts from ${functions.size} crashes, of which ${commits.size} have a known cause.
// biome-ignore-all lint/suspicious/noApproximativeNumericConstant: a weight may lie near one by chance
import type { Ranker } from "../evidence/ranker.js";

// biome-ignore format: a line for each feature
export const FUNCTION_RANKER: Ranker = ${sourceOf(functionRanker(""))};

// biome-ignore format: a line for each feature
export const COMMIT_RANKER: Ranker = ${sourceOf(commitRanker(""))};
`;
  writeFileSync(new URL("../../src/triage/weights.ts", import.meta.url), source);
}
