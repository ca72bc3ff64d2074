import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/repository.js";
import { BUILD, createCounter, createProject, MAIN, QUICK_RUN, REPAIRED, TABLE } from "./project.js";

const repair = { "table.c": REPAIRED };
const repairedWith = (statement: string) => ({ "table.c": REPAIRED.replace("\tfree(", `\t${statement}\n\tfree(`) });

describe("with AddressSanitizer", () => {
  const project = createProject();
  const folder = temporaryFolder();
  execFileSync("sh", ["-c", BUILD.replace("prog", join(folder, "prog"))], { cwd: project.path });
  const report = spawnSync(join(folder, "prog"), { encoding: "utf8" }).stderr;
  const run = "./prog";

  test("crash-gone, with the counts, and the user's repository as it was", async () => {
    const patch = project.diff(repair);
    const objects = project.git("count-objects");
    const result = await project.validate(patch, { report, run, test: "./prog" });
    expect(result).toMatchObject({
      verdict: "crash-gone",
      concerns: [],
      baseline: { runs: 3, crashes: 3, cached: false, crash: { function: "total", kind: "out-of-bounds" } },
      patched: { runs: 3, crashes: 0 },
      confidence: 0.95,
      tests: "passed",
      reach: { reached: ["total", "main"], notReached: [], runs: Array(3).fill(["total", "main"]) },
    });
    expect(project.git("status", "--porcelain", "--ignored")).toBe("");
    expect(project.git("count-objects")).toBe(objects);
  });

  test("still-crashes, from a remembered baseline and a tree that last held a good patch", async () => {
    const result = await project.validate({ "main.c": `${MAIN}/* no change */\n` }, { report, run });
    expect(result).toMatchObject({ verdict: "still-crashes", baseline: { cached: true }, patched: { crashes: 1 } });
  });

  test("different-crash, even in the same function", async () => {
    const result = await project.validate(repairedWith("free(cells);"), { report, run });
    expect(result).toMatchObject({ verdict: "different-crash", patched: { crash: { kind: "double-free" } } });
  });

  test("not-reproduced shows a crash that is not the reported one", async () => {
    const elsewhere = report.replace(/#0 .* in total .*\n/, "");
    const result = await project.validate(repair, { report: elsewhere, run, attempts: 1 });
    expect(result).toMatchObject({ verdict: "not-reproduced", baseline: { crashes: 0, crash: { function: "total" } } });
    expect(result.log).toContain("heap-buffer-overflow");
  });

  test("does-not-apply", async () => {
    const result = await project.validate(project.diff(repair).replace("int sum = 0", "int sum = 1"));
    expect(result).toMatchObject({ verdict: "does-not-apply", baseline: null });
    expect(result.log).toContain("table.c");
  });

  test("build-failed, with the compiler's words", async () => {
    const result = await project.validate(repairedWith("missing++;"));
    expect(result.verdict).toBe("build-failed");
    expect(result.log).toMatch(/table\.c:10:\d+: error: .*missing/);
  });

  test("tests-failed, and whether they failed before", async () => {
    const broken = await project.validate(repair, { test: "grep '<= count' table.c" });
    expect(broken).toMatchObject({ verdict: "tests-failed", tests: "failed", concerns: [], confidence: null });
    const always = await project.validate(repair, { test: "echo no good; false" });
    expect(always).toMatchObject({
      verdict: "tests-failed",
      log: "no good",
      concerns: [{ kind: "tests-already-fail" }],
    });
  });

  test("unvalidated: with no reproducer a patch is only built", async () => {
    expect(await project.validate(repair, { run: undefined })).toMatchObject({ verdict: "unvalidated", patched: null });
    expect((await project.validate(repairedWith("missing++;"), { run: undefined })).verdict).toBe("build-failed");
  });

  test("a patch that returns early stops the crash, and is flagged twice", async () => {
    const result = await project.validate({ "table.c": TABLE.replace("\tfor", "\treturn 7;\n\tfor") });
    expect(result.verdict).toBe("crash-gone");
    expect(result.concerns).toMatchObject([
      { kind: "masking", path: "table.c", line: 8 },
      { kind: "reproducer-fails" },
    ]);
  });

  test("a hang is never a pass", async () => {
    const result = await project.validate(repairedWith("for (;;) { extern int pause(void); pause(); }"), {
      timeout: 2,
    });
    expect(result.verdict).toBe("different-crash");
    expect(result.summary).toContain("hung");
  });

  test("boot-failed: the patched program cannot start", async () => {
    const scripted = createProject({ "build.sh": `${BUILD}\n` });
    const result = await scripted.validate({ "build.sh": "true\n" }, { build: "sh build.sh" });
    expect(result.verdict).toBe("boot-failed");
  });

  test("only new warnings are reported", async () => {
    const noisy = createProject({ "table.c": TABLE.replace("int sum", "int old;\n\tint sum") });
    const change = { "table.c": REPAIRED.replace("int sum", "int fresh;\n\tint old;\n\tint sum") };
    const { concerns } = await noisy.validate(change, { run: undefined });
    expect(concerns).toMatchObject([{ kind: "new-warning", path: "table.c", line: 6 }]);
    expect(concerns[0]?.message).toContain("fresh");
  });

  test("an input that stopped crashing cannot vouch for a patch through a remembered baseline", async () => {
    const input = join(temporaryFolder(), "input");
    writeFileSync(input, "crash");
    const options = { run: `if grep -q crash ${input}; then ${QUICK_RUN}; fi`, attempts: 2 };
    const useless = { "main.c": `${MAIN}\n` };
    expect((await project.validate(useless, options)).verdict).toBe("still-crashes");
    writeFileSync(input, "harmless");
    expect((await project.validate(useless, options)).verdict).toBe("not-reproduced");
  });

  test("nor can a reproducer that uses up its input", async () => {
    const { path, tick } = createCounter();
    const run = `${tick}; if [ $(wc -l < ${path}) -le 3 ]; then ${QUICK_RUN}; fi`;
    expect((await project.validate({ "main.c": `${MAIN}\n` }, { run })).verdict).toBe("not-reproduced");
  });
});

describe("a flaky reproducer", () => {
  const project = createProject({ "main.c": "int main(void) { __builtin_abort(); }\n" });
  const calm = { "main.c": "int main(void) { return 0; }\n" };
  const everyThird = () => {
    const { path, tick } = createCounter();
    return { build: "cc -o prog main.c", run: `${tick}; if [ $(($(wc -l < ${path}) % 3)) = 0 ]; then ./prog; fi` };
  };

  test("is run often enough for the confidence", async () => {
    const result = await project.validate(calm, everyThird());
    expect(result).toMatchObject({ verdict: "crash-gone", baseline: { runs: 9, crashes: 3 }, patched: { runs: 14 } });
    expect(result.confidence).toBeGreaterThanOrEqual(0.95);
  });

  test("does not let a useless patch through", async () => {
    const result = await project.validate({ "table.c": REPAIRED }, everyThird());
    expect(result).toMatchObject({ verdict: "still-crashes", patched: { runs: 3, crashes: 1 } });
  });

  test("with too few runs says so", async () => {
    const result = await project.validate(calm, { ...everyThird(), runs: 2 });
    expect(result.concerns).toMatchObject([{ kind: "low-confidence" }]);
  });
});

describe("a broken environment is an error, not a verdict", () => {
  const project = createProject();
  test.each([
    [{ build: "echo 'x.c:1:1: error: no'; false" }, "broken-baseline", /does not build: x.c:1:1: error: no\. Read /],
    [{ build: "true" }, "broken-baseline", /does not start: .*not found/],
    [{ build: "PATH=/nowhere; cc main.c" }, "missing-tool", /cc was not found\. Install it: apt install gcc/],
  ])("%o", async (options, code, message) => {
    await expect(project.validate(repair, options)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
      exitCode: 3,
    });
  });
});

describe("patches as people save them", () => {
  const project = createProject();
  const patch = project.diff(repair);
  const build = "grep -q '< count' table.c || test ! -e patched";
  project.git("checkout", "-qb", "series");
  project.commit("Repair the table\n\n--- a trap\n@@ and another", repair);
  project.commit("Mark it", { patched: "yes\n", "table.c": `${REPAIRED}/* end */\n` });
  const series = `${project.git("format-patch", "--stdout", "--cover-letter", "main")}\n`;
  project.git("checkout", "-q", "main");
  const headers = "From: Example <example@example.org>\nSubject: [PATCH] Repair\nContent-Transfer-Encoding:";

  test.each([
    ["CRLF", patch.replaceAll("\n", "\r\n")],
    ["a byte-order mark and no final newline", `\uFEFF${patch.trimEnd()}`],
    ["a series with a cover letter", series],
    ["quoted-printable mail", `${headers} quoted-printable\n\nWhy.\n---\n${patch.replaceAll("=", "=3D")}`],
    ["base64 mail", `${headers} base64\n\n${btoa(`Why.\n---\n${patch}`).replace(/.{76}/g, "$&\n")}\n`],
    ["diff.noprefix", `${project.git("diff", "--no-prefix", "main", "series")}\n`],
    ["plain diff -u", patch.slice(patch.indexOf("--- a/"))],
  ])("%s", async (_, text) => {
    const result = await project.validate(text, { build, run: undefined, test: "grep -q '< count' table.c" });
    expect(result.verdict).toBe("unvalidated");
  });

  test("one that is refused says if it is already applied, or lacks its prefixes", async () => {
    expect((await project.validate(patch, { rev: "series~" })).log).toContain("already has this change");
    const nested = createProject({ "lib/one.c": "int a;\n" });
    const bare = "--- lib/one.c.orig\n+++ lib/one.c\n@@ -1 +1 @@\n-int a;\n+int b;\n";
    expect((await nested.validate(bare)).log).toContain("began with a/ and b/");
    const prefixless = nested.diff({ "lib/two.c": "int b;\n" }).replace(/ [ab]\//g, " ");
    expect(
      (await nested.validate(prefixless, { build: "true", run: undefined, test: "test -e lib/two.c" })).tests,
    ).toBe("passed");
  });

  test("a file that has CRLF itself keeps it", async () => {
    const windows = createProject({ "table.c": TABLE.replaceAll("\n", "\r\n") });
    windows.write({ "table.c": REPAIRED.replaceAll("\n", "\r\n") });
    const text = execFileSync("git", ["diff"], { cwd: windows.path, encoding: "utf8" });
    expect((await windows.validate(text, { build: "true", run: undefined })).verdict).toBe("unvalidated");
  });

  test("text with no diff is the caller's mistake", async () => {
    await expect(project.validate(readFileSync(join(project.path, "main.c"), "utf8"))).rejects.toMatchObject({
      exitCode: 2,
    });
  });
});
