import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import type { JobEvent } from "../../src/contract/index.js";
import { configured, faultline, type Place, serve, type TestServer } from "../support/command-line.js";
import { temporaryFolder } from "../support/repository.js";
import { createRingProject, REPORT, TARGET } from "../support/ring-project.js";

const folder = temporaryFolder();
const [gate, waiting] = [join(folder, "gate"), join(folder, "waiting")];
/** Its build records its process and waits for the gate, so that a test can act while the job runs. */
const gated = { ...TARGET, build: `echo $$ > ${waiting}; until [ -e ${gate} ]; do sleep 0.1; done; ${TARGET.build}` };

let project: Awaited<ReturnType<typeof createRingProject>>;
let place: Place;
let server: TestServer;

beforeAll(async () => {
  project = await createRingProject();
  place = { home: project.home, env: configured({ repos: { ring: { targets: { asan: TARGET, gated } } } }) };
  server = await serve(place);
});

async function eventsOf(id: string) {
  const events: JobEvent[] = [];
  for await (const event of server.client.jobs.follow(id)) {
    events.push(event);
  }
  return events;
}

const statesOf = (events: JobEvent[]) => events.flatMap((event) => (event.type === "state" ? event.state : []));

/** The process of the build that waits at the gate. */
async function waitingBuild() {
  await expect.poll(() => existsSync(waiting) && readFileSync(waiting, "utf8"), { timeout: 60_000 }).toMatch(/\d\n/);
  const pid = readFileSync(waiting, "utf8").trim();
  rmSync(waiting);
  return pid;
}

async function expectGone(pid: string) {
  const isAlive = () => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  await expect.poll(isAlive, { timeout: 30_000 }).toBe(false);
}

test("the settings name the targets and keep their commands back", async () => {
  const targets = ["asan", "gated"].map((name) => ({ name, kind: "program" }));
  expect((await server.client.settings()).repos).toEqual([{ name: "ring", targets, defaultTarget: null, model: null }]);
});

test("what is bound to fail is refused at once, and makes no job", async () => {
  const { jobs } = server.client;
  await expect(jobs.start("validate", { patch: project.patch })).rejects.toThrow("asan, gated");
  await expect(jobs.start("validate", { patch: project.patch, target: "constructor" })).rejects.toThrow("no target");
  await expect(jobs.start("fix", { report: "all is well" })).rejects.toMatchObject({ code: "no-crash" });
  await expect(jobs.start("fix", { report: REPORT, crash: 2 })).rejects.toThrow("no crash 2");
  expect((await jobs.list()).results).toEqual([]);
});

test("a fix is started with the report as its body, and followed to its patch", async () => {
  const response = await fetch(`${server.url}/v1/fix?target=asan`, { method: "POST", body: REPORT });
  const { id, title } = (await response.json()) as { id: string; title: string };
  expect([response.status, response.headers.get("location")]).toEqual([202, `/v1/jobs/${id}`]);
  expect(title).toContain("ring_sum");

  const events = await eventsOf(id);
  expect(statesOf(events)).toEqual(["queued", "running", "done"]);
  expect(events).toContainEqual({
    type: "run",
    event: expect.objectContaining({ type: "candidate", origin: "revert" }),
  });
  expect(await server.client.jobs.get(id)).toMatchObject({
    verdict: "crash-gone",
    result: { patch: expect.stringContaining("+\tfor (int i = 0; i < slots; i++)") },
  });
  expect(await eventsOf(id)).toEqual(events);

  const eventsAfter = (last: string) =>
    fetch(`${server.url}/v1/jobs/${id}/events`, { headers: { "last-event-id": last } });
  const lastId = (await (await eventsAfter("0")).text()).match(/(?<=^id: )\d+/gm)!.at(-1)!;
  expect((await eventsAfter(lastId)).status).toBe(204);
  const [run] = (await server.client.runs.list()).results;
  expect(await server.client.runs.get(run!.id)).toMatchObject({ verdict: "crash-gone", title });
});

test("the command line hands indexing to the server, and a failure comes back with its exit code", async () => {
  project.repository.git("tag", "v3", project.repository.commit("Add notes", { NOTES: "a new file\n" }));
  const args = ["index", project.repository.path, "--only", "code", "--server", server.url, "--json", "--rev"];
  const { stdout } = await faultline([...args, "v3"], { home: temporaryFolder() });
  expect(JSON.parse(stdout)).toMatchObject({ repo: "ring", revisions: [{ rev: "v3" }] });
  expect((await server.client.query("grep", { pattern: "a new file", rev: "v3" })).results).toHaveLength(1);

  expect(await faultline([...args, "v9"], place)).toMatchObject({ status: 2, stderr: expect.stringContaining("v9") });
  const page = await server.client.jobs.list({ limit: 2 });
  expect(page.results.map(({ title, state }) => [title, state])).toEqual([
    ["v9", "failed"],
    ["v3", "done"],
  ]);
  const shown = await faultline(["jobs", "show", page.results[0]!.id, "--server", server.url], place);
  expect(shown.stdout).toContain('has no revision "v9"');
  expect(await server.client.jobs.list({ cursor: page.next! })).toMatchObject({
    results: [{ kind: "fix" }],
    next: null,
  });
});

test("cancelling ends a running job's build, and keeps a queued job from starting", async () => {
  const start = () => server.client.jobs.start("validate", { patch: project.patch, target: "gated" });
  const [first, second] = [await start(), await start()];
  const build = await waitingBuild();
  await server.client.jobs.cancel(second.id);
  expect((await server.client.jobs.cancel(first.id)).state).toBe("cancelled");
  await expectGone(build);
  expect(statesOf(await eventsOf(first.id))).toEqual(["queued", "running", "cancelled"]);
  expect(statesOf(await eventsOf(second.id))).toEqual(["queued", "cancelled"]);
});

test("a job survives a shutdown and a kill, and whoever follows it misses nothing", async () => {
  const { id } = await server.client.jobs.start("validate", { patch: project.patch, target: "gated" });
  const following = eventsOf(id);
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const build = await waitingBuild();
    await server.stop(signal);
    await expectGone(build);
    server = await serve(place, ["--port", server.port]);
  }
  writeFileSync(gate, "");
  expect(statesOf(await following)).toEqual(["queued", "running", "queued", "running", "running", "done"]);
  expect(await server.client.jobs.get(id)).toMatchObject({ title: "ring.c", verdict: "crash-gone" });
  expect((await server.client.jobs.cancel(id)).state).toBe("done");
});
