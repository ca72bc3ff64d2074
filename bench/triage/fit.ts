// Fits triage's two rankers, prints their accuracy on each repository when that is left out of the fit, and with
// --write replaces src/evidence/triage/weights.ts with a fit to all cases.
//
//   tsx bench/triage/fit.ts --home DIR --cache DIR [--write] CASES.jsonl=REPO...
//
// Features are kept in the cache folder: empty it after changing one.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { renderMeasures } from "../../src/contract/operations/eval-triage.js";
import { createEvidence } from "../../src/evidence/evidence.js";
import type { Features, Ranker } from "../../src/evidence/ranker.js";
import { measure, type Outcome, ranksOf } from "../../src/evidence/triage/evaluation/measures.js";
import { Outlines, remembered } from "../../src/evidence/triage/outlines.js";
import { Past } from "../../src/evidence/triage/past.js";
import { rankCommits, rankFiles, rankFunctions, rankSuspects } from "../../src/evidence/triage/rank-suspects.js";
import { surveyFunctions } from "../../src/evidence/triage/suspect-functions.js";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { calibrate, scaled } from "../calibrate-ranker.js";
import { mean } from "../measure.js";
import { type Lesson, type Settings, train } from "../train-ranker.js";
import { addTrees, type TreeSettings } from "../train-trees.js";
import { baselineOf, type Case, openCase, readCases } from "./cases.js";

const FUNCTION_SETTINGS: Settings = { hidden: 0, epochs: 15, decay: 0.02, hiddenDecay: 0 };
const FUNCTION_TREES: TreeSettings = {
  count: 350,
  depth: 4,
  rate: 0.065,
  decay: 10,
  tries: 25,
  shortlist: 70,
  linearShare: 0.5,
};
const COMMIT_SETTINGS: Settings = { hidden: 0, epochs: 150, decay: 0.01, hiddenDecay: 0 };
/** How much the right file counts beside the right function. */
const FILE_WEIGHT = 0.6;
/** How much the order of the functions that are on no stack counts, which the frames would otherwise drown. */
const OFF_STACK_WEIGHT = 0.7;
const TOLERANCE = 0.4;

type FunctionRow = { routine: { name: string; path: string }; features: Features };
type CommitRow = { sha: string; features: Features; unlikely: boolean };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: { type: "string" }, cache: { type: "string" }, write: { type: "boolean" } },
});
const { home, cache } = values;
if (!home || !cache || positionals.length < 2)
  throw new Error("Give --home, --cache and two or more CASES.jsonl=REPO.");
const evidence = createEvidence({ home });
const cases = readCases(positionals);
const repos = [...new Set(cases.map(({ repo }) => repo))];
mkdirSync(cache, { recursive: true });

async function cached<Row>(name: string, make: () => Promise<Row[]>): Promise<Row[]> {
  const file = join(cache ?? "", `${name}.json`);
  const short = (_: string, value: unknown): unknown => (typeof value === "number" ? Number(value.toFixed(3)) : value);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await make(), short));
  return JSON.parse(readFileSync(file, "utf8"));
}

async function functionsOf(item: Case): Promise<FunctionRow[]> {
  const { snapshot, report } = await openCase(evidence.context(), item);
  const [crash, ...others] = parseReport(report, { strays: true });
  if (!crash) return [];
  const outlines = new Outlines(snapshot.code);
  const { suspects } = surveyFunctions(outlines, new Past(snapshot.history, outlines, undefined), crash, others);
  return suspects.map(({ routine: { name, path }, features }) => ({ routine: { name, path }, features }));
}

async function commitsOf(item: Case, functionRanker: Ranker): Promise<CommitRow[]> {
  const { snapshot, report } = await openCase(evidence.context(), item);
  const [crash, ...others] = parseReport(report, { strays: true });
  const commits = crash ? rankSuspects(snapshot, crash, { others, functionRanker }).commits : [];
  return commits.map(({ id, features, unlikely }) => ({
    sha: snapshot.history.reader.commit(id).sha,
    features,
    unlikely,
  }));
}

function functionLesson(item: Case, rows: FunctionRow[]): Lesson {
  const inFile = rows.map(({ routine }) => item.files.includes(routine.path));
  const fixed = rows.map(({ routine }, index) => inFile[index] === true && item.functions.includes(routine.name));
  const offStack = rows.map(({ features }) => !features.onStack);
  const targets = [
    { weight: 1, right: fixed, tolerance: TOLERANCE },
    { weight: FILE_WEIGHT, right: inFile, tolerance: TOLERANCE },
    { weight: OFF_STACK_WEIGHT, right: fixed.map((is, index) => is && offStack[index] === true), among: offStack },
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
  const folds = new Map<string, Ranker>();
  return (without) =>
    remembered(folds, without, () => {
      const kept = [...rows].filter(([item, found]) => item.repo !== without && found.length > 0);
      return learn(kept.map(([item, found]) => lessonOf(item, found)));
    });
}

const functions = new Map<Case, FunctionRow[]>();
for (const item of cases) functions.set(item, await cached(`functions-${item.fix}`, () => functionsOf(item)));
const rawRanker = trainFolds(functions, functionLesson, (lessons) =>
  addTrees(train(lessons, FUNCTION_SETTINGS), lessons, FUNCTION_TREES),
);
const softening = calibrate(
  [...functions].map(([item, rows]) => ({ ranker: rawRanker(item.repo), lesson: functionLesson(item, rows) })),
);
const functionRanker = (without: string): Ranker => scaled(rawRanker(without), softening);

// A commit's features build on the functions' shares, which come from a ranker that has not seen the case.
const commits = new Map<Case, CommitRow[]>();
for (const item of cases.filter(({ culprits }) => culprits.length > 0)) {
  commits.set(item, await cached(`commits-${item.fix}`, () => commitsOf(item, functionRanker(item.repo))));
}
const commitRanker = trainFolds(commits, commitLesson, (lessons) => train(lessons, COMMIT_SETTINGS));
evidence.close();

function outcomeOf(item: Case): Outcome {
  const ranked = rankFunctions(functionRanker(item.repo), functions.get(item) ?? []);
  const answer = {
    files: rankFiles(ranked).map(({ path }) => path),
    functions: ranked.map(({ routine }) => routine.name),
    commits: rankCommits(commitRanker(item.repo), commits.get(item) ?? []).map(({ sha }) => sha),
  };
  return { triage: ranksOf(answer, item), baseline: baselineOf(item) };
}

for (const repo of [...repos, ""]) {
  const outcomes = cases.filter((item) => !repo || item.repo === repo).map(outcomeOf);
  console.log(`\n${repo || "All repositories, each"} left out of the fit\n${renderMeasures(measure(outcomes))}`);
}

const firstShares = cases.map(
  (item) => rankFunctions(functionRanker(item.repo), functions.get(item) ?? [])[0]?.share ?? 0,
);
console.log(
  `\nScores were scaled by ${softening}. The first function's mean share is ${mean(firstShares).toFixed(3)}.`,
);

function sourceOf({ weights, output, trees = [] }: Ranker): string {
  const rows = Object.entries(weights).map(([name, row]) => `    ${name}: ${JSON.stringify(row)},`);
  const treeRows = trees.map((tree) => `    ${JSON.stringify(tree)},`);
  const lines = ["  weights: {", ...rows, "  },", `  output: [${output}],`, "  trees: [", ...treeRows, "  ],"];
  return `{\n${lines.join("\n")}\n}`;
}

if (values.write) {
  const source = `// Written by bench/triage/fit.ts from ${cases.length} crashes, of which ${commits.size} have a known cause.
import type { Ranker } from "../ranker.js";

// biome-ignore format: a line for each feature and each tree
export const FUNCTION_RANKER: Ranker = ${sourceOf(functionRanker(""))};

// biome-ignore format: a line for each feature
export const COMMIT_RANKER: Ranker = ${sourceOf(commitRanker(""))};
`;
  writeFileSync(new URL("../../src/evidence/triage/weights.ts", import.meta.url), source);
}
