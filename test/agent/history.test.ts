import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diffOf } from "../../src/patch/changes.js";
import { mergeThreeWays } from "../../src/patch/merge.js";
import { transplant } from "../../src/patch/transplant.js";
import { createRepository } from "../support/repository.js";
import { openExample, TARGET } from "./example.js";

test("with no model, the suspect is reverted through later changes, and the repository is not written to", async () => {
  const example = await openExample(({ git, commit }) => {
    commit("cache: explain", { "cache.c": `${git("show", "HEAD:cache.c")}\n/* The end. */\n` });
  });
  const files = () => readdirSync(example.repository.path, { recursive: true }).sort();
  const before = files();
  const answer = await example.run(null, {}, { target: TARGET });
  expect(answer).toMatchObject({ verdict: "crash-gone", origin: "revert", usage: { calls: 0 } });
  expect(answer.candidates[0]!.source?.sha).toBe(example.culprit);
  expect(answer.candidates.map(({ subject }) => subject)).not.toContain('Revert "cache: explain"');
  const applied = example.apply(answer.patch);
  expect(applied.read("cache.c")).toMatch(/table_remove[\s\S]*dropped\+\+[\s\S]*The end/);
  expect(applied.git("log", "-1", "--format=%B")).toContain(
    `Fixes: ${example.culprit.slice(0, 12)} ("cache: empty the buckets in one sweep")`,
  );
  expect(files()).toEqual(before);
});

test("a later fix is preferred and keeps its author, unless later fixes are hidden", async () => {
  let later = "";
  const example = await openExample(({ git, commit }) => {
    git("checkout", "-qb", "next");
    git("mv", "cache.c", "store.c");
    commit("cache: rename to store");
    const mended = git("show", "HEAD:store.c").replace(
      "\tfree(entry);",
      "\ttable_remove(cache, entry);\n\tfree(entry);",
    );
    const trace = ["same_key", "table_find", "cache_get", "execute"].map((name) => `  ${name}+0x1/0x2`).join("\n");
    later = commit(`store: fix a use after free in drop_oldest\n\n${trace}`, { "store.c": `${mended}\n` });
    git("checkout", "-q", "main");
  });
  const answer = await example.run(null, {}, { target: TARGET });
  expect(answer).toMatchObject({ verdict: "crash-gone", origin: "later-fix" });
  const commit = example.apply(answer.patch).git("show", "--format=%an%n%B", "--name-only");
  expect(commit).toMatch(new RegExp(`^Example\\nstore: fix[\\s\\S]*cherry picked from commit ${later}\\)\\s+cache.c$`));

  const hidden = await example.run(null, { laterFixes: false });
  expect(hidden).toMatchObject({ verdict: "unvalidated", origin: "revert" });
  expect(hidden.patch).toContain("only suspected");
  expect(hidden.patch).not.toContain("Fixes:");
});

test("a revert restores deleted files, removes added ones, and leaves out a change log that conflicts", async () => {
  const { commit, git, path, write } = createRepository();
  const root = commit("start", { "old file.c": "int old;\n", "main.c": "int a;\n", ChangeLog: "one\n" });
  const suspect = commit("swap", {
    "old file.c": null,
    "new.c": "long fresh;\n",
    "main.c": "int b;\n",
    ChangeLog: "two\n",
  });
  const head = commit("log", { ChangeLog: "three\n" });
  const carried = await transplant(path, suspect, "revert", head);
  if ("obstacle" in carried) throw new Error(carried.obstacle);
  expect(carried.leftOut).toEqual(["ChangeLog"]);
  write({ ".git/revert.diff": await diffOf(carried.changes) });
  git("apply", "--index", join(".git", "revert.diff"));
  expect(git("diff", "--cached", "--name-only", root)).toBe("ChangeLog");

  const rewritten = commit("again", { "main.c": "int c;\n" });
  expect(await transplant(path, suspect, "revert", rewritten)).toEqual({ obstacle: "it conflicts in main.c" });
  expect(await transplant(path, root, "revert", head)).toHaveProperty("obstacle");
});

test("changes to different lines merge even when they touch, and changes to one line never do", async () => {
  const line = fc.integer({ min: 0, max: 5 });
  const text = (changes: Record<number, string>) =>
    [0, 1, 2, 3, 4, 5].map((index) => changes[index] ?? `line ${index}\n`).join("");
  await fc.assert(
    fc.asyncProperty(line, line, fc.constantFrom("", "theirs\n", "two\nlines\n"), async (mine, other, change) => {
      const merged = await mergeThreeWays(text({ [mine]: "ours\n" }), text({}), text({ [other]: change }));
      expect(merged).toBe(mine === other ? undefined : text({ [mine]: "ours\n", [other]: change }));
    }),
    { seed: 7, numRuns: 40 },
  );
});

test("a later fix that does not apply is backported, as a series with the commit that it needs", async () => {
  const example = await openExample(({ git, commit }) => {
    git("checkout", "-qb", "next");
    const changed = (old: string, text: string) => ({
      "cache.c": `${git("show", "HEAD:cache.c").replace(old, text)}\n`,
    });
    commit("cache: cast for an old compiler", changed("\tfree(entry);", "\tfree((void *)entry);"));
    const trace = ["same_key", "table_find", "cache_get", "execute"].map((name) => `  ${name}+0x1/0x2`).join("\n");
    const mended = changed("\tfree((void *)entry);", "\ttable_remove(cache, entry);\n\tfree((char *)entry);");
    commit(`cache: fix a use after free in drop_oldest\n\n${trace}`, mended);
    git("checkout", "-q", "main");
  });
  const answer = await example.run(null, {}, { target: TARGET });
  expect(answer).toMatchObject({ verdict: "crash-gone", origin: "later-fix" });
  expect(example.apply(answer.patch).git("log", "-2", "--format=%s")).toBe(
    "cache: fix a use after free in drop_oldest\ncache: cast for an old compiler",
  );
});
