import { beforeAll, expect, test } from "vitest";
import { runAsk } from "../../src/agent/ask.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { guidanceFor } from "../../src/agent/prompts.js";
import { Memory, type MemoryChange } from "../../src/agent/research/memory.js";
import { CRASH_KINDS } from "../../src/contract/crash.js";
import { ask } from "../../src/contract/operations/research.js";
import { call, type Seen, startModelServer } from "../support/model-server.js";
import { BRIEF, DONE, dropOldest, type Example, OPEN, openExample, propose, RIGHT_EDIT, review } from "./example.js";

let example: Example;
let laterFix: string;
const PATCH = propose([RIGHT_EDIT]);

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

test("Analysis starts from triage and guidance, with the crash's lines marked", async () => {
  const { seen } = await example.run([OPEN, DONE, PATCH], BRIEF);
  expect(seen[0]!.text).toMatch(/<triage>[\s\S]*drop_oldest[\s\S]*Settle who owns the object/);
  expect(seen[0]!.text).toContain("14>\twhile (*a && *a == *b)\n15|");
  expect(seen[0]!.tools).toEqual(expect.arrayContaining(["callers", "refs", "history", "blame", "links", "similar"]));
});

test("every kind of crash has guidance", () => {
  expect(CRASH_KINDS.filter((kind) => !guidanceFor(kind))).toEqual([]);
});

test("the paper's set-up has only its actions, and its ablations drop commits and the filter", async () => {
  const keep = call("keep", { items: [1] });
  const paper = await example.run([OPEN, call("search_code", { pattern: "free" }), DONE, keep, PATCH], { paper: true });
  const actions = ["search_definition", "search_code", "search_commits", "show", "close_definition", "done"];
  expect(paper.seen.map(({ tools }) => tools)).toEqual([actions, actions, actions, ["keep"], ["propose_patch"]]);
  expect(paper.seen[0]!.text).not.toMatch(/<triage>|Settle who owns|<memory>/);
  expect(JSON.stringify(paper.seen[4]!.body.tools)).not.toContain("add-before");
  expect(paper.verdict).toBe("unvalidated");

  const ablated = await example.run([OPEN, DONE, PATCH], { without: ["commit-search", "filter", "review"] });
  expect(ablated.seen[0]!.tools.join()).not.toMatch(/commits|show|history|blame|links|similar/);
  expect(ablated.seen[0]!.text).not.toMatch(/one sweep|Reason from history/);
});

test("a search widens from open files to the crash's files to the tree, a page at a time", async () => {
  const search = { pattern: "bucket|BUCKETS", limit: 4 };
  const more = ({ last }: Seen) => {
    const cursor = /cursor "(.+?)"/.exec(last)?.[1];
    return cursor ? call("search_code", { ...search, cursor }) : call("done");
  };
  const script = [call("search_definition", { name: "struct cache" }), call("search_code", search), more, more, more];
  const { eventsOf } = await example.run(script, { paper: true, maxSteps: 5, maxTokens: 5500 });
  const hits = eventsOf("action")
    .slice(1)
    .flatMap(({ result }) => result.match(/^\S+?:\d+/gm) ?? []);
  const all = await example.home.ask("grep", { pattern: search.pattern, limit: 0 });
  const files = [...new Set(hits.map((hit) => hit.split(":")[0]))];
  expect(files.slice(0, 3)).toEqual(["cache.h", "cache.c", "table.c"]);
  expect(new Set(hits).size).toBe(hits.length);
  expect(hits.length).toBe(Math.min(all.results.length, 4 * (eventsOf("action").length - 1)));
});

test("with --no-later-fixes no tool and no prompt reaches a later commit", async () => {
  const probes = {
    calls: [
      ["search_commits", { pattern: "SECRE[T]", all: true }],
      ["search_commits", { pattern: "SECRE[T]", range: "main..next" }],
      ["search_commits", { pattern: "SECRE[T]", rev: "next" }],
      ["search_commits", { pattern: "SECRE[T]" }],
      ["show", { sha: laterFix }],
      ["show", { sha: "next" }],
      ["links", { sha: laterFix }],
      ["similar", { text: "use after free in drop_oldest" }],
      ["search_definition", { name: "drop_oldest" }],
    ] as [string, object][],
  };
  const hidden = await example.run([probes, DONE, PATCH], { ...BRIEF, laterFixes: false });
  expect(JSON.stringify(hidden)).not.toContain("SECRET");
  const shown = await example.run([probes, DONE, PATCH], BRIEF);
  expect(shown.seen[0]!.text).toContain("SECRET");
  expect(shown.eventsOf("action").find(({ label }) => label.includes("all=true"))?.result).toContain("SECRET");
});

test("malformed, unknown, repeated and cut-off calls go back to the model", async () => {
  const { seen, verdict } = await example.run(
    [
      call("search_code", '{"pattern": "fr'),
      { ...call("search_code", '{"pattern": "fr'), cutOff: true },
      {
        calls: [
          ["shell", {}],
          ["search_code", { pattern: "(" }],
          ["callers", { nme: "x" }],
          ["search_definition", { name: "drop_oldest", file: null }],
        ],
      },
      OPEN,
      { status: 500, error: { message: "Failed to parse tool call arguments as JSON" } },
      DONE,
      { text: "Here is my patch." },
      PATCH,
    ],
    { without: ["triage", ...BRIEF.without] },
  );
  expect(seen[1]!.last).toMatch(/not a JSON object/);
  expect(seen[2]!.last).toMatch(/cut off/);
  expect(seen[3]!.text).toMatch(/no tool "shell"[\s\S]*pattern[\s\S]*Wrong arguments for callers[\s\S]*\[#1\]/);
  expect(seen[4]!.last).toContain("already have this result: see [#1]");
  expect(seen[7]!.last).toContain("Reply by calling propose_patch");
  expect(verdict).toBe("unvalidated");
});

test.each([
  ["repeats one call", OPEN],
  ["only talks", { text: "Hmm." }],
  ["sends nothing", {}],
  ["is always cut off", { text: "The cause is", cutOff: true }],
])("a model that %s ends in no-patch after a few calls", async (_name, reply) => {
  const { verdict, patch, usage } = await example.run(Array(50).fill(reply));
  expect({ verdict, patch }).toEqual({ verdict: "no-patch", patch: null });
  expect(usage.calls).toBeLessThanOrEqual(11);
});

test("a call that was cut off before its arguments is not taken for one that has none", async () => {
  const { seen } = await example.run([OPEN, { ...call("done", ""), cutOff: true }, DONE, PATCH], BRIEF);
  expect(seen[2]!.last).toMatch(/cut off/);
});

test("every result carries its notes, and no half of a surrogate pair is sent", async () => {
  const query: typeof example.client.query = async (name, input) => ({
    ...(await example.client.query(name, input)),
    notes: ["Two files are not searched \ud83d"],
  });
  const script = [call("callers", { name: "drop_oldest" }), OPEN, DONE, PATCH];
  const { seen } = await example.run(
    script,
    { without: ["triage", ...BRIEF.without] },
    { client: { ...example.client, query } },
  );
  for (const { last } of seen.slice(1, 3)) expect(last).toContain("[Two files are not searched \ufffd]");
});

test("a model that declines is named as the reason for no patch", async () => {
  const refusal = { body: { choices: [{ message: { role: "assistant", refusal: "I cannot help with that." } }] } };
  const { verdict, notes } = await example.run(Array(50).fill(refusal));
  expect(verdict).toBe("no-patch");
  expect(notes).toContainEqual(expect.stringMatching(/declined to answer: I cannot help/));
});

test("closed and filtered results leave the model's view, and Synthesis may have its own model", async () => {
  const { seen, eventsOf } = await example.run(
    [
      { calls: ["drop_oldest", "list_push", "bucket_of"].map((name) => ["search_definition", { name }]) },
      call("close_definition", { items: [2] }),
      DONE,
      call("keep", { items: [1] }),
      PATCH,
      review(),
    ],
    { without: ["triage"], synthesisModel: "writer" },
  );
  expect(seen.map(({ body }) => body.model)).toEqual([
    "scripted",
    "scripted",
    "scripted",
    "writer",
    "writer",
    "writer",
  ]);
  expect(seen.map(({ text }) => text.includes("link->prev = head"))).toEqual([false, true, false, false, false, false]);
  expect(seen.map(({ text }) => text.includes("hash * 31"))).toEqual([false, true, true, true, false, false]);
  expect(eventsOf("memory").map(({ reason, dropped }) => [reason, dropped[0]?.id])).toEqual([
    ["closed", 2],
    ["filter", 3],
  ]);
  expect(seen[5]!.text).not.toContain("leaves the entry in the table");
});

test("over its budget, memory drops old searches before source, and unread results last", () => {
  const changes: MemoryChange[] = [];
  const memory = new Memory(250, (change) => changes.push(change));
  const text = "x".repeat(350);
  memory.add("a", { text, excerpts: [{ path: "a.c", startLine: 1, endLine: 2 }] });
  memory.add("b", { text });
  memory.add("c", { text });
  memory.fitBudget(3);
  memory.add("d", { text });
  memory.add("e", { text });
  memory.fitBudget(4);
  expect(changes.map(({ dropped }) => dropped.map(({ label }) => label))).toEqual([["b"], ["a", "c"]]);
  expect(memory.render(memory.all[0]!)).toBe("[#1 a: dropped from memory]");
  expect(memory.explored().files).toEqual(["a.c"]);
});

test("trajectories are independent, and equal patches become one candidate that ranks first", async () => {
  const other = propose([{ ...RIGHT_EDIT, source: dropOldest("entry->key[0] = 0;") }]);
  const respaced = propose([
    { ...RIGHT_EDIT, source: dropOldest("table_remove(cache,  entry); /* first */", "free(entry);") },
  ]);
  const script = [other, PATCH, respaced].flatMap((patch) => [OPEN, DONE, patch]);
  const { seen, candidates, explored } = await example.run(script, { ...BRIEF, trajectories: 3 });
  expect(seen[3]!.body).toEqual(seen[0]!.body);
  expect(candidates.map(({ number, trajectories }) => [number, trajectories])).toEqual([
    [2, [2, 3]],
    [1, [1]],
  ]);
  expect(explored).toHaveLength(3);
});

test("ask answers with citations, and one that does not exist is sent back, then taken out", async () => {
  const text = `Freed at cache.c:19 since ${example.culprit.slice(0, 12)}; see cache.c:900, nowhere.c:1 and 1234abcd5678.`;
  const server = await startModelServer([OPEN, call("answer", { text }), call("answer", { text })]);
  const parts = { client: example.client, home: example.home.home, models: modelsAt(server) };
  const { answer, citations } = await runAsk(ask.input.parse({ question: "Who frees?", model: "scripted" }), parts);
  expect(server.seen[2]!.last).toContain("has no cache.c:900, nowhere.c:1, 1234abcd5678");
  expect(answer).toMatch(/cache.c:19 since \w{12}; see \[no such line\], \[no such line\] and \[no such commit\]/);
  expect(citations.map(({ exists }) => exists)).toEqual([true, true, false, false, false]);
  await expect(runAsk(ask.input.parse({ question: "Why?" }), parts)).rejects.toThrow(/needs a model/);
});

test("a commit is checked however it is written, and gets its real subject", async () => {
  const real = example.culprit.slice(0, 12);
  const forms = {
    [`\`${real}\` ("cache: a made-up\nsubject")`]: `\`${real}\` ("cache: empty the buckets in one sweep")`,
    [`**${real}** ("made up")`]: `**${real}** ("cache: empty the buckets in one sweep")`,
    [`${real} ('made up')`]: `${real} ("cache: empty the buckets in one sweep")`,
    [`${real}: "made up"`]: `${real}: ("cache: empty the buckets in one sweep")`,
    [`${real} "empty the buckets"`]: `${real} "empty the buckets"`,
    '1234abcd5678 ("made up")': "[no such commit]",
    '1234abcd5678 "made up"': "[no such commit]",
    [`${real}..2345abcd6789`]: `${real}..[no such commit]`,
    'ffff8880aa "since 4567abcd8901"': 'ffff8880aa "since [no such commit]"',
    "3456ABCD7890": "[no such commit]",
    "Fixes: 123456789012": "Fixes: [no such commit]",
    "commit deadbeef1234": "commit [no such commit]",
    "at ffff888012345678 and dead000000000122, 1048576 bytes":
      "at ffff888012345678 and dead000000000122, 1048576 bytes",
  };
  const answer = call("answer", { text: Object.keys(forms).join("; ") });
  const parts = {
    client: example.client,
    home: example.home.home,
    models: modelsAt(await startModelServer([answer, answer])),
  };
  const result = await runAsk(ask.input.parse({ question: "Which commit?", model: "scripted" }), parts);
  expect(result.answer?.split("; ")).toEqual(Object.values(forms));
});

test("a search names the function around each hit, and a commit in focus leaves its other hunks for later", async () => {
  const search = call("search_code", { pattern: "free\\(entry\\)", path: ["cache.c"] });
  const show = call("show", { sha: example.repository.git("rev-list", "--max-parents=0", "HEAD"), focus: "list.c" });
  const { seen } = await example.run([search, show, OPEN, DONE, PATCH], BRIEF);
  expect(seen[1]!.last).toMatch(/cache\.c:\d+:\s*free\(entry\); {2}\[in drop_oldest\]/);
  expect(seen[2]!.last.match(/^@@ \S+(?=:)/gm)).toEqual(["@@ list.c"]);
  expect(seen[2]!.last).toContain("More results");
});

test("a file that was never opened may be cited by its bare name, if only one has it", async () => {
  const files = { "lib/only.h": "a\n", "lib/twin.h": "a\n", "src/twin.h": "a\n" };
  const { client, home } = await openExample((repository) => repository.commit("Add headers", files));
  const answer = call("answer", { text: "See only.h:1 and twin.h:1." });
  const parts = { client, home: home.home, models: modelsAt(await startModelServer([answer, answer])) };
  const result = await runAsk(ask.input.parse({ question: "Where?", model: "scripted" }), parts);
  expect(result.answer).toBe("See lib/only.h:1 and [no such line].");
});
