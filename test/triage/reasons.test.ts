import { expect, test } from "vitest";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { rankSuspects } from "../../src/triage/rank-suspects.js";
import { FeatureSet } from "../../src/triage/suspect-table.js";
import { createHome } from "../support/evidence.js";
import { createKernel, FAULTY, RING_FILE, report } from "./kernel.js";

const { path, commit, culprit } = createKernel();
const freeFirst = FAULTY.replace(
  "\tring_trace(ring);\n\tkfree(ring->slots);",
  "\tkfree(ring->slots);\n\tring_trace(ring);",
);
const moves = commit("ring: trace last", { [RING_FILE]: freeFirst });
const silent = freeFirst.replace("\tring_trace(ring);\n", "");
const drops = commit(`ring: do not trace\n\nFixes: ${culprit}`, { [RING_FILE]: silent });
const { index, ask, evidence } = createHome();
await index(path);

const { commits } = await ask("triage", { report: report(), limit: 0 });
const said = (words: string) =>
  commits.filter(({ reasons }) => reasons.some((reason) => reason.includes(words))).map(({ sha }) => sha);

test("a commit that only reorders statements has changed the code", () => {
  expect(said("changed ring_drop")).toContain(moves);
  expect(said("only comments")).not.toContain(moves);
});

test("a removed call is laid to the commit that removed it, and not to one that moved it", async () => {
  const snapshot = await evidence.context().snapshot({});
  const dropping = rankSuspects(snapshot, requireCrashes(report())[0]).commits.filter(
    ({ features }) => features.dropsCall,
  );
  expect(dropping.map(({ id }) => snapshot.history.reader.commit(id).sha)).toEqual([drops]);
  expect(dropping[0].featureSet.reasons({ weights: { dropsCall: [1] }, output: [] })).toEqual([
    "removed the call from ring_drop to ring_trace",
  ]);
});

test("a commit that needed mending before is said to have", () => {
  expect(said("has had 1 follow-up with a Fixes: tag")).toEqual([culprit]);
});

test("a reason is shown only if it raised the score, and the largest gain comes first", () => {
  const noted = new FeatureSet();
  for (const feature of ["small", "harmful", "large", "idle"]) {
    noted.note(feature, 1);
    noted.explain([feature], 1, feature);
  }
  const weights = { small: [0.5], harmful: [-0.35], large: [2], idle: [0] };
  expect(noted.reasons({ weights, output: [] })).toEqual(["large", "small"]);
});
