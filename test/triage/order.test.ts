import { expect, test } from "vitest";
import { PLAIN } from "../../src/contract/operation.js";
import { triage as operation } from "../../src/contract/operations/crash.js";
import { createHome } from "../support/evidence.js";
import { createKernel, entry, FAULTY, RING_FILE, report, SOUND } from "./kernel.js";

// Far more functions and commits than a top 10 holds, so that a poor order fails.
const HELPERS = 24;
const kernel = createKernel();
const helpers = (count: number) =>
  Array.from({ length: count }, (_, at) => `\n${entry(`ring_option_${at}`, `return value + ${at}`)}`).join("");
for (let count = 1; count <= HELPERS; count++)
  kernel.commit(`ring: add option ${count}`, { [RING_FILE]: FAULTY + helpers(count) });
const crashed = kernel.git("rev-parse", "HEAD");
const tuned = helpers(HELPERS).replace("value + 3", "value + 30");
kernel.commit("ring: fix a crash in an option", { [RING_FILE]: FAULTY + tuned });
kernel.commit("ring: rename the value", { [RING_FILE]: FAULTY.replace("= value;", "= (value);") + tuned });
kernel.git("branch", "unfixed");
const fix = kernel.commit("ring: fix a use-after-free\n\nring_drop() leaves the slots dangling.", {
  [RING_FILE]: SOUND.replace("= value;", "= (value);") + tuned,
});

const fixed = createHome();
await fixed.index(kernel.path, { rev: [crashed] });
kernel.git("reset", "-q", "--hard", "unfixed");
const unfixed = createHome();
await unfixed.index(kernel.path, { rev: [crashed] });
const request = { report: report(), rev: crashed, limit: 0 };
const answer = await fixed.ask("triage", request);

test("the stacks' functions and the commit that broke one come before many newer ones", () => {
  expect(Math.min(answer.functions.length, answer.commits.length)).toBeGreaterThan(HELPERS);
  expect(answer.functions.slice(0, 3).map(({ name }) => name)).toContain("ring_drop");
  expect(answer.commits.slice(0, 3).map(({ sha }) => sha)).toContain(kernel.culprit);
});

test("a later fix is found though it quotes no trace", () => {
  expect(answer.laterFixes[0]).toMatchObject({ sha: fix, reasons: expect.arrayContaining(["changes ring_drop"]) });
  expect(operation.render(answer, PLAIN)).toContain("Already fixed?");
});

test("with no fix, later changes to the same code are not offered as one", async () => {
  const without = await unfixed.ask("triage", request);
  expect(without.laterFixes.filter(({ score }) => score >= 0.5)).toEqual([]);
  expect(operation.render(without, PLAIN)).not.toContain("Already fixed?");
});

test("when no commit stands out, the answer says that none is a strong suspect", async () => {
  const frames = [2, 9, 14, 20].map((at) => ` ring_option_${at}+0x8/0x20`).join("\n");
  const vague = await fixed.ask("triage", { ...request, report: `Call Trace:\n${frames}` });
  expect(vague.commits.filter(({ strong }) => strong)).toEqual([]);
  expect(operation.render(vague, PLAIN)).toContain("No strong suspect");
});
