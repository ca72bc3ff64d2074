// Fits all of triage's numbers to the cases of repositories.json, and prints the accuracy on each repository with its
// fold left out. --write replaces src/triage/weights.ts with a fit to all cases.
//
//   tsx bench/triage/fit.ts --clones DIR --home DIR --cache DIR [--write]
//
// Features are kept in the cache folder: empty it after changing one, or a setting of the functions' ranker.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import type { Ranker } from "../../src/evidence/ranker.js";
import { chanceOf, firstScoreOf } from "../../src/triage/chances.js";
import { ranksOf } from "../../src/triage/evaluation/measures.js";
import { rankFixes } from "../../src/triage/later-fixes.js";
import { rankCommits, rankFiles, rankFunctions } from "../../src/triage/rank-suspects.js";
import { withoutQuotes } from "../../src/triage/suspect-fixes.js";
import { CandidateCache, type FixRow, type FunctionRow, type HistoryRows } from "./candidates.js";
import { baselineOf, type Case, indexCases, readCases } from "./cases.js";
import { type Fitted, fitByFold } from "./folds.js";
import {
  commitLessons,
  FIX_SITUATIONS,
  fixLessons,
  functionLessons,
  type Guess,
  learnChances,
  learnCommits,
  learnFixes,
  learnFunctions,
} from "./learn.js";
import { type Claims, printCalibration, printFixes, printRanks, printStrongCommits } from "./scorecard.js";

const SHOWN = 10;

const { values } = parseArgs({
  options: {
    clones: { type: "string" },
    home: { type: "string" },
    cache: { type: "string" },
    write: { type: "boolean" },
  },
});
if (!values.clones || !values.home || !values.cache) throw new Error("Give --clones, --home and --cache.");
const cases = [...readCases("given"), ...readCases("mined")];
await indexCases(values.home, values.clones, cases);
const evidence = createEvidence({ home: values.home });
const cache = new CandidateCache(evidence.context(), values.cache);

const mapCases = <From, To>(from: Map<Case, From>, convert: (value: From, item: Case) => To): Map<Case, To> =>
  new Map([...from].map(([item, value]) => [item, convert(value, item)]));

const functionRows = new Map<Case, FunctionRow[]>();
for (const item of cases) functionRows.set(item, await cache.functionsOf(item));
const functions = fitByFold(
  mapCases(functionRows, (rows, item) => functionLessons(item, rows)),
  learnFunctions,
);

// The features of commits build on the functions' shares, which come from a ranker that has not seen the case.
const historyRows = new Map<Case, HistoryRows>();
for (const item of cases.filter(({ list, culprits }) => list === "given" || culprits.length > 0))
  historyRows.set(item, await cache.historyOf(item, functions.without(item)));
evidence.close();
const commits = fitByFold(
  mapCases(historyRows, (rows, item) => commitLessons(item, rows.commits)),
  learnCommits,
);
const fixes = fitByFold(
  mapCases(historyRows, (rows) => fixLessons(rows.fixes)),
  learnFixes,
);

const answers = mapCases(functionRows, (rows, item) => {
  const suspects = rankFunctions(functions.without(item), rows);
  const culprits = rankCommits(commits.without(item), historyRows.get(item)?.commits ?? []);
  const guesses = <Row extends { share: number }>(
    ranked: Row[],
    firstScore: number,
    isRight: (row: Row) => boolean,
  ): Guess[] =>
    ranked
      .slice(0, SHOWN)
      .flatMap((row) => (row.share > 0 ? { share: row.share, firstScore, isRight: isRight(row) } : []));
  const functionScore = firstScoreOf(functions.without(item), suspects);
  const names = {
    files: rankFiles(suspects).map(({ path }) => path),
    functions: suspects.map(({ routine }) => routine.name),
    commits: culprits.map(({ sha }) => sha),
  };
  return {
    outcome: { triage: ranksOf(names, item), baseline: baselineOf(item) },
    files: guesses(rankFiles(suspects), functionScore, ({ path }) => item.files.includes(path)),
    functions: guesses(suspects, functionScore, ({ routine }) => item.functions.includes(routine.name)),
    commits:
      item.culprits.length > 0
        ? guesses(culprits, firstScoreOf(commits.without(item), culprits), ({ sha }) => item.culprits.includes(sha))
        : [],
  };
});

function calibrate(list: "files" | "functions" | "commits"): Fitted & { claims: Claims } {
  const guesses = mapCases(answers, (answer) => answer[list]);
  const fitted = fitByFold(guesses, learnChances);
  const claims = mapCases(guesses, (own, item) =>
    own.map(({ share, firstScore, isRight }) => ({
      chance: chanceOf(fitted.without(item), share, firstScore),
      isRight,
    })),
  );
  return { ...fitted, claims };
}
const chances = { files: calibrate("files"), functions: calibrate("functions"), commits: calibrate("commits") };

const fixClaims = (situation: (rows: FixRow[]) => FixRow[]): Claims =>
  mapCases(historyRows, (rows, item) =>
    rankFixes(fixes.without(item), situation(rows.fixes)).map(({ share, isFix }) => ({
      chance: share,
      isRight: isFix,
    })),
  );
const situations = Object.fromEntries(Object.entries(FIX_SITUATIONS).map(([name, rows]) => [name, fixClaims(rows)]));

printRanks(
  mapCases(answers, ({ outcome }) => outcome),
  (item) => functionRows.get(item)?.some(({ routine }) => item.functions.includes(routine.name)) ?? false,
);
printCalibration({
  ...Object.fromEntries(Object.entries(chances).map(([name, { claims }]) => [name, [claims]])),
  laterFixes: Object.values(situations),
});
printStrongCommits(new Map([...chances.commits.claims].filter(([{ culprits }]) => culprits.length > 0)));
printFixes({ ...situations, "no commit's trace read": fixClaims((rows) => rows.flatMap(withoutQuotes)) });
const claimingHeld = [...historyRows.values()].filter(({ claimsHeld }) => claimsHeld).length;
console.log(`At the fix's parent, heldFixes names a commit in ${claimingHeld} of ${historyRows.size} cases.`);

function sourceOf({ weights, bias, output }: Ranker): string {
  const rows = Object.entries(weights).map(([name, row]) => `    ${name}: ${JSON.stringify(row)},`);
  return [
    "{",
    "  weights: {",
    ...rows,
    "  },",
    ...(bias ? [`  bias: [${bias}],`] : []),
    `  output: [${output}],`,
    "}",
  ].join("\n");
}

if (values.write) {
  const constant = (name: string, type: string, source: string): string =>
    `// biome-ignore format: a line for each feature\nexport const ${name}: ${type} = ${source};\n`;
  const calibrations = Object.entries(chances).map(([name, fitted]) => `  ${name}: ${JSON.stringify(fitted.onAll())},`);
  const source = `// Written by bench/triage/fit.ts from ${cases.length} crashes.
// biome-ignore-all lint/suspicious/noApproximativeNumericConstant: a weight may lie near one by chance
import type { Ranker } from "../evidence/ranker.js";
import type { ChanceFeature } from "./chances.js";
import type { CommitFeature, FixFeature, FunctionFeature } from "./features/names.js";

${constant("FUNCTION_RANKER", "Ranker<FunctionFeature>", sourceOf(functions.onAll()))}
${constant("COMMIT_RANKER", "Ranker<CommitFeature>", sourceOf(commits.onAll()))}
${constant("FIX_RANKER", "Ranker<FixFeature>", sourceOf(fixes.onAll()))}
${constant("CALIBRATIONS", 'Record<"files" | "functions" | "commits", Ranker<ChanceFeature>>', ["{", ...calibrations, "}"].join("\n"))}`;
  writeFileSync(new URL("../../src/triage/weights.ts", import.meta.url), source);
}
