import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { packageFile } from "../../src/data/package-file.js";
import { runProcess } from "../../src/data/process.js";
import { cleanCache, describeCache } from "../../src/lab/cache/upkeep.js";
import { readTarget } from "../../src/lab/read-target.js";
import { temporaryFolder } from "../support/repository.js";
import { createSleeper } from "./processes.js";
import { createCounter, createProject, REPAIRED } from "./project.js";

const soon = { timeout: 20_000 };

describe("no child outlives", () => {
  // One leaves the process group, one drops the environment, and one is waited for.
  const three = (sleep: string) => ["sh", "-c", `setsid ${sleep} & env -i ${sleep} & ${sleep}`];

  test("a timeout", async () => {
    const { command, alive } = createSleeper();
    expect(await runProcess(three(command), { seconds: 0.3 })).toMatchObject({ ending: "timeout", status: null });
    await expect.poll(alive, soon).toBe(0);
  });

  test("a cancel", async () => {
    const { command, alive } = createSleeper();
    const cancel = new AbortController();
    const running = runProcess(three(command), { signal: cancel.signal });
    await expect.poll(alive, soon).toBe(3);
    cancel.abort();
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    await expect.poll(alive, soon).toBe(0);
  });

  test("its own command", async () => {
    const { command, alive } = createSleeper();
    const result = await runProcess(["sh", "-c", `setsid ${command} & echo said > /dev/stderr; exit 4`]);
    expect(result).toEqual({ ending: "exited", status: 4, output: "said\n" });
    await expect.poll(alive, soon).toBe(0);
  });

  test.each(["SIGINT", "SIGKILL"] as const)("%s to Faultline", async (signal) => {
    const { command, alive } = createSleeper();
    const module = JSON.stringify(packageFile("dist/data/process.js"));
    const script = `import(${module}).then((m) => m.runProcess(${JSON.stringify(three(command))}))`;
    const parent = spawn(process.execPath, ["-e", script]);
    await expect.poll(alive, soon).toBe(3);
    parent.kill(signal);
    await expect.poll(alive, soon).toBe(0);
  });
});

describe("the cache", () => {
  const repair = { "table.c": REPAIRED };

  test("a tree moves to a nearby commit, and keeps nothing of its last build", async () => {
    const project = createProject();
    const log = join(temporaryFolder(), "log");
    const build = `echo * >> ${log}; touch product`;
    await project.validate(repair, { build, run: undefined });
    project.commit("Add a file", { "extra.c": "\n" });
    await project.validate(repair, { build, run: undefined });
    expect(readFileSync(log, "utf8")).toBe(`${"main.c table.c\n".repeat(2)}${"extra.c main.c table.c\n".repeat(2)}`);
    expect((await describeCache(project.home)).trees).toHaveLength(1);
  });

  test("a validation that is killed leaves no temporary folder", async () => {
    const project = createProject();
    const TMPDIR = temporaryFolder();
    const { tick, count } = createCounter();
    const argv = [
      packageFile("dist/cli/main.js"),
      "validate",
      "-",
      "--home",
      project.home,
      "--build",
      `${tick}; sleep 600`,
    ];
    const child = spawn(process.execPath, argv, { cwd: project.path, env: { ...process.env, TMPDIR } });
    child.stdin.end(project.diff(repair));
    await expect.poll(count, soon).toBe(1);
    expect(readdirSync(TMPDIR)).toHaveLength(1);
    child.kill("SIGKILL");
    await expect.poll(() => readdirSync(TMPDIR), soon).toEqual([]);
  });

  test("validations that share a tree each see their own patch", async () => {
    const project = createProject({ status: "0" });
    const patches = ["1", "2", "3"].map((status) => project.diff({ status }));
    const options = { build: "cp status built", run: undefined, test: "sleep 0.1; cat built; false" };
    const results = await Promise.all(patches.map((patch) => project.validate(patch, options)));
    expect(results.map(({ log }) => log)).toEqual(["1", "2", "3"]);
  });

  test("a build that was cancelled leaves nothing half-made behind", async () => {
    const project = createProject();
    const { tick, count, path } = createCounter();
    const build = `test ! -e half && touch half && ${tick} && { [ $(wc -l < ${path}) != 2 ] || sleep 600; } && rm half`;
    const cancel = new AbortController();
    const first = project.validate(repair, { build, run: undefined, signal: cancel.signal });
    await expect.poll(count, soon).toBe(2);
    cancel.abort();
    await expect(first).rejects.toMatchObject({ name: "AbortError" });
    expect((await project.validate(repair, { build, run: undefined })).verdict).toBe("unvalidated");
  });

  test("keeps to its limit, oldest tree first, and can be emptied", async () => {
    const project = createProject();
    const builds = ["a", "b", "c"].map((name) => `head -c 1000000 /dev/urandom > ${name}`);
    for (const build of builds) await project.validate(repair, { build, run: undefined, cacheLimit: 0.003 });
    const { trees } = await describeCache(project.home);
    expect(trees.map(({ label }) => label.at(-1))).toEqual(["c", "b"]);
    expect((await cleanCache(project.home)).freedBytes).toBeGreaterThan(2e6);
    expect((await describeCache(project.home)).trees).toEqual([]);
  });
});

describe("without bubblewrap", () => {
  test("a patch that is not trusted needs --unsandboxed, and still gets no secrets", async () => {
    const project = createProject();
    const folder = temporaryFolder();
    writeFileSync(join(folder, "bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
    vi.stubEnv("OPENAI_API_KEY", "secret");
    const options = { trusted: false, build: 'test -z "$OPENAI_API_KEY"', run: undefined };
    await expect(project.validate({ "table.c": REPAIRED }, options)).rejects.toThrow(/--unsandboxed/);
    const result = await project.validate({ "table.c": REPAIRED }, { ...options, unsandboxed: true });
    expect(result).toMatchObject({ verdict: "unvalidated", sandboxed: false });
    vi.unstubAllEnvs();
  });
});

describe("a target's files", () => {
  const folder = temporaryFolder();
  function file(name: string, text: string) {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  }
  const config = file("config", "CONFIG_ARM64=y\nCONFIG_KASAN=y\n");

  test("read the same with CRLF, a byte-order mark and no final newline", async () => {
    const saved = await readTarget({ config: file("saved", "\uFEFFCONFIG_ARM64=y\r\nCONFIG_KASAN=y") });
    expect(saved).toEqual(await readTarget({ config }));
    expect(saved).toMatchObject({ arch: "arm64" });
  });

  test("a config that was pasted reads the same", async () => {
    const pasted = file("pasted", "\u00a0 CONFIG_ARM64=y \n\tCONFIG_\x1b[31mKASAN\x1b[m=y\n");
    expect(await readTarget({ config: pasted })).toEqual(await readTarget({ config }));
  });

  test.each([
    "CONFIG_KASAN = y",
    "+CONFIG_KASAN=y",
    "CONFIG_KASAN",
    "CONFIG_KASAN= y",
    "CONFIG_KASAN=Y",
    'CONFIG_KASAN="y"',
  ])("the line %j is not passed over", async (line) => {
    await expect(readTarget({ config: file("damaged", `CONFIG_SMP=y\n${line}\n`) })).rejects.toThrow(/Line 2 of/);
  });

  test("a syz-language program gets a clear message", async () => {
    const program = '# {"repeat":true}\nr0 = openat$null(0xffffffffffffff9c, &(0x7f0000000000), 0x0, 0x0)\nclose(r0)\n';
    await expect(readTarget({ config, repro: file("repro.syz", program) })).rejects.toThrow(/syz-language.*syz-prog2c/);
  });

  test("a script reads the same as Windows saves it, and a folder's run needs no mode", async () => {
    const reproducer = "#!/bin/sh\nmodprobe demo\n";
    const saved = "\uFEFF#!/bin/sh\r\nmodprobe demo";
    expect(await readTarget({ config, repro: file("script", saved) })).toMatchObject({ reproducer });
    mkdirSync(join(folder, "case"));
    await expect(readTarget({ config, repro: join(folder, "case") })).rejects.toThrow(/no file named run/);
    file("case/run", saved);
    expect(await readTarget({ config, repro: join(folder, "case") })).toMatchObject({
      files: [{ path: "run", mode: 0o100755, data: btoa(reproducer) }],
    });
  });

  test("a disk is a size or an image", async () => {
    expect(await readTarget({ kernel: "6.1", disk: ["64M", "1GiB", "/images/a.img"] })).toMatchObject({
      disks: [2 ** 26, 2 ** 30, "/images/a.img"],
    });
  });

  test("the paper's protocol is 4 VMs for 10 minutes", async () => {
    expect(await readTarget({ config, protocol: "paper" })).toMatchObject({
      runs: 4,
      parallel: 4,
      seconds: 600,
      repeat: true,
    });
  });

  test.each([
    { config, build: "make" },
    { run: "./a" },
    { repro: config },
    { config: folder },
    { config, kernel: "6.1" },
    { config, module: "src" },
    { kernel: "6.1", module: "../other" },
    { kernel: "6.1", build: "make", run: "./a" },
    { config, makeArg: ["O=out"] },
  ])("%o is refused", async (options) => {
    await expect(readTarget(options)).rejects.toMatchObject({ exitCode: 2 });
  });
});
