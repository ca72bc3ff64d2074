import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runBackport } from "../../src/agent/backport.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { connectInProcess } from "../../src/api/in-process.js";
import { viewOf } from "../../src/case/view.js";
import { exitCodeOf } from "../../src/cli/follow-job.js";
import { backport } from "../../src/contract/operations/backport.js";
import { programTarget } from "../../src/contract/validation.js";
import { SavedCase } from "../../src/data/cases/saved-case.js";
import { openValidator } from "../../src/lab/open-validator.js";
import { faultline, serve } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { call, startModelServer } from "../support/model-server.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const fn = (name: string, ...lines: string[]) =>
  `int ${name}(int n)\n{\n${lines.map((line) => `\t${line}\n`).join("")}}\n\n`;
const filler = (name: string) => fn(name, ...[1, 2, 3, 4, 5].map((step) => `n += ${name.length * step};`), "return n;");
const grow = (size: string) => fn("grow", `int size = ${size};`, "size += 8;", "return size;");
const limit = (most: string) => fn("limit", `if (n > ${most})`, "\treturn -1;", "return n;");
const half = (by: string) => fn("half", "n += 1;", `n /= ${by};`, "n -= 3;", "return n;");
const latin = (value: number) => Buffer.from(`/* caf\xe9 */\r\nint price = ${value};\r\n`, "latin1");

const repository = createRepository();
const { git, commit } = repository;
commit("start", {
  "ring.c": filler("ring") + half("2"),
  "grow.c": grow("n"),
  "limit.c": limit("10"),
  "old/name.c": filler("renamed"),
  "use.c": fn("use", "return n;"),
  "util.h": "#define ONE 1\n",
  "sum.c": fn("sum", "n++;", "n *= 3;", "return n;"),
  "scale.c": fn("scale", "return n * 2;") + fn("twice", "return scale(n);"),
  "latin.c": latin(1),
  "held.c": "int held = 1;\n",
  NEWS: "start\n",
});
git("branch", "stable");
const held = commit("held: count from two", { "held.c": "int held = 2;\n" });
commit("split and rename", {
  "ring.c": filler("ring"),
  "half.c": half("2"),
  "old/name.c": null,
  "new/name.c": filler("renamed"),
  NEWS: "split\n",
});
const MESSAGE =
  "half: divide by four\n\nFrom the start it was wrong.\nDate: unknown.\n\nSigned-off-by: Zoë <zoe@example.org>";
repository.write({
  "half.c": half("4"),
  "new/name.c": filler("renamed").replace("return n", "return -n"),
  "new/extra.c": "int extra;\n",
  NEWS: "four\n",
});
git("add", "-A");
git("commit", "-qm", MESSAGE, "--author", "Doe, Zoë (work) <zoe@example.org>");
const moved = git("rev-parse", "HEAD");
const mend = commit(`half: divide by five\n\nFixes: ${moved.slice(0, 12)} ("half: divide by four")`, {
  "half.c": half("5"),
});
const stranded = commit("half: round", { "half.c": `#define ROUND 2\n\n${half("5").replace("n += 1", "n += ROUND")}` });
const needed = commit("grow: double", { "grow.c": grow("2 * n") });
commit("grow: unrelated", { "grow.c": grow("2 * n") + filler("other") });
const needy = commit("grow: triple", { "grow.c": grow("3 * n") + filler("other") });
const declarer = commit("sum: keep a total", { "sum.c": fn("sum", "int total = 0;", "n++;", "n *= 3;", "return n;") });
const adder = commit("sum: add to it", {
  "sum.c": fn("sum", "int total = 0;", "n++;", "n *= 3;", "return n + total;"),
});
const helper = commit("util: add CLAMP", { "util.h": "#define ONE 1\n#define CLAMP(n) ((n) & 255)\n" });
const user = commit("use: clamp", { "use.c": fn("use", "return CLAMP(n);") });
const clash = commit("limit: twenty", { "limit.c": limit("20") });
const signature = commit("scale: take a factor", {
  "scale.c": fn("scale", "return n * by;").replace("int n", "int n, int by") + fn("twice", "return scale(n, 2);"),
});
symlinkSync("latin.c", join(repository.path, "link"));
const odd = commit("odd files", { "latin.c": latin(2), 'logo "1".bin': Buffer.from([0, 1, 255]) });
const undo = commit("use: do not clamp", { "use.c": fn("use", "return n;") });
git("checkout", "-q", "stable");
const copy = commit(`held: count from two\n\n[ upstream commit ${held} ]\n\nWhy.`, { "held.c": "int held = 2;\n" });
const own = commit("limit: fifteen", { "limit.c": limit("15"), "caller.c": fn("caller", "return scale(n);") });

const home = createHome();
await home.index(repository.path);
const parts = {
  home: home.home,
  repository: repository.path,
  client: connectInProcess(home.evidence),
  validator: await openValidator(home.home, { unsandboxed: true }),
};
const run = (sha: string[], options: object = {}, more: object = {}) =>
  runBackport(backport.input.parse({ sha, rev: "stable", unsandboxed: true, ...options }), {
    ...parts,
    target: undefined,
    models: modelsAt({}),
    ...more,
  });

function applied(mailbox: string | null) {
  const clone = createRepository("copy");
  clone.git("fetch", "-q", repository.path, "stable");
  clone.git("reset", "-q", "--hard", "FETCH_HEAD");
  const file = join(temporaryFolder(), "series.mbox");
  writeFileSync(file, mailbox!);
  clone.git("am", "-q", file);
  return { ...clone, read: (path: string) => readFileSync(join(clone.path, path), "latin1") };
}

test("a series follows moves, keeps authors and messages, and names upstream as the branch does", async () => {
  const { results, patch } = await run([odd, moved, held]);
  expect(results).toMatchObject([
    { sha: held, status: "present", as: copy, patch: null },
    { sha: moved, status: "adapted", laterFixes: [{ sha: mend }] },
    { sha: odd, status: "clean", warnings: [] },
  ]);
  const clone = applied(patch);
  expect(clone.read("ring.c")).toBe(filler("ring") + half("4"));
  expect(clone.git("diff", "--name-only", "HEAD~2", "HEAD~1").split("\n")).toEqual([
    "old/extra.c",
    "old/name.c",
    "ring.c",
  ]);
  expect(clone.read("link")).toBe(latin(2).toString("latin1"));
  expect(clone.read('logo "1".bin')).toBe("\0\x01\xff");
  const [author, message] = clone.git("log", "-1", "--format=%an %ad%x00%B", "HEAD^").split("\0");
  expect(author).toBe(git("log", "-1", "--format=%an %ad", moved));
  expect(message).toContain(MESSAGE.replace("\n\n", `\n\n[ upstream commit ${moved} ]\n\n`));
  expect(message).toMatch(/half is in ring.c here[\s\S]*NEWS: left out/);
  expect((await run([moved, mend])).results).toMatchObject([{ laterFixes: [] }, { status: "adapted" }]);
});

test("a hunk outside any definition has no place in a file that the branch lacks", async () => {
  const { results } = await run([stranded], { maxPrerequisites: 0 });
  expect(results).toMatchObject([{ status: "conflict", patch: null, conflicts: [{ path: "half.c" }] }]);
});

test("a conflict names its cause, and only the commit that it needs is offered", async () => {
  const answer = await run([needy]);
  expect(answer).toMatchObject({ patch: null, prerequisites: [{ sha: needed, for: needy }] });
  expect(answer.results[0]!.conflicts).toMatchObject([
    { path: "grow.c", line: 3, definition: "grow", causes: [{ sha: needed, side: "upstream" }] },
  ]);
  const whole = await run([needy], { withPrerequisites: true });
  expect(whole.results.map(({ sha, status }) => [sha, status])).toEqual([
    [needed, "clean"],
    [needy, "clean"],
  ]);
  expect(applied(whole.patch).read("grow.c")).toBe(grow("3 * n"));
  expect([answer, whole].map((result) => exitCodeOf("backport", result))).toEqual([1, 0]);
});

test("a patch that applies is warned of if a name is missing or a caller is left behind", async () => {
  const { results, prerequisites } = await run([user, signature]);
  expect(results[0]!.warnings).toEqual([expect.stringMatching(/uses CLAMP, which the branch lacks.*util.h/)]);
  expect(prerequisites).toMatchObject([{ sha: helper, for: user }]);
  expect(results[1]!.warnings[0]).toBe("caller.c: scale() takes 2 arguments in the patch, and 1 in the branch");
  expect(await run([adder])).toMatchObject({
    results: [{ warnings: ["sum.c: sum() would use total, which it does not declare here"] }],
    prerequisites: [{ sha: declarer }],
  });
  const undone = await run([helper, user, undo]);
  expect(undone.results.flatMap(({ status, warnings }) => [status, ...warnings])).toEqual(["clean", "clean", "clean"]);
});

test("a target builds the series, and its mail tells of a failure", async () => {
  const target = programTarget.parse({ kind: "program", build: "cc -c -Werror=implicit-function-declaration use.c" });
  const failed = await run([user], {}, { target });
  expect(failed.validation?.verdict).toBe("build-failed");
  expect(failed.patch).toContain("FAILED");
  expect((await run([moved], {}, { target })).validation?.verdict).toBe("unvalidated");
});

test("a model resolves a conflict in a case, on top of the series, and is held to what exists", async () => {
  const replace = (old: string, text: string) => call("edit", { action: "replace", path: "limit.c", old, text });
  const finish = (note: string) => call("finish", { outcome: "resolved", note });
  const server = await startModelServer([
    finish("Nothing to do."),
    call("read", { path: "limit.c", start: 1, rev: clash }),
    replace("15", "CLAMP(25)"),
    finish("Clamped."),
    replace("CLAMP(25)", "25"),
    finish("As in commit 1234567890ab."),
    finish("The branch allows five more."),
  ]);
  const { results, patch } = await run([needed, clash], { model: "scripted" }, { models: modelsAt(server) });
  const told = server.seen.map(({ last }) => last);
  expect(told[0]).toContain(`Only the branch has ${own.slice(0, 12)}`);
  expect(told[1]).toContain("changes nothing");
  expect(told[2]).toContain("n > 20");
  expect(told[4]).toContain("uses CLAMP");
  expect(told[6]).toContain("There is no 1234567890ab");
  expect(results[1]).toMatchObject({ status: "adapted", conflicts: [] });
  expect(viewOf(SavedCase.read(home.home, results[1]!.case!)).edited).toContain("limit.c");
  const clone = applied(patch);
  expect(clone.read("limit.c")).toBe(limit("25"));
  expect(clone.git("show", "--name-only", "--format=%B").replace(/\s+/g, " ")).toMatch(
    /with scripted: The branch allows five more. \] limit.c$/,
  );
});

test("what is no single commit is refused", async () => {
  await expect(run(["--all"])).rejects.toThrow('no revision "--all"');
  await expect(run([`${moved}..${held}`])).rejects.toThrow("holds no commit");
  await expect(run([`${held}^`])).rejects.toThrow("no parent");
});

test("the command's output goes into git am, and a server runs it as a job", async () => {
  const place = { home: home.home, cwd: repository.path };
  const { status, stdout } = await faultline(["backport", `${helper}^..${clash}`], place);
  expect(status).toBe(1);
  expect(stdout).toContain(`only the branch has ${own.slice(0, 12)} limit: fifteen`);
  expect(applied(stdout).read("use.c")).toContain("CLAMP");

  const { client } = await serve({ home: home.home });
  const { id } = await client.jobs.start("backport", { sha: [needed] });
  for await (const _ of client.jobs.follow(id));
  expect(await client.jobs.get(id)).toMatchObject({ state: "done", result: { results: [{ status: "clean" }] } });
});
