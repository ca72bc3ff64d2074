import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluateFix } from "../../src/agent/eval/evaluate.js";
import { passAt } from "../../src/agent/eval/metrics.js";
import { readTasks } from "../../src/agent/eval/tasks.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { evalFix } from "../../src/contract/operations/eval-fix.js";
import { call, type Reply, type Seen, startModelServer } from "../support/model-server.js";
import { temporaryFolder } from "../support/repository.js";
import { BUILD, DONE, OPEN, openExample, propose, RIGHT_EDIT, RUN, type Script } from "./example.js";

function taskFile(content: unknown, prefix = "") {
  const path = join(temporaryFolder(), "tasks.json");
  writeFileSync(path, prefix + JSON.stringify(content, null, 1).replaceAll("\n", "\r\n"));
  return path;
}

test("both spellings and all three layouts give the same task", async () => {
  const dashed = {
    ...{ id: "a", parent_of_fix_commit: "abc", raw_crash_report: "BUG", patch: "+++ b/x.c\n", patchMessage: "Why." },
    crashes: [
      { "kernel-config-data": "CONFIG_A=y", "c-reproducer": "/text?tag=ReproC&x=1" },
      { "kernel-config": "https://syzkaller.example.org/text?tag=KernelConfig&x=1", "c-reproducer-data": "other" },
      { "kernel-config-data": "CONFIG_B=y", "c-reproducer-data": "old", "fixed-c-reproducer-data": "new" },
    ],
  };
  const camel = {
    ...{
      bugId: "a",
      parentOfFixCommit: "abc",
      rawCrashReport: "BUG",
      patchModifiedFiles: ["x.c"],
      patchMessage: "Why.",
      other: 1,
    },
    crashes: [{ kernelConfig: "CONFIG_B=y", cReproducer: "new", fixedCReproducer: null, architecture: "amd64" }],
  };
  const problem = {
    id: "a",
    rev: "abc",
    report: "BUG",
    config: "CONFIG_B=y",
    reproducer: "new",
    architecture: "amd64",
  };
  for (const file of [taskFile(dashed), taskFile([camel], "\uFEFF"), taskFile({ dataset: [dashed] })]) {
    expect(await readTasks([file], undefined)).toMatchObject([
      { problem, solution: { files: ["x.c"], message: "Why." } },
    ]);
  }
  await expect(readTasks([taskFile([{ id: "a" }])], undefined)).rejects.toThrow(
    /Entry 1 .* parentOfFixCommit is missing/,
  );
  const empty = taskFile([]);
  writeFileSync(empty, "\n");
  await expect(readTasks([empty], undefined)).rejects.toThrow(/is empty/);
  await expect(readTasks([taskFile([dashed, camel])], undefined)).rejects.toThrow(/Two tasks/);
});

test("pass@k is the chance that k attempts hold a success", () => {
  expect([1, 2, 3, 4].map((k) => passAt(k, { attempts: 4, resolved: 2 }))).toEqual([0.5, expect.closeTo(5 / 6), 1, 1]);
  expect(passAt(3, { attempts: 3, resolved: 0 })).toBe(0);
});

test("an evaluation hides the answer, survives a spent quota, writes predictions and scores them", async () => {
  const example = await openExample(({ commit }) =>
    commit("cache: SECRET fix of drop_oldest\n\n same_key+0x1/0x2", { "cache.c": "" }),
  );
  const task = {
    id: "lru-1",
    parent_of_fix_commit: example.repository.git("rev-parse", "HEAD^"),
    raw_crash_report: example.report,
    patch_modified_files: ["cache.c", "cache.h"],
    patchMessage: `SECRET: drop_oldest() and list_init() forget no_such_name.\n\nFixes: ${example.culprit.slice(0, 12)}`,
  };
  const tasks = [taskFile([task, { ...task, id: "lost", parent_of_fix_commit: "0".repeat(40) }])];
  const predictions = join(temporaryFolder(), "predictions.json");
  const options = { model: "scripted", trajectories: 2, paper: true, without: ["filter"], build: BUILD, run: RUN };
  async function evaluate(script: Script) {
    const server = await startModelServer(script);
    const answer = await evaluateFix(evalFix.input.parse({ tasks, predictions, ...options }), {
      ...{ client: example.client, validator: example.validator, home: example.home.home, models: modelsAt(server) },
      repository: example.repository.path,
      index: (commit) => example.home.index(example.repository.path, { rev: [commit] }),
    });
    expect(JSON.stringify(server.seen)).not.toContain("SECRET");
    return answer;
  }

  const history = call("search_commits", { pattern: "table_remove|drop_oldest" });
  const quota = { status: 429, error: { message: "Over.", code: "insufficient_quota" } };
  // The first call goes alone, so its trajectory is the one that opens the definition and goes on to a patch.
  let isStarted = false;
  const reply =
    (ofTheOther: Reply) =>
    ({ tools, text }: Seen) => {
      const isFirst = !isStarted;
      isStarted = true;
      if (isFirst) return OPEN;
      if (!text.includes("cache->dropped++")) return tools.includes("done") ? ofTheOther : {};
      return !tools.includes("done") ? propose([RIGHT_EDIT]) : text.includes("[#2]") ? DONE : history;
    };
  await expect(evaluate(Array(20).fill(reply(quota)))).rejects.toThrow(/quota/);
  const answer = await evaluate(Array(20).fill(reply(DONE)));
  expect(answer).toMatchObject({
    tasks: 2,
    passAtK: [0.25, 0.5],
    fileRecall: 0.5,
    symbolOverlap: 0.25,
    commitOverlap: 0.5,
  });
  expect(answer.results[1]).toMatchObject({ verdict: null, problem: expect.stringContaining("has no revision") });
  expect(JSON.parse(readFileSync(predictions, "utf8"))).toEqual({
    "lru-1": expect.stringContaining("+\ttable_remove"),
  });
  expect(await evaluate([])).toEqual(answer);
});
