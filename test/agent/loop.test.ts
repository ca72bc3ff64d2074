import { beforeAll, expect, test } from "vitest";
import { TOOL_LISTS } from "../../src/api/mcp/tool-lists.js";
import { call, type Seen, together } from "../support/model-server.js";
import {
  DONE,
  type Example,
  finish,
  MEND,
  OPEN,
  openExample,
  propose,
  READ,
  RIGHT_EDIT,
  review,
  rewrite,
  TARGET,
  UNREVIEWED,
} from "./example.js";

let example: Example;
beforeAll(async () => {
  example = await openExample();
});

const read = (name: string) => call("read", { name });

/** Each request holds all of the one before it, unless it starts a new conversation. */
function expectOnlyGrowth(seen: Seen[]) {
  for (const [index, { body }] of seen.entries()) {
    const before = seen[index - 1]?.body;
    if (!before || body.messages!.length === 2) continue;
    expect([body.tools, body.messages!.slice(0, before.messages!.length)]).toEqual([before.tools, before.messages]);
  }
}

test("every tool of the agent is one that MCP offers, with the same text and fields", async () => {
  const { seen } = await example.run([{}, {}, {}, {}], {}, { target: TARGET });
  const offered = seen[0]!.body.tools.map((tool) => tool.function as typeof tool & { description: string });
  expect(offered.map(({ name }) => name).join()).toBe(
    "read,grep,uses,commits,show,blame,edit,diff,compile,run,probe,validate,finish",
  );
  for (const { name, description, parameters } of offered) {
    const twin = TOOL_LISTS.case.find((tool) => tool.name === name)!;
    const fields = Object.keys(twin.input.shape).filter((field) => field !== "case" && field !== "wait");
    expect([description, Object.keys(parameters.properties)]).toEqual([twin.description, fields]);
  }
  expect(seen[0]!.text).toMatch(/up to 12 calls[\s\S]*you have 27 steps/);
});

test("malformed, unknown, repeated and cut-off calls go back to the model, and the conversation only grows", async () => {
  const { seen, verdict } = await example.run(
    [
      call("grep", '{"pattern": "fr'),
      { ...call("grep", '{"pattern": "fr'), cutOff: true },
      together(
        call("shell"),
        call("grep", { pattern: "(" }),
        call("uses", { nme: "x" }),
        call("read", { name: "drop_oldest", path: null }),
      ),
      READ,
      { status: 500, error: { message: "Failed to parse tool call arguments as JSON" } },
      together(MEND, finish()),
      { ...call("finish", ""), cutOff: true },
      { text: "That is my patch." },
      finish(),
    ],
    UNREVIEWED,
  );
  expect(seen.slice(1).map(({ last }) => last)).toEqual(
    [
      /not a JSON object/,
      /cut off/,
      /19>/,
      /same as that of your earlier call/,
      /cut off/,
      /call finish alone/,
      /cut off/,
      /Call a tool/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(seen[3]!.text).toMatch(/no tool "shell"[\s\S]*pattern[\s\S]*Wrong arguments for uses/);
  expect(verdict).toBe("unvalidated");
  expectOnlyGrowth(seen);
});

test("a full conversation gives way to a new one, with the notes, the edits and the newest results", async () => {
  const script = [
    { ...MEND, text: "It is never unhashed." },
    ...["main", "execute", "cache_put", "table_find"].map(read),
    finish(),
  ];
  const { seen, verdict, eventsOf } = await example.run(script, { ...UNREVIEWED, memoryTokens: 500 });
  expectOnlyGrowth(seen);
  const renewed = seen.slice(1).find(({ body }) => body.messages!.length === 2)!;
  expect(renewed.last).toMatch(
    /<your-notes>\nIt is never unhashed[\s\S]*<memory>[\s\S]*No longer held: edit[\s\S]*\+\ttable_remove/,
  );
  expect(eventsOf("memory")[0]).toMatchObject({ reason: "budget" });
  expect(verdict).toBe("unvalidated");
});

test.each([
  ["repeats one call", READ],
  ["only talks", { text: "Hmm." }],
  ["sends nothing", {}],
  ["is always cut off", { text: "The cause is", cutOff: true }],
])("a model that %s ends in no-patch after a few calls", async (_name, reply) => {
  const { verdict, patch, usage } = await example.run(Array(50).fill(reply));
  expect({ verdict, patch }).toEqual({ verdict: "no-patch", patch: null });
  expect(usage.calls).toBeLessThanOrEqual(5);
});

test("edits that a model leaves without finishing are not lost", async () => {
  const { verdict, patch, notes } = await example.run(
    [MEND, { text: "Done." }, { text: "Done." }],
    {},
    { target: TARGET },
  );
  expect([verdict, notes.join()]).toEqual(["crash-gone", expect.stringContaining("did not finish")]);
  expect(patch).toContain("The model wrote no message");
});

test("every result carries its notes, and no half of a surrogate pair is sent", async () => {
  const query: typeof example.client.query = async (name, input) => ({
    ...(await example.client.query(name, input)),
    notes: ["Two files are not searched \ud83d"],
  });
  const script = [call("uses", { name: "drop_oldest" }), READ, MEND, finish()];
  const { seen } = await example.run(script, UNREVIEWED, { client: { ...example.client, query } });
  for (const { last } of seen.slice(1, 3)) expect(last).toContain("Two files are not searched \ufffd");
});

test("a policy block ends the run at once, however many trajectories there are", async () => {
  let requests = 0;
  const blocked = () => ({ status: 400, error: { message: `Flagged ${++requests}.`, code: "cyber_policy" } });
  await expect(example.run(Array(20).fill(blocked), { trajectories: 3 })).rejects.toMatchObject({
    exitCode: 3,
    problem: expect.stringContaining("declined"),
  });
  expect(requests).toBe(1);
});

test("a wrong model is found before anything is built", async () => {
  const validator = { baseline: () => Promise.reject(new Error("It built.")) };
  const unknown = { status: 404, error: { message: "No such model." } };
  await expect(example.run([unknown], { model: "gone" }, { target: TARGET, validator })).rejects.toThrow(
    "No such model",
  );
});

test("trajectories run side by side with edits of their own, and those that agree win", async () => {
  const edits = [
    rewrite("entry->key[0] = 0;"),
    MEND,
    rewrite("table_remove(cache,  entry); /* first */", "free(entry);"),
  ];
  const reply = ({ body }: Seen) => (body.messages!.length === 2 ? edits.shift()! : finish());
  const { seen, candidates, explored, patch } = await example.run(Array(6).fill(reply), {
    ...UNREVIEWED,
    trajectories: 3,
  });
  // One after another, the second request would be the first trajectory's second.
  expect(seen.slice(0, 3).map(({ body }) => body.messages!.length)).toEqual([2, 2, 2]);
  expect(candidates.map(({ diff }) => diff.includes("table_remove"))).toEqual([true, true, false]);
  expect(candidates.flatMap(({ trajectories }) => trajectories).sort()).toEqual([1, 2, 3]);
  expect([explored.length, patch?.includes("key[0]")]).toEqual([3, false]);
});

test("the paper's flow has its three phases and actions, and closed or filtered results do not reach Synthesis", async () => {
  const opening = together(
    ...["drop_oldest", "list_push", "bucket_of"].map((name) => call("search_definition", { name })),
  );
  const script = [
    opening,
    call("close_definition", { items: [2] }),
    call("done", { keep: [1] }),
    propose([RIGHT_EDIT]),
  ];
  const { seen, verdict, eventsOf } = await example.run(script, { paper: true, synthesisModel: "writer" });
  const actions = ["search_definition", "search_code", "search_commits", "show", "close_definition", "done"];
  expect(seen.map(({ tools }) => tools)).toEqual([actions, actions, actions, ["propose_patch"]]);
  expect(seen.map(({ body }) => body.model)).toEqual(["scripted", "scripted", "scripted", "writer"]);
  expect(seen[0]!.text).not.toMatch(/<triage>|Settle who owns|<source>/);
  expect(["cache->dropped++", "link->prev = head", "hash * 31"].map((text) => seen[3]!.text.includes(text))).toEqual([
    true,
    false,
    false,
  ]);
  expect(eventsOf("memory").map(({ reason }) => reason)).toEqual(["closed", "filter"]);
  expect(verdict).toBe("unvalidated");
  expectOnlyGrowth(seen);
});

test("the paper's ablations drop commits and the filter, and nothing is fed back", async () => {
  const options = { paper: true, without: ["commit-search", "filter"] };
  const [half] = propose([{ ...RIGHT_EDIT, name: "absent" }]).calls!;
  const { seen, verdict, notes } = await example.run(
    [OPEN, DONE, { calls: [half!, half!] }, { calls: [half!] }],
    options,
  );
  expect(JSON.stringify(seen[0]!.body.tools)).not.toMatch(/"(search_commits|show|keep)"/);
  expect(seen[0]!.text).not.toContain("Reason from history");
  expect(seen[3]!.last).toContain("exactly one call");
  expect([verdict, notes.join()]).toEqual(["no-patch", expect.stringContaining("does not define absent")]);
});

test("parts of our own flow can be left out, and a second model can take over for the patch", async () => {
  const without = ["commit-search", "index-tools", "triage", "more-edits", "review"];
  const replacing = call("edit", { action: "replace", path: "cache.c", old: "count--", text: "count++" });
  const { seen, verdict } = await example.run([READ, DONE, replacing, MEND, finish()], {
    without,
    synthesisModel: "writer",
  });
  expect(seen.map(({ body, tools }) => `${body.model} ${tools}`).slice(1, 3)).toEqual([
    "scripted read,grep,done",
    "writer read,grep,edit,diff,finish",
  ]);
  expect(seen[2]!.last).toMatch(/leaves the entry in the table[\s\S]*<memory>[\s\S]*free\(entry\)/);
  expect([seen[3]!.last, verdict]).toEqual([expect.stringContaining("Wrong arguments"), "unvalidated"]);
  expect(seen[0]!.text).not.toContain("<triage>");

  const ended = await example.run([rewrite("{")], { without: ["edit-feedback"] });
  expect(ended).toMatchObject({ verdict: "no-patch", usage: { calls: 1 } });
});

test("a model may find that no patch is needed", async () => {
  const script = [MEND, call("finish", { outcome: "not-this-code", explanation: "The memory is bad." })];
  const answer = await example.run([...script, review()]);
  expect(answer).toMatchObject({ verdict: "no-patch", outcome: "not-this-code", patch: null, usage: { calls: 2 } });
  expect(answer.summary).toContain("The memory is bad.");
});
