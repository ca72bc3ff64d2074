import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tryLock } from "../../src/data/file-lock.js";
import { registerIndex } from "../../src/data/index/catalog.js";
import { Database } from "../../src/data/index/database.js";
import { CATCHING_UP } from "../../src/data/index/revision-names.js";
import { faultline } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { createRepository, temporaryFolder } from "../support/repository.js";

async function indexed() {
  const [repository, home] = [createRepository(), createHome()];
  const first = repository.commit("one", { "a.c": "int one;\n" });
  repository.git("branch", "topic");
  await home.index(repository.path);
  return { ...repository, ...home, first, folder: join(home.home, "indexes/project") };
}

test("a moved HEAD is indexed by the next query, with its history, once the index is free", async () => {
  const { commit, ask, folder, first } = await indexed();
  const second = commit("two", { "a.c": "int two;\n" });
  const writer = tryLock(join(folder, "write.lock"));
  expect(await ask("def", { name: "two" })).toMatchObject({
    commit: first,
    notes: [expect.stringContaining("HEAD is not indexed"), expect.stringContaining("being written")],
  });
  writer?.release();

  const [code, history] = await Promise.all([ask("def", { name: "two" }), ask("blame", { location: "two" })]);
  expect(code).toMatchObject({ commit: second, results: [{ name: "two" }], notes: [] });
  expect(history.commits).toMatchObject([{ sha: second }]);
  expect(await ask("revisions", {})).toMatchObject({ results: [{ names: ["main"] }, { names: ["topic"] }], notes: [] });
});

test("a catch-up that was stopped between its stages is finished by the next query", async () => {
  const { path, commit, ask, index, folder } = await indexed();
  const second = commit("two", { "a.c": "int two;\n" });
  await index(path, { only: ["code"] });
  const database = new Database(join(folder, "index.db"), "write");
  database.setSetting(CATCHING_UP, second);
  database.close();
  expect((await ask("commits", { pattern: "two" })).results).toMatchObject([{ sha: second }]);
});

test("a HEAD that has moved far is left to `index`", async () => {
  const { commit, ask, first } = await indexed();
  commit("import", Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${n}.c`, ""])));
  const far = /not within 1,000 files.*faultline index project --rev HEAD/;
  expect(await ask("def", { name: "one" })).toMatchObject({
    commit: first,
    notes: [expect.stringContaining("HEAD is not indexed"), expect.stringMatching(far)],
  });
  await expect(ask("def", { name: "one", worktree: true })).rejects.toThrow(far);
});

test("a branch that was moved or deleted since indexing is noted", async () => {
  const { git, commit, ask, first } = await indexed();
  git("branch", "-D", "topic");
  const second = commit("two", { "a.c": "int two;\n" });
  const deleted = expect.stringContaining(
    `topic has been deleted since it was indexed, when it was at ${first.slice(0, 12)}`,
  );
  const moved = expect.stringMatching(`main has moved since it was indexed, .* to ${second.slice(0, 12)}`);
  expect((await ask("revisions", {})).notes).toEqual([moved, deleted]);
  expect(await ask("def", { name: "one", rev: "topic" })).toMatchObject({ commit: first, notes: [deleted] });
  expect(await ask("def", { name: "two", rev: "main" })).toMatchObject({ commit: second, notes: [moved] });
  expect(await ask("show", { sha: "topic" })).toMatchObject({ subject: "one", notes: [deleted] });
});

test("linked working trees share one index, which outlives them, and each has its own HEAD and edits", async () => {
  const [{ path, git, commit, write }, { home, index, ask }] = [createRepository(), createHome()];
  commit("one", { "a.c": "int one;\n" });
  const cwd = join(temporaryFolder(), "linked");
  git("worktree", "add", "-q", cwd);
  expect(await index(cwd, { only: ["code"] })).toMatchObject({ repo: "project", notes: [] });
  expect(await index(path, { only: ["code"] })).toMatchObject({ repo: "project", code: { parsed: 0 } });

  write({ "main.c": "int edit;\n" });
  writeFileSync(join(cwd, "b.c"), "int two;\n");
  const found = async (...args: string[]) => (await faultline(["grep", "int", ...args], { home, cwd })).stdout;
  const both = "a.c:1:int one;\nb.c:1:int two;\n";
  expect(await found("--worktree")).toBe(both);
  git("-C", cwd, "add", "b.c");
  git("-C", cwd, "commit", "-qm", "two");
  expect([await found(), await found("--repo", "project")]).toEqual([both, both]);

  git("worktree", "remove", cwd);
  expect(await ask("grep", { pattern: "int" })).toMatchObject({ results: [{ path: "a.c" }], notes: [] });
  expect(readdirSync(join(home, "indexes"))).toEqual(["project"]);
});

test("an index that release 0.1.0 built for a linked working tree stays that tree's", async () => {
  const { git, home, index, folder } = await indexed();
  const cwd = join(temporaryFolder(), "linked");
  git("worktree", "add", "-q", cwd);
  cpSync(folder, join(home, "indexes/linked"), { recursive: true });
  registerIndex(home, "linked", cwd);
  expect(JSON.parse((await faultline(["def", "one", "--json"], { home, cwd })).stdout).repo).toBe("linked");
  expect(await index(cwd)).toMatchObject({ repo: "linked", notes: [] });
});
