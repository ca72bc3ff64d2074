// Scores the shipped rankers, and how often the fix heads laterFixes, on an even sample of the cases.
//
//   tsx bench/triage/score.ts --home DIR [--cases N] CASES.jsonl=REPO...
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { renderMeasures } from "../../src/contract/operations/eval-triage.js";
import { resolveHome } from "../../src/data/home.js";
import { scoreCase } from "../../src/triage/evaluation/evaluate.js";
import { measure, type Outcome } from "../../src/triage/evaluation/measures.js";
import { evenSample, INDEX_OPTIONS } from "../measure.js";
import { baselineOf, openCase, readCases } from "./cases.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { home: INDEX_OPTIONS.home, cases: { type: "string", default: "Infinity" } },
});
const evidence = createEvidence({ home: resolveHome(values.home) });
const outcomes: Outcome[] = [];
for (const item of evenSample(readCases(positionals), Number(values.cases))) {
  const { snapshot, report } = await openCase(evidence.context(), item);
  outcomes.push({ ...scoreCase(snapshot, { fix: item.fix, report }, item), baseline: baselineOf(item) });
}
evidence.close();
console.log(renderMeasures(measure(outcomes)));
