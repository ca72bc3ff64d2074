import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { cpSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createEvidence } from "../../src/api/evidence.js";
import { tryLock } from "../../src/data/file-lock.js";
import { removeRevision } from "../../src/indexer/remove-revision.js";
import { faultline } from "../support/command-line.js";
import { createHome, type TestHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

const found = async ({ ask }: TestHome, pattern: string, scope = {}) =>
  (await ask("grep", { pattern, ...scope })).results.map(({ path, line, text }) => `${path}:${line}:${text}`);

function tagged(count: number) {
  const repository = createRepository();
  for (let n = 1; n <= count; n++) {
    repository.commit(`release ${n}`, {
      "version.c": `int version = ${n};\n`,
      "same.c": "int same;\n",
      "twin.c": n === 1 ? "int same;\n" : "int twin;\n",
    });
    repository.git("tag", `v${n}`);
  }
  return repository;
}

test("a range of tags is added at once, and each answers for itself", async () => {
  const [repository, home] = [tagged(13), createHome()];
  expect((await home.index(repository.path, { tags: "v1..v12" })).code).toMatchObject({ files: 36, parsed: 14 });
  expect((await home.ask("revisions", {})).results.map(({ names }) => names[0])).toEqual(
    Array.from({ length: 12 }, (_, at) => `v${12 - at}`),
  );
  for (let n = 1; n <= 12; n++)
    expect(await found(home, "version", { rev: `v${n}` })).toEqual([`version.c:1:int version = ${n};`]);
  expect(await found(home, "same", { rev: "v1" })).toEqual(["same.c:1:int same;", "twin.c:1:int same;"]);
  expect(await found(home, "same", { rev: "v2" })).toEqual(["same.c:1:int same;"]);
});

test("the summary counts every definition, also those that share a name", async () => {
  const repository = createRepository();
  repository.commit("add", { "a.c": "#if A\nint mode = 1;\n#else\nint mode = 2;\n#endif\n" });
  expect((await createHome().index(repository.path)).code).toMatchObject({ definitions: 2 });
});

test("a query defaults to HEAD if that is indexed, else to the newest revision", async () => {
  const [repository, home] = [tagged(3), createHome()];
  await home.index(repository.path, { tags: "v[12]" });
  expect(await found(home, "version")).toEqual(["version.c:1:int version = 2;"]);
  const notes = async () => (await home.ask("def", { name: "version" })).notes;
  const said = expect.stringMatching(/^HEAD is not indexed.* v2\.$/);
  expect(await notes()).toEqual([said]);
  const report = "Call Trace:\n one+0x1/0x9\n two+0x1/0x9";
  expect((await home.ask("triage", { report })).notes).toContainEqual(said);
  repository.git("checkout", "-q", "v1");
  expect(await notes()).toEqual([]);
  expect(await found(home, "version")).toEqual(["version.c:1:int version = 1;"]);
});

test("a branch that has moved is never answered from its old commit", async () => {
  const [repository, home] = [tagged(1), createHome()];
  await home.index(repository.path, { only: ["code"] });
  expect(await found(home, "version", { rev: "main" })).toHaveLength(1);
  await expect(home.ask("commits", { pattern: "x" })).rejects.toThrow("--only history");
  repository.commit("more", { "version.c": "int version = 2;\n" });
  const writer = tryLock(join(home.home, "indexes/project/write.lock"));
  await expect(found(home, "version", { rev: "main" })).rejects.toThrow("main has moved since it was indexed");
  writer?.release();
  expect(await found(home, "version", { rev: "main" })).toEqual(["version.c:1:int version = 2;"]);
  await expect(found(home, "version", { rev: "--all" })).rejects.toMatchObject({ code: "not-indexed" });
});

test("a commit that is named by a branch is the one that the branch has now", async () => {
  const [repository, home] = [tagged(2), createHome()];
  await home.index(repository.path);
  repository.git("reset", "-q", "--hard", "v1");
  for (const query of ["show", "links"] as const) {
    expect(await home.ask(query, { sha: "main", rev: "v2" })).toMatchObject({ subject: "release 1" });
  }
  repository.commit("unseen");
  await expect(home.ask("show", { sha: "HEAD", rev: "v2" })).rejects.toMatchObject({ code: "not-found" });
});

test("the only index says so when it answers inside another repository", async () => {
  const [indexed, other, home] = [tagged(1), createRepository("other"), createHome()];
  await home.index(indexed.path);
  const { stderr } = await faultline(["def", "version"], { home: home.home, cwd: other.path });
  expect(stderr).toContain(`${other.path} is not indexed, so this is from project.`);
});

test("a git from before 2.31 is named as the cause", async () => {
  const [repository, folder] = [tagged(1), temporaryFolder()];
  // As that one does, it prints the option that it does not know, and succeeds.
  writeFileSync(join(folder, "git"), "#!/bin/sh\nprintf '%s\\n' --path-format=absolute .git \"$2\"\n", { mode: 0o755 });
  expect(await faultline(["index", repository.path], { home: folder, env: { PATH: folder } })).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("This git is too old. Install git 2.32"),
  });
});

test("removing a revision reclaims its space and harms no other", async () => {
  const [repository, home] = [tagged(1), createHome()];
  repository.commit("bulk", { bulk: randomBytes(600_000).toString("hex").replace(/.{80}/g, "$&\n") });
  await home.index(repository.path, { rev: ["v1", "HEAD"], only: ["code"] });
  const size = () => statSync(join(home.home, "indexes/project/index.db")).size;
  const before = size();
  expect((await removeRevision(home.home, { rev: "HEAD" })).freedBytes).toBeGreaterThan(1_000_000);
  expect(size()).toBeLessThan(before - 1_000_000);
  expect(await found(home, "int", { rev: "v1" })).toHaveLength(3);
  await expect(found(home, "int", { rev: "main" })).rejects.toMatchObject({ code: "not-indexed" });
  await home.index(repository.path, { only: ["code"] });
  expect(await found(home, "^[0-9a-f]{80}$", { limit: 0 })).toHaveLength(15_000);
});

test("odd trees index without loss", async () => {
  const [repository, home] = [createRepository(), createHome()];
  const defines = Array.from(
    { length: 400_000 },
    (_, n) => `#define REGISTER_${n}_${"FIELD_".repeat(5)}MASK 0x${n.toString(16)}\n`,
  ).join("");
  expect(defines.length).toBeGreaterThan(24e6);
  repository.write({
    "latin1.c": Buffer.from("/* caf\xe9 */\nint needle_latin(void) { return 0; }\n", "latin1"),
    "dos.c": "int a;\r\nint needle_dos;\r\n",
    "a folder/with spaces.c": "int needle_spaces;",
    "binary.bin": Buffer.from("needle\0"),
    "empty.c": "",
    "huge.h": `${defines}#define needle_last 1\n`,
  });
  symlinkSync("needle", join(repository.path, "link"));
  repository.git("add", "-A");
  repository.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},submodule`);
  repository.git("commit", "-qm", "odd");
  expect((await home.index(repository.path)).notes).toEqual([]);

  expect(await found(home, "needle")).toEqual([
    "a folder/with spaces.c:1:int needle_spaces;",
    "dos.c:2:int needle_dos;\r",
    "huge.h:400001:#define needle_last 1",
    "latin1.c:2:int needle_latin(void) { return 0; }",
  ]);
  expect(await found(home, "caf. ")).toEqual(["latin1.c:1:/* caf\ufffd */"]);
  // With no literal, the whole tree is read.
  expect(await found(home, "\\d[^0-9a-e]\\d?[^ -eg-~]{4}$", { limit: 0 })).toHaveLength(6);
  const { code } = await home.evidence.context().snapshot({});
  for (const name of ["needle_spaces", "needle_dos", "needle_last", "needle_latin"])
    expect([...code.definitions(name)], name).toHaveLength(1);
});

test("an index copied elsewhere answers without its repository, and adopts it again", async () => {
  const [repository, home] = [tagged(2), createHome()];
  await home.index(repository.path, { tags: "v*" });
  const copy = createHome();
  cpSync(join(home.home, "indexes"), join(copy.home, "indexes"), { recursive: true });
  const moved = join(temporaryFolder(), "project");
  renameSync(repository.path, moved);
  expect(await found(copy, "version", { rev: "v1" })).toEqual(["version.c:1:int version = 1;"]);
  expect((await copy.ask("blame", { location: "version" })).commits).toMatchObject([{ subject: "release 2" }]);
  expect(await copy.index(moved)).toMatchObject({ repo: "project", code: { parsed: 0 }, history: { added: 0 } });
});

test("a copied index answers for the HEAD of the clone that the caller stands in, or says that it does not", async () => {
  const [repository, { home, index }] = [tagged(3), createHome()];
  await index(repository.path, { rev: ["v1", "v3"] });
  const cwd = join(temporaryFolder(), "project");
  repository.git("clone", "-q", ".", cwd);
  repository.git("-C", cwd, "checkout", "-q", "v1");
  renameSync(repository.path, `${repository.path}-gone`);
  const ask = () => faultline(["grep", "version"], { home, cwd });
  expect(await ask()).toMatchObject({ stdout: "version.c:1:int version = 1;\n", stderr: "" });
  execFileSync("git", ["checkout", "-q", "v2"], { cwd });
  expect((await ask()).stderr).toMatch(/HEAD is not indexed.* v3\./);
});

test("repositories with one name get an index each, and only a local caller may give a path", async () => {
  const [one, other, home] = [tagged(1), tagged(2), createHome()];
  const outputs = await Promise.all([one, other, other].map(({ path }) => home.index(path)));
  expect(new Set(outputs.map(({ repo }) => repo))).toEqual(new Set(["project", "project-2"]));
  const local = createEvidence({ home: home.home, cwd: other.path });
  expect(await local.locate({})).toMatchObject({ path: other.path });
  expect(await local.locate({ repo: one.path })).toMatchObject({ path: one.path });
  local.close();
  await expect(home.evidence.locate({ repo: one.path })).rejects.toMatchObject({ code: "not-indexed" });
  await expect(home.evidence.locate({})).rejects.toThrow("Choose one with --repo");
});

test("a folder that is no repository and an unknown revision are the caller's mistakes", async () => {
  const [repository, home] = [tagged(1), createHome()];
  await expect(home.index(temporaryFolder())).rejects.toMatchObject({ code: "not-a-repository", exitCode: 2 });
  await expect(home.index(repository.path, { rev: ["v9"] })).rejects.toMatchObject({ code: "not-found", exitCode: 2 });
  await expect(home.index(repository.path, { tags: "v9*" })).rejects.toMatchObject({ code: "not-found" });
  rmSync(repository.path, { recursive: true });
  await expect(home.index(repository.path)).rejects.toMatchObject({ code: "not-a-repository" });
});
