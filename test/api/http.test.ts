import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { CallerError, createClient, EnvironmentError } from "../../src/contract/index.js";
import { JOB_KINDS } from "../../src/contract/jobs.js";
import { BODY_LIMIT_BYTES } from "../../src/contract/limits.js";
import { queries } from "../../src/contract/queries.js";
import { faultline, serve, type TestServer } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRingProject, REPORT } from "../support/ring-project.js";

const TOKEN = "a-token-for-tests";
const authorization = `Bearer ${TOKEN}`;
let project: Awaited<ReturnType<typeof createRingProject>>;
let server: TestServer;

beforeAll(async () => {
  project = await createRingProject();
  server = await serve({ home: project.home, env: { FAULTLINE_TOKEN: TOKEN } }, ["--allow-host", "faultline.test"]);
});

/** Node's own client, because `fetch` will not send a Host of our choosing. */
async function send(path: string, headers: Record<string, string> = { authorization }, body?: string) {
  const outgoing = request(server.url + path, { method: body === undefined ? "GET" : "POST", headers, agent: false });
  const [reply] = await once(outgoing.on("error", () => {}).end(body), "response");
  return { status: reply.statusCode, headers: reply.headers, body: JSON.parse(await text(reply)) };
}

describe("queries", () => {
  test("a query is a GET with the command's names, and a report is the body of a POST", async () => {
    const { body } = await send("/v1/def?name=ring_sum&repo=ring&rev=v1");
    expect(body.results[0]).toMatchObject({ name: "ring_sum", kind: "function", path: "ring.c", startLine: 8 });
    expect(body.commit).toBe(project.repository.git("rev-parse", "v1"));
    const triage = await send("/v1/triage?limit=1", { authorization }, REPORT);
    expect(triage.body.commits).toMatchObject([{ sha: project.culprit }]);
    const json = { authorization, "content-type": "application/json" };
    expect((await send("/v1/triage", json, JSON.stringify({ report: REPORT, limit: 1 }))).body).toEqual(triage.body);
  });

  test("the client carries lists, switches and awkward text, and a cursor gives the rest", async () => {
    const input = { pattern: "SLOTS; i\\+\\+|& #|%20|INT MAIN", ignoreCase: true, path: ["ring.c", "main.c"] };
    const first = await server.client.query("grep", { ...input, limit: 1 });
    const second = await server.client.query("grep", { ...input, limit: 1, cursor: first.next! });
    expect([first, second]).toMatchObject([
      { results: [{ path: "main.c", line: 3 }], truncated: true },
      { results: [{ path: "ring.c", line: 13 }], truncated: false, next: null },
    ]);
  });

  test("revisions come in pages", async () => {
    const { results, next } = await server.client.query("revisions", { limit: 1 });
    const rest = await server.client.query("revisions", { cursor: next! });
    expect([...results, ...rest.results]).toEqual((await server.client.query("revisions", {})).results);
  });

  test("a query that is handed to a slower thread is answered in full", async () => {
    expect((await server.client.query("def", { name: "ring_smu" })).suggestions).toEqual(["ring_sum"]);
  });

  test("the longest text that `similar` takes fits in a request", async () => {
    expect((await server.client.query("similar", { text: "環".repeat(10_000) })).repo).toBe("ring");
  });

  test.each([
    ["/v1/def", 400, 'The parameter "name" is missing.'],
    ["/v1/def?name=a&name=b", 400, 'The parameter "name" takes only one value.'],
    ["/v1/def?name=a&limit=ten", 400, 'The parameter "limit" must be a number.'],
    ["/v1/def?name=a&revision=v1", 400, 'The parameter "revision" is unknown.'],
    [`/v1/history?name=${"a".repeat(501)}`, 400, "500 characters"],
    ["/v1/grep?pattern=(", 400, "pattern"],
    ["/v1/def?name=a&rev=v9", 404, "v9"],
    ["/v1/triage", 405, "does not take GET"],
    ["/v1/nothing", 404, "There is no route"],
    ["/v1/jobs/123", 404, "There is no job"],
    ["/v1/jobs/123/cancel", 405, "does not take GET"],
    ["/v1/jobs?cursor=123", 400, "cursor"],
    ["/v1/runs/123", 404, "No run"],
  ])("%s is refused as a problem", async (path, status, problem) => {
    const reply = await send(path);
    expect(reply.headers["content-type"]).toBe("application/problem+json");
    expect(reply).toMatchObject({ status, body: { status, problem: expect.stringContaining(problem) } });
    expect(Object.keys(reply.body)).toEqual(expect.arrayContaining(["type", "title", "detail", "remedy"]));
  });

  test("the client throws typed errors", async () => {
    const refusal = await server.client.query("parse", { report: "all is well" }).catch((error) => error);
    expect(refusal).toBeInstanceOf(CallerError);
    expect(refusal).toMatchObject({ code: "no-crash", exitCode: 1 });
    const proxy = createClient({ baseUrl: server.url, fetch: () => new Response("<h1>Bad gateway", { status: 502 }) });
    await expect(proxy.query("revisions", {})).rejects.toBeInstanceOf(EnvironmentError);
    const fetch = () => Response.json({ code: "of-the-future", problem: "No.", remedy: "Wait." }, { status: 429 });
    await expect(createClient({ baseUrl: server.url, fetch }).settings()).rejects.toThrow("No. Wait.");
  });

  test("a tag that is indexed while the server runs can be asked at once", async () => {
    project.repository.commit("Add a helper", { "more.c": "int ring_more(void)\n{\n\treturn 1;\n}\n" });
    project.repository.git("tag", "v3");
    await expect(server.client.query("def", { name: "ring_more", rev: "v3" })).rejects.toThrow("v3");
    await createHome(project.home).index(project.repository.path, { rev: ["v3"] });
    expect((await server.client.query("def", { name: "ring_more", rev: "v3" })).results).toHaveLength(1);
  });

  test("the OpenAPI document has every operation, and no local option", async () => {
    const { paths } = (await send("/openapi.json", {})).body;
    for (const [name, { body }] of Object.entries(queries))
      expect(paths[`/v1/${name}`]).toHaveProperty(body ? "post" : "get");
    for (const kind of JOB_KINDS) expect(paths[`/v1/${kind}`].post.responses).toHaveProperty("202");
    expect(paths["/v1/jobs/{id}/cancel"].post.parameters).toMatchObject([{ name: "id", in: "path", required: true }]);
    expect(paths["/v1/def"].get.parameters[0]).toMatchObject({ name: "name", in: "query", required: true });
    expect(JSON.stringify(paths["/v1/triage"].post.parameters)).not.toContain("vmlinux");
    const { properties } = paths["/v1/validate"].post.requestBody.content["application/json"].schema;
    expect(Object.keys(properties)).toEqual(["patch", "report", "repo", "rev", "target"]);
  });
});

describe("guards", () => {
  test.each(["/v1/revisions", "/v1/jobs", "/v1/settings", "/mcp"])("%s needs the token", async (path) => {
    expect(await send(path, {})).toMatchObject({ status: 401, headers: { "www-authenticate": "Bearer" } });
    expect((await send(path, { authorization: `${authorization}x` })).status).toBe(401);
  });

  test("the health check needs none", async () => {
    expect(await send("/healthz", {})).toMatchObject({ status: 200, body: { status: "ok" } });
  });

  test.each([
    [{ host: "localhost:1" }, 200],
    [{ host: "[::1]:1" }, 200],
    [{ host: "faultline.test", origin: "https://faultline.test" }, 200],
    [{ host: "localhost:1", origin: "http://localhost:1", "sec-fetch-site": "same-origin" }, 200],
    [{ host: "not a name" }, 400],
    [{ host: "other.test" }, 403],
    [{ host: "localhost.other.test" }, 403],
    [{ origin: "http://other.test" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "localhost:1", origin: "http://localhost:2" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
  ])("the headers %o give %i", async (headers, status) => {
    expect((await send("/v1/revisions", { authorization, ...headers })).status).toBe(status);
  });

  test("an address that others can reach is refused without a token", async () => {
    const { status, stderr } = await faultline(["serve", "--host", "0.0.0.0", "--port", "0"], project);
    expect([status, stderr]).toEqual([2, expect.stringContaining("FAULTLINE_TOKEN")]);
  });

  test.each([
    ["/v1/triage?vmlinux=vmlinux", REPORT],
    ["/v1/validate?build=true", "a patch"],
    ["/v1/fix", JSON.stringify({ report: REPORT, run: "true" })],
    ["/v1/fix", JSON.stringify({ report: REPORT, unsandboxed: true })],
    ["/v1/index", JSON.stringify({ repo: "ring", embeddingUrl: "http://localhost" })],
  ])("%s takes no command, address or file", async (path, body) => {
    const headers = { authorization, "content-type": body.startsWith("{") ? "application/json" : "text/plain" };
    expect((await send(path, headers, body)).body.problem).toContain("only on the command line");
  });

  test("a repository can only be named", async () => {
    const repo = project.repository.path;
    await expect(server.client.query("def", { name: "main", repo })).rejects.toMatchObject({ code: "not-indexed" });
    await expect(server.client.jobs.start("index", { repo })).rejects.toMatchObject({ code: "not-indexed" });
  });

  test("a body over the limit is refused before it is read", async () => {
    const reply = await send("/v1/parse", { authorization, "content-length": String(BODY_LIMIT_BYTES + 1) }, "x");
    expect(reply).toMatchObject({ status: 413, body: { code: "too-large" } });
  });

  test("a port in use is one line", async () => {
    const { status, stderr } = await faultline(["serve", "--port", server.port], project);
    expect([status, stderr]).toEqual([3, expect.stringMatching(/^faultline: Cannot listen .* in use\. .*\n$/)]);
  });

  test("the log is JSON lines without the token or any parameter, and the shutdown is clean", async () => {
    expect(await server.stop()).toBe(0);
    const entries = server.logLines.map((line) => JSON.parse(line));
    expect(entries).toContainEqual(expect.objectContaining({ event: "request", path: "/v1/def", status: 200 }));
    expect(entries.at(-1).event).toBe("stopped");
    expect(server.logLines.join()).not.toMatch(new RegExp(`${TOKEN}|ring_sum`));
  });
});

test("a slow query delays no other, and its deadline stops the work", async () => {
  const letters = Array.from({ length: 100_000 }, (_, index) => "ab"[(Math.sin(index) * 1e6) & 1]).join("");
  const { home } = await createRingProject(undefined, { "letters.txt": `${letters}\n`.repeat(60) });
  const { client, pid } = await serve({ home }, ["--deadline", "2"]);
  await client.query("def", { name: "ring_sum" });
  let ended = false;
  const slow = client.query("grep", { pattern: "[ab]*a[ab]{900}[^ab]" }).catch((error) => {
    ended = true;
    return error;
  });
  expect((await client.query("def", { name: "ring_sum" })).results).toHaveLength(1);
  expect(ended).toBe(false);
  expect(await slow).toMatchObject({ code: "deadline" });

  const cpuTicks = () => Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")[13]);
  async function isIdle() {
    const before = cpuTicks();
    await sleep(300);
    return cpuTicks() === before;
  }
  await expect.poll(isIdle, { timeout: 20_000 }).toBe(true);
  const childrenOf = (thread: string) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8");
  expect(readdirSync(`/proc/${pid}/task`).map(childrenOf).join(""), "processes left by the ended thread").toBe("");
  expect((await client.query("grep", { pattern: "int main" })).results).toHaveLength(1);
});
