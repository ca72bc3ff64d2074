import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { TOOL_TEXT_LIMIT } from "../../src/case/tools/text.js";
import { caseOperations } from "../../src/contract/cases.js";
import { BODY_LIMIT_BYTES } from "../../src/contract/limits.js";
import { queries } from "../../src/contract/queries.js";
import { configured, environmentOf, faultline, MAIN_FILE, serve } from "../support/command-line.js";
import { createRingProject, REPORT, TARGET } from "../support/ring-project.js";

const WIDE_LINES = 300;
const wide = Array.from({ length: WIDE_LINES }, (_, index) => `wide ${index} ${"x".repeat(300)}\n`).join("");
const project = await createRingProject(undefined, { "wide.txt": wide });
const env = { ...configured({ repos: { ring: { targets: { asan: TARGET } } } }), FAULTLINE_TOKEN: "for-tests" };
const place = { home: project.home, env };

const transports = {
  stdio: async (list = "all") =>
    new StdioClientTransport({
      command: process.execPath,
      args: [MAIN_FILE, "mcp", "--tools", list],
      cwd: project.repository.path,
      env: environmentOf(place),
      stderr: "ignore",
    }),
  http: async (list = "all") =>
    new StreamableHTTPClientTransport(new URL(list === "all" ? "/mcp" : "/mcp/case", (await serve(place)).url), {
      requestInit: { headers: { authorization: "Bearer for-tests" } },
    }),
};

describe.each(["stdio", "http"] as const)("over %s", (transport) => {
  const client = new Client({ name: "test", version: "1" });
  beforeAll(async () => client.connect(await transports[transport]()));
  afterAll(() => client.close());

  async function call(name: string, input: Record<string, unknown>) {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    return { text: (content as { text: string }[])[0]!.text, isError };
  }

  test("every query and validation is a tool, without local options", async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual([
      ...Object.keys(queries),
      "validate",
      "backport",
      "verdict",
      ...Object.keys(caseOperations),
    ]);
    // The config that missing-fixes takes is a text, and no path.
    const others = tools.filter(({ name }) => name !== "missing-fixes");
    const fields = others.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties ?? {}));
    for (const local of ["vmlinux", "build", "run", "config"]) expect(fields).not.toContain(local);
    expect((await call("validate", { patch: project.patch, run: "true" })).isError).toBe(true);
  });

  test("backport is a tool, and takes no model", async () => {
    expect((await call("backport", { sha: [project.culprit] })).text).toMatch(
      /present +\w+ ring: include the last slot/,
    );
    expect((await call("backport", { sha: [project.culprit], model: "costly" })).isError).toBe(true);
  });

  test("an answer is text that names its revision", async () => {
    const { text } = await call("def", { name: "ring_sum" });
    expect(text).toMatch(new RegExp(`^\\[ring at ${project.culprit.slice(0, 12)}\\]\nring.c:8: function ring_sum`));
    expect((await call("triage", { report: REPORT })).text).toContain("ring: include the last slot");
  });

  test("a mistake comes back with its remedy", async () => {
    expect(await call("def", { name: "main", repo: "linux" })).toEqual({
      text: expect.stringContaining("Choose one of ring"),
      isError: true,
    });
  });

  test("a long answer comes in pages that fit, and they lose no line", async () => {
    const lines: string[] = [];
    let cursor: string | undefined;
    do {
      const { text } = await call("grep", { pattern: "^wide", limit: 1000, cursor });
      expect(text.length).toBeLessThan(TOOL_TEXT_LIMIT + 200);
      lines.push(...text.match(/wide \d+/g)!);
      cursor = /cursor "(.+)"/.exec(text)?.[1];
    } while (cursor);
    expect(lines).toEqual(wide.match(/wide \d+/g));
  });

  test("a validation that outlasts the wait is picked up by its job", async () => {
    const started = await call("validate", { patch: project.patch, wait: 0 });
    const job = /job "(\w+)"/.exec(started.text)![1];
    expect((await call("verdict", { job, wait: 55 })).text).toMatch(/^crash-gone: /);
  });
});

test.each(["stdio", "http"] as const)(
  "over %s, the short list takes a report to a finished mail",
  async (transport) => {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(await transports[transport]("case"));
    onTestFinished(() => client.close());
    const progress: unknown[] = [];
    async function call(name: string, input: Record<string, unknown>) {
      const { content } = await client.callTool({ name, arguments: input }, undefined, {
        onprogress: ({ message }) => progress.push(message),
      });
      return (content as { text: string }[])[0]!.text;
    }
    expect((await client.listTools()).tools).toHaveLength(18);
    const { messages } = await client.getPrompt({ name: "mend-crash", arguments: { report: REPORT } });
    expect(messages[0]!.content).toMatchObject({ text: expect.stringMatching(/^# Mending[\s\S]*<report>\n==77==/) });
    expect(await call("open", { report: REPORT, run: "true" })).toContain("Unrecognized key");

    const inCase = { case: /Opened case (\w+)/.exec(await call("open", { report: REPORT }))![1] };
    await call("edit", { ...inCase, action: "replace", path: "ring.c", old: "<= slots", text: "< slots" });
    expect(await call("read", { ...inCase, name: "ring_sum" })).toContain("i < slots");
    expect(await call("compile", inCase)).toBe("The target builds.");
    expect(await call("run", { ...inCase, unedited: true })).toMatch(/^crashed: [\s\S]*#0 .* ring_sum/);
    expect(await call("validate", inCase)).toMatch(/^crash-gone: /);
    expect(
      await call("finish", {
        ...inCase,
        subject: "stop at the end",
        explanation: "It overran.",
        fixes: project.culprit,
      }),
    ).toMatch(/Subject: \[PATCH\] ring: stop at the end[\s\S]*Fixes: \w{12} [\s\S]*Verdict: crash-gone/);
    expect(await call("cases", {})).toContain("finished, crash-gone");
    if (transport === "stdio") expect(progress).toContain("build: the patched tree");
  },
);

test("a call that is piped in is answered before the server exits", async () => {
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "def", arguments: { name: "main" } } };
  const { status, stdout } = await faultline(["mcp"], place, `${JSON.stringify(request)}\n`);
  expect([status, JSON.parse(stdout).result.content[0].text]).toEqual([0, expect.stringContaining("main.c:3")]);
});

test("on stdio a line that is not a message is logged, and one over the limit ends the server with the cause", async () => {
  const { status, stderr } = await faultline(["mcp"], place, `hello\n${"x".repeat(BODY_LIMIT_BYTES + 1)}`);
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/"event":"mcp".*faultline: A message is larger than 16 MiB/s),
  ]);
});
