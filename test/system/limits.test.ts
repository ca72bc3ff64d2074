// docs/limits.md lists the limits. Processor time is capped and not the clock, which a busy machine stretches.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { embeddingsServer } from "../semantic/servers.js";
import { configured, environmentOf, MAIN_FILE, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";
import { createRingProject, REPORT } from "../support/ring-project.js";

const CAPS = [`--data=${2 ** 30}`, "--cpu=15", "--core=0"];
const { home, repository, patch } = await createRingProject();
const folder = temporaryFolder();
const endpoint = await embeddingsServer();
const MCP_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);

function file(name: string, content: string | { mebibytes: number }) {
  const path = join(folder, name);
  writeFileSync(path, typeof content === "string" ? content : "");
  if (typeof content !== "string") truncateSync(path, content.mebibytes * 2 ** 20 + 1);
  return path;
}

function endless() {
  const block = Buffer.alloc(2 ** 16, "a");
  const stream: Readable = new Readable({ read: () => setImmediate(() => stream.push(block)) });
  return stream;
}

async function capped(args: string[], env: Record<string, string> = {}, input = Readable.from([])) {
  const child = spawn("prlimit", [...CAPS, process.execPath, MAIN_FILE, ...args], {
    cwd: repository.path,
    env: environmentOf({ home, env }),
  });
  input.pipe(child.stdin.on("error", () => {}));
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { status, stdout, stderr };
}

describe("the command line refuses", () => {
  const ENDLESS = "/dev/zero";
  const validate = ["validate", file("fix.patch", patch)];

  test.each([
    ["a large report", ["parse", file("large.log", { mebibytes: 128 })], /larger than 128 MiB/],
    ["an endless report", ["triage", ENDLESS], /larger than 128 MiB/],
    ["an endless patch", ["validate", ENDLESS, "--build", "true"], /larger than 16 MiB/],
    ["an endless diff", ["introduced-diff", ENDLESS], /larger than 16 MiB/],
    ["an endless kernel config", [...validate, "--config", ENDLESS], /larger than 32 MiB/],
    ["an endless reproducer", [...validate, "--config", file("config", "CONFIG_A=y"), "--repro", ENDLESS], /32 MiB/],
    ["a large task file", ["eval", "fix", file("large.json", { mebibytes: 500 })], /larger than 500 MiB/],
    ["a deeply nested task file", ["eval", "fix", file("deep.json", nested(1e6))], /not a kBench task/],
    ["a long pattern", ["grep", "a".repeat(2001)], /2000/],
    ["deeply nested groups", ["grep", `${"(".repeat(101)}a${")".repeat(101)}`], /nest more than 100/],
    ["a large count", ["commits", "a{1001}"], /1000/],
    ["counts that multiply", ["grep", "((a{1000}){1000}){1000}"], /1000/],
    ["a long path", ["outline", "a".repeat(4097)], /4096/],
    ["a long glob", ["grep", "a", "--path", "*a".repeat(2049)], /4096/],
    ["a long revision", ["index", ".", "--rev", "a".repeat(4097)], /4096/],
    ["many frames", ["quoting", ...Array(201).fill("a")], /200/],
    ["a long name", ["def", "a".repeat(501)], /500/],
    ["a long description", ["similar", "a".repeat(10_001)], /10000/],
    ["a long question", ["ask", "a".repeat(20_001)], /20000/],
  ])("%s", async (_, args, cause) => {
    expect(await capped(args)).toMatchObject({ status: 2, stderr: expect.stringMatching(cause) });
  });

  const fix = ["fix", file("report.txt", REPORT)];
  test.each([
    ["--depth", 12, ["call-paths", "main", "ring_alloc"]],
    ["--context", 100, ["grep", "a"]],
    ["--context", 100, ["show", "HEAD"]],
    ["--deadline", 86_400, ["serve"]],
    ["--parallel-jobs", 64, ["serve"]],
    ["--lease", 3600, ["worker", "--queue", `redis://${new URL(endpoint.options.embeddingUrl).host}`]],
    ["--runs", 1000, validate],
    ["--attempts", 1000, validate],
    ["--timeout", 86_400, validate],
    ["--jobs", 4096, validate],
    ["--parallel", 256, validate],
    ["--cpus", 255, validate],
    ["--max-steps", 200, fix],
    ["--max-candidates", 200, fix],
    ["--trajectories", 20, fix],
    ["--repairs", 20, fix],
    ["--max-minutes", 10_000, fix],
  ])("%s above %i", async (flag, most, args) => {
    expect(await capped([...args, flag, String(most + 1)])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(`${flag} .*\\b${most}\\b`),
    });
  });

  test.each([
    ["a report", ["parse", "-"], /larger than 128 MiB/],
    ["an MCP message", ["mcp"], /larger than 16 MiB/],
  ])("%s that never ends on standard input", async (_, args, cause) => {
    expect(await capped(args, {}, endless())).toMatchObject({ status: 2, stderr: expect.stringMatching(cause) });
  });

  test.each([
    ["an endless config file", ENDLESS, /larger than 1 MiB/],
    ["a deeply nested config file", file("config.json", `{"repos":${nested(400_000)}}`), /repos in/],
  ])("%s", async (_, FAULTLINE_CONFIG, cause) => {
    expect(await capped(validate, { FAULTLINE_CONFIG })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(cause),
    });
  });
});

describe("what is cut and not refused stays under the caps", () => {
  const crashesOf = async (log: string) =>
    JSON.parse((await capped(["parse", file("cut.log", log), "--json"])).stdout).crashes;

  test("a log of one long line, of many crashes, or of one deep stack", async () => {
    expect(await crashesOf(`${"BUG: ".repeat(4e6)}\n${REPORT}`)).toContainEqual(
      expect.objectContaining({ function: "ring_sum" }),
    );
    expect(await crashesOf(REPORT.repeat(20_000))).toHaveLength(1000);
    const frames = Array.from({ length: 100_000 }, (_, at) => ` step_${at}+0x1/0x2\n`).join("");
    expect(
      (await crashesOf(`BUG: KASAN: use-after-free in step_0+0x1/0x2\nCall Trace:\n${frames}`))[0].frames,
    ).toHaveLength(256);
  });

  test("source that nests or expands without end, and a file and a diff over 64 MiB", async () => {
    const nest = (open: string, close: string) => open.repeat(100_000) + close.repeat(100_000);
    const doubling = Array.from({ length: 40 }, (_, at) => `#define M${at + 1}(x) M${at}(x##a) M${at}(x##b)\n`).join(
      "",
    );
    const sources = [
      `int a = ${nest("{", "}")};`,
      `int b = ${nest("(", ")")};`,
      `void c(void) ${nest("{", "}")}`,
      nest("struct s {", "};"),
      nest("#if A\n", "#endif\n"),
      `#define M0(x) int x(void) { return 0; }\n${doubling}M40(f)`,
    ];
    const hard = createRepository("hard");
    hard.commit(
      "add",
      Object.fromEntries(sources.map((source, at) => [`${at}.c`, `${source}\nint after(void) { return 0; }\n`])),
    );
    hard.commit("import", { "large.h": `${"x".repeat(1023)}\n`.repeat(2 ** 16 + 1) });
    const place = ["--home", temporaryFolder(), "--json"];
    const indexed = await capped(["index", hard.path, "--only", "code,history", ...place]);
    expect(indexed.status, indexed.stderr).toBe(0);
    expect(JSON.parse(indexed.stdout).notes).toEqual([
      expect.stringContaining("over 64 MiB"),
      expect.stringContaining("over 64 MiB"),
    ]);
    expect(JSON.parse((await capped(["def", "after", "--repo", "hard", ...place])).stdout).results).toHaveLength(
      sources.length,
    );
  });

  test("generated source whose cost could grow faster than its size", async () => {
    const repeat = (make: (at: number) => string) => Array.from({ length: 50_000 }, (_, at) => make(at)).join("");
    const after = "\nint after(void) { return 0; }\n";
    const generated = createRepository("generated");
    generated.commit("add", {
      "one-line.c": `char *names[] = {${repeat((at) => `"name ${at}", `).repeat(5)}};${after}`,
      "redefined.c": repeat((at) => `#define M(x) int x;\nM(a${at})\n`) + after,
      "headers.c": `#if A\n${repeat((at) => `int f${at}(void)\n#elif B\n`)}#endif\n{ return 0; }${after}`,
      "never.c": repeat(() => "#if 0\n{\n") + repeat(() => "#endif\n") + after,
      "sizes.S": `${repeat((at) => `a${at}:\n`)}${repeat((at) => `.size a${at}, 4\n`)}after:\n`,
      "modules.rs": `${repeat((at) => `mod a${at} {\n`)}fn after() {}\n`,
      Kconfig: `${repeat((at) => (at % 10 ? `if A${at}\n` : `config B${at}\n`))}config after\n`,
    });
    const place = ["--home", temporaryFolder(), "--repo", "generated", "--json"];
    const indexed = await capped(["index", generated.path, "--only", "code", ...place.slice(0, 2)]);
    expect(indexed.status, indexed.stderr).toBe(0);
    const count = async (name: string) => JSON.parse((await capped(["def", name, ...place])).stdout).results.length;
    expect([await count("after"), await count("CONFIG_after")]).toEqual([6, 1]);
  });

  test("a build that prints without end", async () => {
    const args = ["validate", file("fix.patch", patch), "--build", "yes", "--run", "true", "--unsandboxed"];
    expect(await capped(args)).toMatchObject({ status: 3, stderr: expect.stringMatching(/does not build/) });
  });
});

describe("the server refuses, and goes on serving", async () => {
  await createHome(home).index(repository.path, { only: ["embeddings"], ...endpoint.options });
  const env = configured({
    repos: { ring: { targets: { slow: { build: "sleep 600", run: "true", unsandboxed: true } } } },
  });
  const { url, pid, client } = await serve({ home, env });
  // Each thread reserves far more than it uses, so the cap is wide, and the peak that was used is checked too.
  execFileSync("prlimit", [`--data=${4 * 2 ** 30}`, "--cpu=30", `--pid=${pid}`]);

  async function expectServing() {
    expect((await client.query("def", { name: "ring_sum" })).results).not.toEqual([]);
    expect(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1])).toBeLessThan(2 ** 20);
  }

  test.each(["/v1/parse", "/v1/validate", "/mcp"])("an endless body to %s", async (route) => {
    const sending = request(url + route, { method: "POST", headers: MCP_HEADERS }).on("error", () => {});
    endless().pipe(sending);
    const [response] = await once(sending, "response");
    sending.destroy();
    expect(response.statusCode).toBe(413);
    await expectServing();
  });

  test.each(["/v1/validate", "/mcp"])("deeply nested JSON to %s", async (route) => {
    const body = `{"patch":${nested(1e6)}}`;
    expect((await fetch(url + route, { method: "POST", headers: MCP_HEADERS, body })).status).toBe(400);
    await expectServing();
  });

  test.each([
    ["def", { name: "main", limit: 1001 }, "1000"],
    ["verdict", { job: "none", wait: 281 }, "280"],
  ])("MCP's %s with %o", async (name, values, cause) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: values } });
    const { result } = await (await fetch(`${url}/mcp`, { method: "POST", headers: MCP_HEADERS, body })).json();
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(cause) }] });
  });

  test("a long URL", async () => {
    expect((await fetch(`${url}/v1/def?name=${"a".repeat(256 * 1024)}`)).status).toBe(431);
    await expectServing();
  });

  test("more than 1,000 waiting queries", async () => {
    let resume = () => {};
    const resumed = new Promise<void>((resolve) => (resume = resolve));
    endpoint.intercept = () => resumed;
    const stop = new AbortController();
    const asked = Array.from({ length: 1020 }, () =>
      fetch(`${url}/v1/similar?text=ring`, { signal: AbortSignal.any([stop.signal]) }),
    );
    const refusal = await Promise.any(asked.map(async (answer) => ((await answer).ok ? Promise.reject() : answer)));
    expect([refusal.status, (await refusal.json()).code]).toEqual([503, "busy"]);
    await expectServing();
    stop.abort();
    resume();
  });

  test("more than 100 unfinished jobs", async () => {
    for (let count = 0; count < 100; count++) await client.jobs.start("validate", { patch });
    await expect(client.jobs.start("validate", { patch })).rejects.toMatchObject({ code: "busy" });
    await expectServing();
  });
});

test("a query past its deadline is refused, and uses no more of a capped server", async () => {
  const { client, pid } = await serve({ home }, ["--deadline", "3"]);
  execFileSync("prlimit", [`--data=${4 * 2 ** 30}`, "--cpu=30", `--pid=${pid}`]);
  // A glob is matched by backtracking, which on this one would take years.
  const path = [`${"{*,*}".repeat(60)}x`];
  await expect(client.query("grep", { pattern: ".", path })).rejects.toMatchObject({ code: "deadline" });
  expect((await client.query("def", { name: "ring_sum" })).results).not.toEqual([]);
});
