import { beforeAll, expect, test } from "vitest";
import { guidanceFor } from "../../src/case/prompts.js";
import { CRASH_KINDS } from "../../src/contract/crash.js";
import { type Example, MEND, MESSAGE, openExample } from "../agent/example.js";

let example: Example;
let laterFix: string;

beforeAll(async () => {
  example = await openExample(({ git, commit }) => {
    commit("extras: add notes", { "a/far.c": "int bucket_far;\n", "z/farther.c": "int bucket_farther;\n" });
    git("checkout", "-qb", "next");
    const mended = git("show", "HEAD:cache.c").replace(
      "\tfree(entry);",
      "\ttable_remove(cache, entry);\n\tfree(entry);",
    );
    const trace = "  same_key+0x1/0x2\n  table_find+0x1/0x2\n  cache_get+0x1/0x2\n  execute+0x1/0x2";
    laterFix = commit(`cache: mend the SECRET use after free in drop_oldest\n\n${trace}`, { "cache.c": `${mended}\n` });
    git("checkout", "-q", "main");
  });
});

test("a case opens with triage, guidance and the first suspects, whose lines are marked until they are edited", async () => {
  const { briefing, edit, tool } = await example.openCase();
  expect(briefing).toMatch(/<triage>[\s\S]*drop_oldest[\s\S]*Settle who owns the object/);
  expect(briefing).toContain("14>\twhile (*a && *a == *b)\n15|");
  expect(await tool("read", { name: "drop_oldest" })).toContain("19>\tfree(entry);");
  await edit(MEND);
  expect(await tool("read", { name: "drop_oldest" })).toContain("19|\ttable_remove(cache, entry);");
});

test("a report from other source marks no line, and says why", async () => {
  const { briefing, tool } = await example.openCase({ report: example.report.replaceAll("table.c:23", "table.c:14") });
  expect(briefing).toContain("do not all fit this revision");
  expect(briefing + (await tool("read", { path: "cache.c", start: 1 }))).not.toMatch(/^\d+>/m);
});

test("every kind of crash has guidance", () => {
  expect(CRASH_KINDS.filter((kind) => !guidanceFor(kind))).toEqual([]);
});

test("read gives a definition, lines or an outline, also as of an older commit", async () => {
  const { tool } = await example.openCase();
  expect(await tool("read", { path: "cache.c" })).toMatch(/^12-20 function drop_oldest$/m);
  expect(await tool("read", { path: "cache.c", start: 18, end: 19 })).toMatch(/\]\n18\|.*\n19>.*$/);
  const parent = example.repository.git("rev-parse", `${example.culprit}^`);
  const older = await tool("read", { name: "drop_oldest", rev: `${example.culprit.slice(0, 12)}^` });
  expect(older).toMatch(new RegExp(`^\\[lru at ${parent.slice(0, 12)}\\][\\s\\S]*table_remove`));
});

test("a search widens from the crash's files to the tree, and its pages lose no hit", async () => {
  const { tool } = await example.openCase();
  const pattern = "bucket|BUCKETS";
  const hits: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await tool("grep", { pattern, limit: 3, cursor });
    hits.push(...page.match(/^\S+?:\d+/gm)!);
    cursor = /cursor "(.+?)"/.exec(page)?.[1];
  } while (cursor);
  const all = (await example.home.ask("grep", { pattern, limit: 0 })).results.map(
    ({ path, line }) => `${path}:${line}`,
  );
  expect(hits.toSorted()).toEqual(all.toSorted());
  expect([all[0], hits[0]]).toEqual(["a/far.c:1", expect.stringMatching(/^(cache|table)\./)]);
  await expect(tool("grep", { pattern, limit: 5000 })).rejects.toThrow("from 1 to 500");
});

test("without later fixes, no tool reaches a later commit", async () => {
  const probes: [string, object][] = [
    ["commits", { pattern: "SECRE[T]", later: true }],
    ["commits", { pattern: "SECRE[T]" }],
    ["commits", { about: "use after free in drop_oldest", later: true }],
    ["show", { sha: laterFix }],
    ["show", { sha: "next" }],
    ["read", { name: "drop_oldest", rev: "next" }],
    ["read", { name: "drop_oldest", rev: ":/SECRE" }],
    ["read", { name: "drop_oldest", rev: laterFix }],
  ];
  async function seenWith(laterFixes: boolean) {
    const { briefing, tool } = await example.openCase({ laterFixes });
    const answers = await Promise.all(probes.map(([name, input]) => tool(name, input).catch(String)));
    return [briefing, ...answers].map((text) => /SECRET|table_remove\(cache, entry\);\n\d+.\tfree/.test(text));
  }
  expect(await seenWith(true)).toEqual([true, true, false, true, true, true, true, false, true]);
  expect(await seenWith(false)).not.toContain(true);
  const { id } = await example.openCase({ laterFixes: false });
  await expect(example.client.query("show", { sha: laterFix, all: true, case: id })).rejects.toThrow(
    "hides the commits",
  );
  expect((await example.client.query("triage", { report: example.report, case: id })).laterFixes).toEqual([]);
});

test("a commit in focus leaves its other hunks for later", async () => {
  const { tool } = await example.openCase();
  const shown = await tool("show", {
    sha: example.repository.git("rev-list", "--max-parents=0", "HEAD"),
    focus: "list.c",
  });
  expect(shown.match(/^@@ \S+(?=:)/gm)).toEqual(["@@ list.c"]);
  expect(shown).toContain("There is more");
});

test("with no history indexed, a case says so at once and can still be finished", async () => {
  const bare = await openExample(undefined, { only: ["code"] });
  const { briefing, edit, perform } = await bare.openCase();
  expect(briefing).toContain("history is not indexed");
  await edit(MEND);
  const { patch } = await perform("case-finish", { ...MESSAGE, explanation: `Since ${bare.culprit.slice(0, 12)}.` });
  expect(patch).toContain(`Since ${bare.culprit.slice(0, 12)}.`);
});
