import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { runOnce } from "../../src/contract/operations/run.js";
import { packageFile } from "../../src/data/package-file.js";
import { runTarget } from "../../src/lab/operations.js";
import { createSleeper } from "../lab/processes.js";
import { BUILD, createProject, MAIN, REPAIRED } from "../lab/project.js";
import { temporaryFolder } from "../support/repository.js";

const soon = { timeout: 60_000 };
const project = createProject();
const repair = project.diff({ "table.c": REPAIRED });
const workers: ChildProcess[] = [];
let redis: ChildProcess;
let queue: string;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function start(command: string, args: string[], ready: string) {
  const child = spawn(command, args, { cwd: temporaryFolder() });
  const chunks: Buffer[] = [];
  const output = () => chunks.join("");
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => chunks.push(text));
  await once(child, "spawn");
  await vi.waitFor(() => expect(output()).toContain(ready), soon);
  const jobs = (event: string) => [...output().matchAll(new RegExp(`${event} ([\\w-]{36})`, "g"))].map(([, id]) => id);
  return { child, jobs };
}

const workerArgs = (url: string) => [
  packageFile("dist/cli/main.js"),
  "worker",
  "--queue",
  url,
  "--lease",
  "3",
  "--home",
  temporaryFolder(),
];

async function startWorker(url = queue) {
  const worker = await start(process.execPath, workerArgs(url), "waiting for jobs");
  workers.push(worker.child);
  return worker;
}

async function startRedis(port: number, ...options: string[]) {
  const args = ["--port", `${port}`, "--bind", "127.0.0.1", "--save", "", ...options];
  return { url: `redis://127.0.0.1:${port}`, child: (await start("redis-server", args, "Ready")).child };
}

beforeAll(async () => {
  ({ url: queue, child: redis } = await startRedis(await freePort()));
});
afterEach(() => {
  for (const worker of workers.splice(0)) worker.kill("SIGKILL");
});
afterAll(() => void redis?.kill());

test("a single run goes through the queue too", async () => {
  await startWorker();
  const input = runOnce.input.parse({ queue, build: BUILD, run: "echo started; ./prog" });
  expect(await runTarget(input, { home: project.home, cwd: project.path })).toMatchObject({
    outcome: "crashed",
    output: expect.stringMatching(/^started/),
    crashes: [{ function: "total" }],
    notes: [expect.stringContaining("Run by the worker")],
  });
});

test("two workers, one killed in the middle of a job: every job finishes once", async () => {
  const [doomed, survivor] = await Promise.all([startWorker(), startWorker()]);
  const patches = [repair, project.diff({ "main.c": `${MAIN}\n` }), project.diff({ "main.c": "oops\n" }), repair];
  const options = { queue, remote: `file://${project.path}`, build: `sleep 0.5; ${BUILD}` };
  const results = Promise.all(patches.map((patch) => project.validate(patch, options)));
  await expect.poll(() => doomed.jobs("started"), soon).toHaveLength(1);
  doomed.child.kill("SIGKILL");

  expect((await results).map(({ verdict }) => verdict)).toEqual([
    "crash-gone",
    "still-crashes",
    "build-failed",
    "crash-gone",
  ]);
  await expect.poll(() => survivor.jobs("finished")).toHaveLength(4);
  expect(new Set(survivor.jobs("finished")).size).toBe(4);
  expect(survivor.jobs("finished")).toContain(doomed.jobs("started")[0]);
  expect(doomed.jobs("finished")).toEqual([]);
});

test("a worker trusts no patch, passes errors back, and stops for a cancel or a signal", async () => {
  const worker = await startWorker();
  expect((await project.validate({ Makefile: "all:\n" }, { queue })).summary).toContain("Refused");
  await expect(project.validate(repair, { queue, build: "false" })).rejects.toMatchObject({ code: "broken-baseline" });
  await expect(project.validate(repair, { queue, remote: temporaryFolder() })).rejects.toThrow(/could not be fetched/);

  const { command, alive } = createSleeper();
  for (const stop of ["cancel", "signal"]) {
    const cancel = new AbortController();
    const running = project.validate(repair, { queue, build: command, signal: cancel.signal });
    await expect.poll(alive, soon).toBe(1);
    if (stop === "signal") {
      worker.child.kill("SIGTERM");
      await once(worker.child, "close");
      expect(worker.jobs("returned")).toHaveLength(1);
    }
    cancel.abort();
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    await expect.poll(alive, soon).toBe(0);
  }
});

test("a job outlasts a restart of Redis, and a cancel does not wait for it", async () => {
  const port = await freePort();
  const durable = ["--appendonly", "yes", "--dir", temporaryFolder()];
  let server = await startRedis(port, ...durable);
  onTestFinished(() => void server.child.kill());
  await startWorker(server.url);
  const stages = new Set<string>();
  const cancel = new AbortController();
  const options = { queue: server.url, build: `sleep 2; ${BUILD}` };
  const kept = project.validate(repair, { ...options, onProgress: ({ stage }) => stages.add(stage) });
  await expect.poll(() => stages.has("build"), soon).toBe(true);
  const waiting = project.validate(repair, {
    ...options,
    signal: cancel.signal,
    onProgress: () => server.child.kill(),
  });
  await once(server.child, "close");
  await sleep(1000);
  cancel.abort();
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });

  // Several leases long.
  await sleep(15_000);
  server = await startRedis(port, ...durable);
  expect((await kept).verdict).toBe("crash-gone");
});

test.each([
  ["a replica", () => ["--replicaof", "127.0.0.1", new URL(queue).port], /read-only replica/],
  ["a cluster's node", async () => ["--cluster-enabled", "yes", "--cluster-port", `${await freePort()}`], /cluster/],
  ["a password", () => ["--requirepass", "swordfish"], /NOAUTH/],
])("a worker and a caller both refuse %s at once", async (_name, options, cause) => {
  const { url, child } = await startRedis(await freePort(), ...(await options()));
  onTestFinished(() => void child.kill());
  const worker = spawnSync(process.execPath, workerArgs(url), { encoding: "utf8", ...soon });
  expect(worker).toMatchObject({ status: 3, stderr: expect.stringMatching(cause) });
  await expect(project.validate(repair, { queue: url })).rejects.toThrow(cause);
});

test("a Redis that is gone is one clear line, without the password", async () => {
  redis.kill();
  await once(redis, "close");
  const attempt = project.validate(repair, { queue: queue.replace("//", "//user:swordfish@") });
  await expect(attempt).rejects.toMatchObject({ exitCode: 3, message: expect.not.stringContaining("swordfish") });
});
