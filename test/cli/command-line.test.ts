import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { COMMAND_GROUPS } from "../../src/cli/commands/index.js";
import { createProgram } from "../../src/cli/program.js";
import { configured, faultline, serve, spawnCommand } from "../support/command-line.js";
import { createRepository, temporaryFolder } from "../support/repository.js";
import { createRingProject, REPORT, TARGET } from "../support/ring-project.js";

const SUBJECT = "ring: \x1b[31minclude\x1b]0;title\x07 the \x9b2Jlast\rslot";
const project = await createRingProject(SUBJECT, { "long.txt": "a line of text\n".repeat(20_000) });
const { home, repository } = project;

describe("help", () => {
  const definitions = Object.values(COMMAND_GROUPS).flat();

  test.each(definitions)("$name shows an example that it accepts", async ({ name, operation }) => {
    const program = createProgram(name.split(" "));
    const command = name
      .split(" ")
      .reduce((parent, word) => parent.commands.find((child) => child.name() === word)!, program);
    let help = "";
    command.configureOutput({ writeOut: (part) => (help += part) }).outputHelp();
    expect(help).toContain(`faultline ${name} ${operation.example}`.trim());

    let reached = false;
    command.action(() => {
      reached = true;
    });
    const words = operation.example.match(/'[^']*'|"[^"]*"|\S+/g) ?? [];
    await program.parseAsync([...name.split(" "), ...words], { from: "user" });
    expect(reached).toBe(true);
  });
});

describe("queries", () => {
  test("output is path:line, with no colour in a pipe, and notes on standard error", async () => {
    const { status, stdout, stderr } = await faultline(["grep", "RING_SUM", "-i", "--limit", "1"], project);
    expect([status, stdout]).toEqual([0, "main.c:1:int ring_sum(int slots);\n"]);
    expect(stderr).toContain("--limit 0");
  });

  test("options go before or after the name, and lists repeat", async () => {
    const args = ["--home", home, ..."--json -n 5 --rev v1 grep --path ring.c --path main.c -- -?slots;".split(" ")];
    const answer = JSON.parse((await faultline(args, { home: temporaryFolder() })).stdout);
    expect(answer).toMatchObject({
      commit: repository.git("rev-parse", "v1"),
      results: [{ path: "ring.c", line: 13 }],
    });
  });

  test.each([
    ["def", "ring_smu", 0],
    ["def", "RING_SUM", 0],
    ["callers", "sum_ring", 0],
    ["refs", "rng_sum", 0],
    ["history", "ring_som", 0],
    ["callees", "__ring_sum", 2],
  ])("%s %s suggests the name that was meant", async (command, name, expected) => {
    const { status, stderr } = await faultline([command, name], project);
    expect([status, stderr]).toEqual([expected, expect.stringContaining("Did you mean ring_sum?")]);
  });

  test("a commit's escapes never reach the terminal, and JSON keeps them", async () => {
    const { stdout } = await faultline(["commits", "slot$", "--in", "message"], project);
    expect(stdout).toContain("ring: include the \\u009b2Jlast\\u000dslot\n");
    const json = await faultline(["commits", "slot$", "--in", "message", "--json"], project);
    expect(json.stdout + stdout).toMatch(/^[ -~\n]+$/);
    expect(JSON.parse(json.stdout).results[0].subject).toBe(SUBJECT);
  });

  test("a report comes from standard input, whatever its line ends, and needs no index", async () => {
    const saved = `\ufeff${REPORT.replaceAll("\n", "\r\n").trimEnd()}`;
    const { stdout } = await faultline(["parse", "-", "--json"], { home: temporaryFolder() }, saved);
    expect(JSON.parse(stdout).crashes).toMatchObject([{ kind: "out-of-bounds", function: "ring_sum" }]);
  });

  test("a reader that leaves early is no error", async () => {
    const child = spawnCommand(["grep", "line", "--limit", "0"], project);
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
  });

  test("a server gives the same answer, and knows the repository around us by its name", async () => {
    const server = await serve(project);
    const args = ["callers", "ring_alloc", "--repo", "."];
    const remote = await faultline([...args, "--server", server.url], {
      home: temporaryFolder(),
      cwd: repository.path,
    });
    expect(remote).toEqual(await faultline(args, { home, cwd: repository.path }));
    expect(remote.stdout).toMatch(/^ring.c:10: ring_sum/);
    await server.stop();
    expect(await faultline(["revisions", "--server", server.url], project)).toMatchObject({ status: 3 });
  });

  test("a server's answer says when it is not for the caller's own HEAD, branch or repository", async () => {
    const { url } = await serve(project);
    const cwd = join(temporaryFolder(), "ring");
    repository.git("clone", "-q", ".", cwd);
    const notes = async (place: string, ...args: string[]) =>
      (await faultline(["def", "ring_sum", "--server", url, ...args], { home, cwd: place })).stderr;
    expect(await notes(cwd)).toBe("");

    repository.git("-C", cwd, "reset", "-q", "--hard", "v1");
    const [v1, v2] = ["v1", "v2"].map((tag) => repository.git("rev-parse", "--short=12", tag));
    expect(await notes(cwd)).toBe(`note: This is as of ${v2}, and HEAD in ${cwd} is ${v1}.\n`);
    expect(await notes(cwd, "--rev", "main")).toContain(`main in ${cwd} is ${v1}`);
    expect(await notes(cwd, "--rev", "v2")).toBe("");
    expect(await notes(createRepository("other").path)).toContain("not indexed on the server, so this is from ring");
  });

  test.each([
    [["gerp", "x"], 2, "Did you mean grep?"],
    [["grep", "->next"], 2, "Put -- before"],
    [["grep", "x", "--limit", "-1"], 2, "--limit must be at least 0."],
    [["index", ".", "--only", "code,all"], 2, "--only must be one of code, history, embeddings."],
    [["index", "."], 2, "is not a git repository"],
    [["def", "main", "--rev", "v\x1b[2J\n9"], 2, "v 9"],
    [["triage", "absent.txt"], 2, "there is no such file"],
    [["validate", "-", "--report", "-"], 2, "both the patch and the report"],
    [["parse", "-"], 1, "crash"],
  ])("%j is one line and exit code %i", async (args, status, words) => {
    const outcome = await faultline(args, project, "all is well");
    expect(outcome).toEqual({ status, stdout: "", stderr: expect.stringMatching(/^faultline: [ -~]+\n$/) });
    expect(outcome.stderr).toContain(words);
  });
});

describe("fix", () => {
  const folder = temporaryFolder();
  const report = join(folder, "crash.txt");
  writeFileSync(report, REPORT);

  test("with a target in the config file, the report is all it needs", async () => {
    const env = configured({ repos: { ring: { targets: { asan: TARGET } } } });
    const output = join(folder, "fix.patch");
    const { status, stdout, stderr } = await faultline(["fix", report, "-o", output], {
      home,
      cwd: repository.path,
      env,
    });
    expect([status, stdout]).toEqual([0, expect.stringContaining("crash-gone")]);
    expect(stdout + stderr).not.toContain("\x1b");
    repository.git("apply", "--check", output);
  });

  test("with no target it is unvalidated, and exits 1", async () => {
    const { status, stdout } = await faultline(["fix", report, "--json", "--no-later-fixes"], project);
    expect([status, JSON.parse(stdout).verdict]).toEqual([1, "unvalidated"]);
  });

  test("Ctrl-C stops the build and says nothing more", async () => {
    const pidFile = join(folder, "pid");
    const child = spawnCommand(
      ["validate", "-", "--build", `echo $$ > ${pidFile}; exec sleep 600`, "--run", "true"],
      project,
    );
    child.stdin.end(project.patch);
    await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), { timeout: 60_000 }).toMatch(/\d\n/);
    child.kill("SIGINT");
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    expect([status, stderr]).toEqual([130, expect.not.stringContaining("faultline:")]);
    expect(existsSync(`/proc/${readFileSync(pidFile, "utf8").trim()}`)).toBe(false);
  });
});

test("doctor names what is missing or broken, each with its remedy", async () => {
  const env = {
    ...configured({ repos: { ring: { targets: { k: { config: "absent.config" } } } } }),
    PATH: temporaryFolder(),
  };
  const { status, stdout } = await faultline(["doctor", "--json"], { home, env });
  const checks = Object.fromEntries(JSON.parse(stdout).results.map((check: { name: string }) => [check.name, check]));
  expect(status).toBe(3);
  expect(checks).toMatchObject({
    git: { status: "broken", remedy: "Install it: apt install git." },
    SQLite: { status: "ok" },
    ring: { status: "ok" },
    flex: { status: "missing", remedy: "Install it: apt install flex." },
    "qemu-system-x86_64": { status: "missing", remedy: "Install it: apt install qemu-system-x86." },
    "target k of ring": { status: "broken", detail: expect.stringContaining("absent.config") },
  });
});

test("doctor reaches a model endpoint as fix does: with its query, its key and any proxy", async () => {
  const asked: string[] = [];
  const server = createServer(({ url, headers }, response) => {
    asked.push(url!);
    response.writeHead(headers.authorization === "Bearer right" ? 200 : 401, { connection: "close" }).end("{}");
  });
  // As a proxy, it tunnels to itself.
  server.on("connect", ({ url }, socket) => {
    asked.push(`CONNECT ${url}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  // No proxy is used for 127.0.0.1.
  await once(server.listen(0, "127.0.0.2"), "listening");
  const host = `127.0.0.2:${(server.address() as AddressInfo).port}`;
  async function check(OPENAI_API_KEY: string, more = {}) {
    const env = {
      PATH: temporaryFolder(),
      OPENAI_BASE_URL: `http://${host}/v1?api-version=1`,
      OPENAI_API_KEY,
      ...more,
    };
    const { results } = JSON.parse((await faultline(["doctor", "--json"], { home, env })).stdout);
    return results.find(({ name }: { name: string }) => name === "model endpoint").detail;
  }
  expect(await check("right", { HTTP_PROXY: `http://${host}` })).toBe(`http://${host} answers`);
  expect(asked).toEqual([`CONNECT ${host}`, "/v1/models?api-version=1"]);
  expect(await check("wrong")).toContain("refuses the key");
  await once(server.close(), "close");
  expect(await check("right")).toContain("does not answer");
});

test("SQLite that does not load is named, with its remedy", async () => {
  const hook = join(temporaryFolder(), "refuse-sqlite.cjs");
  const script = `const load = process.dlopen;
    process.dlopen = (module, file) => {
      if (file.includes("sqlite")) throw new Error(file + " was compiled against a different Node.js version");
      load(module, file);
    };`;
  writeFileSync(hook, script);
  const env = { NODE_OPTIONS: `--require ${hook}` };
  const { status, stderr } = await faultline(["revisions"], { home, env });
  expect([status, stderr]).toEqual([
    3,
    expect.stringMatching(/^faultline: SQLite is not built.*Install Faultline again/),
  ]);
});
