import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { beforeAll, expect, test } from "vitest";
import { evaluateFix } from "../../src/agent/eval/evaluate.js";
import { mineTasks } from "../../src/agent/eval/mine.js";
import { runFix } from "../../src/agent/fix.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { runRefute } from "../../src/agent/refute.js";
import { runReproduce } from "../../src/agent/reproduce.js";
import { evalFix } from "../../src/contract/operations/eval-fix.js";
import { evalMine } from "../../src/contract/operations/eval-mine.js";
import { refute, reproduce } from "../../src/contract/operations/experiments.js";
import { fix } from "../../src/contract/operations/research.js";
import { call, startModelServer } from "../support/model-server.js";
import { temporaryFolder } from "../support/repository.js";
import { review } from "./example.js";
import { CRASHING, edit, MENDED, OPTIONS, openStock, STOCK } from "./stock.js";

const FINISH = call("finish", {
  subject: "keep the size",
  explanation: "The size stayed.",
  findings: "stock.c:15 is it.",
});
const NEIGHBOUR = "resize 8\nresize 2\nput 3\n";
let stock: Awaited<ReturnType<typeof openStock>>;
beforeAll(async () => {
  stock = await openStock();
});

test("reproduce ends only when the same bug fires", async () => {
  const script = [call("reproduce", { source: "put 2\n" }), call("reproduce", { source: CRASHING })];
  const answer = await stock.withModel(runReproduce, reproduce, script);
  expect(answer.seen[1].last).toContain("It did not reach resize.");
  expect(answer).toMatchObject({ reproduced: true, reproducer: CRASHING, crashes: 3, runs: 3 });

  const given = await stock.withModel(runReproduce, reproduce, [call("give_up", { reason: "No such device." })]);
  expect(given).toMatchObject({
    reproduced: false,
    reproducer: null,
    summary: expect.stringContaining("No such device"),
  });
});

test("fix writes its own reproducer, is sent back by a refutation, and reports what was observed", async () => {
  const answer = await stock.withModel(runFix, fix, [
    call("reproduce", { source: CRASHING }),
    call("probe", { probe: ["crash print size"] }),
    ...[edit("padding"), call("validate"), FINISH],
    ...[call("refute", { source: NEIGHBOUR }), review()],
    ...[call("edit", { action: "undo" }), edit("right"), call("validate"), FINISH],
    review(),
  ]);
  expect(answer.seen[7].last).toMatch(/still shows the reported bug[\s\S]*put 3/);
  expect(answer).toMatchObject({ verdict: "crash-gone", reproducer: CRASHING });
  expect(answer.candidates.map(({ verdict }) => verdict)).toEqual(["crash-gone", "still-crashes"]);
  expect(answer.patch.replaceAll("\n", " ")).toMatch(
    /Tested with a test that scripted wrote from the report.* passed 3 further tests/,
  );
  expect(answer.findings).toMatch(/## Observed[\s\S]*crash print size: At the crash\.\s+#1 size = 8[\s\S]*## Findings/);
});

test("refute takes a patch, and gives the test that it fails", async () => {
  const padded = STOCK.replace("calloc(count,", "calloc(count + 1,");
  const patch = createTwoFilesPatch("a/stock.c", "b/stock.c", STOCK, padded);
  const script = [call("refute", { source: NEIGHBOUR }), review({ judgement: "hides-symptom" })];
  expect(await stock.withModel(runRefute, refute, script, { patch }, CRASHING)).toMatchObject({
    refuted: true,
    validation: { verdict: "still-crashes" },
    tests: [{ source: NEIGHBOUR }],
  });
  expect(await stock.withModel(runRefute, refute, null, { patch }, CRASHING)).toMatchObject({ refuted: false });
});

test("a task is mined as two hashes, and a withheld test judges what the agent's own test let pass", async () => {
  const { repository, context, home, client, validator } = await openStock();
  repository.commit("Mend a crash that a fuzzer found", { "stock.c": MENDED, "tests/a.txt": CRASHING });
  repository.commit("Go back", { "stock.c": STOCK });
  repository.commit("Tidy, with no crash", { "stock.c": `${STOCK}\n`, "tests/b.txt": "put 0\n" });
  const mend = repository.commit("Mend a crash", { "stock.c": MENDED, "tests/c.txt": NEIGHBOUR });
  const output = join(temporaryFolder(), "tasks.json");
  const mined = await mineTasks(evalMine.input.parse({ ...OPTIONS, tests: "^tests/", output }), context);
  expect(mined).toMatchObject({ tried: 2, leftOut: 1 });
  const blob = repository.git("rev-parse", `${mend}:tests/c.txt`);
  expect(JSON.parse(readFileSync(output, "utf8"))).toEqual([{ fix: mend, test: blob }]);

  const server = await startModelServer([
    edit("padding"),
    call("validate"),
    FINISH,
    { text: "It only pads. Different." },
  ]);
  const input = { ...OPTIONS, tasks: [output], model: "scripted", matchModel: "scripted", without: ["review"] };
  const evaluation = await evaluateFix(
    evalFix.input.parse({ ...input, withholdTest: true, predictions: `${output}.out` }),
    {
      ...{ client, validator, home: home.home, repository: repository.path, models: modelsAt(server) },
      index: (commit) => home.index(repository.path, { rev: [commit] }),
    },
  );
  expect(server.seen[0].text).not.toContain("put 3");
  expect(server.seen[2].last).toContain("crash-gone");
  expect(evaluation.results).toMatchObject([{ verdict: "still-crashes", resolved: 0, matches: false }]);
});
