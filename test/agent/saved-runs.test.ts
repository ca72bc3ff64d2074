import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { listRuns, readRun } from "../../src/data/runs/read-runs.js";
import { openSavedRun } from "../../src/data/runs/saved-run.js";
import { call, KEY, startModelServer } from "../support/model-server.js";
import { temporaryFolder } from "../support/repository.js";
import { type Example, finish, MEND, openExample, READ, review, TARGET, UNREVIEWED } from "./example.js";

let example: Example;
beforeAll(async () => {
  example = await openExample();
});

const SEARCH = call("grep", { pattern: "table_remove" });

test("a run that is killed resumes without asking again, is listed and shown, and saves no key", async () => {
  const { home } = example.home;
  const cli = [packageFile("dist/cli/main.js"), "--home", home];
  const kill = () => {
    child.kill("SIGKILL");
    return { hang: true };
  };
  const server = await startModelServer([MEND, SEARCH, kill]);
  const env = { PATH: process.env.PATH, HOME: home, OPENAI_BASE_URL: server.baseUrl, OPENAI_API_KEY: KEY };
  const child = spawn(process.execPath, [...cli, "fix", "-", "--model", "scripted", "--without", "review"], {
    env,
    cwd: home,
  });
  child.stdin.end(example.report);
  await once(child, "close");
  const [killed] = listRuns(home, { limit: 1 }).results;
  expect(killed).toMatchObject({ kind: "fix", status: "unfinished", model: "scripted" });
  const folder = join(home, "runs", killed!.id);
  appendFileSync(join(folder, "journal.jsonl"), '\n{"key":"half writ');

  const resumed = await example.run([READ, finish()], { ...UNREVIEWED, fresh: false });
  expect(resumed).toMatchObject({ run: killed!.id, verdict: "unvalidated", usage: { calls: 4 } });
  expect(resumed.seen[0]!.body).toEqual(server.seen[2]!.body);
  expect(readFileSync(join(folder, "fix.patch"), "utf8")).toBe(resumed.patch);
  for (const name of readdirSync(folder)) expect(readFileSync(join(folder, name), "utf8")).not.toContain(KEY);

  const shown = spawnSync(process.execPath, [...cli, "runs", "show", killed!.id.slice(0, 6)], {
    env,
    encoding: "utf8",
  });
  expect(shown.stdout).toMatch(/unvalidated[\s\S]*grep pattern="table_remove"[\s\S]*\+\ttable_remove/);
  expect((await example.run([MEND, finish()], { ...UNREVIEWED, fresh: false })).run).not.toBe(killed!.id);
});

test("near the token limit the model is told to finish; at it the run stops, and a higher one resumes it", async () => {
  const options = { model: "counted", fresh: false };
  const stopped = await example.run([READ, MEND, finish()], { ...options, maxTokens: 2500 });
  expect(stopped.seen[2]!.last).toContain("This is your last step");
  expect(stopped).toMatchObject({ verdict: "unvalidated", stopped: "tokens", usage: { calls: 3 } });
  const resumed = await example.run([review()], { ...options, maxTokens: 100_000 });
  expect(resumed).toMatchObject({
    run: stopped.run,
    stopped: null,
    candidates: [{ review: { judgement: "removes-cause" } }],
  });
});

test("the step limit ends the loop, and the time limit ends a call that hangs", async () => {
  const reading = ["main", "execute", "cache_put", "table_find", "same_key"].map((name) => call("read", { name }));
  expect((await example.run(reading, { maxSteps: 1, repairs: 0 })).usage.calls).toBe(4);
  expect((await example.run([READ, { hang: true }], { maxMinutes: 0.03 })).stopped).toBe("time");
});

test("a cancelled run rejects, and can be resumed", async () => {
  const stop = new AbortController();
  const cancel = () => {
    stop.abort();
    return { hang: true };
  };
  await expect(example.run([READ, cancel], { model: "cancelled" }, { signal: stop.signal })).rejects.toThrow(/abort/);
  expect(listRuns(example.home.home, { limit: 1 }).results[0]).toMatchObject({
    model: "cancelled",
    status: "unfinished",
  });
});

test("a run that had a reproducer is not resumed without one", async () => {
  const spent = { status: 402 };
  await expect(example.run([spent], { model: "writer" }, { target: TARGET })).rejects.toThrow(/quota/);
  const [stopped] = listRuns(example.home.home, { limit: 1 }).results;
  const later = await example.run([MEND, finish()], { ...UNREVIEWED, model: "writer", fresh: false });
  expect(later.run).not.toBe(stopped!.id);
});

test("a run that is being worked on is listed as running, and is not resumed beside it", () => {
  const home = temporaryFolder();
  const task = { kind: "fix", title: "t", repo: "r", commit: "c", model: null, fingerprint: "f" } as const;
  const statuses = () => listRuns(home, { limit: 0 }).results.map(({ status }) => status);
  const [first, second] = [0, 1].map(() => openSavedRun(home, task, { fresh: false }));
  expect([second!.resumed, statuses()]).toEqual([false, ["running", "running"]]);
  for (const run of [first, second]) run!.close();
  expect(statuses()).toEqual(["unfinished", "unfinished"]);
});

test("a run in a newer format is refused, and hides no other", async () => {
  const { home } = example.home;
  const { run } = await example.run(null);
  const count = listRuns(home, { limit: 0 }).results.length;
  writeFileSync(join(home, "runs", run, "run.json"), '{"format": 99}');
  expect(() => readRun(home, { id: run })).toThrow(/newer Faultline wrote/);
  expect(listRuns(home, { limit: 0 })).toMatchObject({
    results: { length: count - 1 },
    notes: [expect.stringContaining(run)],
  });
  expect(() => readRun(home, { id: "../runs" })).toThrow(/No run/);
});
