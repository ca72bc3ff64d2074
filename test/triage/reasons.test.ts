import { expect, test } from "vitest";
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
const { index, ask } = createHome();
await index(path);

const { commits } = await ask("triage", { report: report(), limit: 0 });
const said = (words: string) =>
  commits.filter(({ reasons }) => reasons.some((reason) => reason.includes(words))).map(({ sha }) => sha);

test("a commit that only reorders statements has changed the code", () => {
  expect(said("changed ring_drop")).toContain(moves);
  expect(said("only comments")).not.toContain(moves);
});

test("a removed call is laid to the commit that removed it, and not to one that moved it", () => {
  expect(said("removed the call from ring_drop to ring_trace")).toEqual([drops]);
});

test("a commit that needed mending before is said to have", () => {
  expect(said("has had 1 follow-up with a Fixes: tag")).toEqual([culprit]);
});
