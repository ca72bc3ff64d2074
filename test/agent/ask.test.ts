import { beforeAll, expect, test } from "vitest";
import { runAsk } from "../../src/agent/flows/ask.js";
import { modelsAt } from "../../src/agent/model/endpoint.js";
import { ask } from "../../src/contract/operations/research.js";
import { call, startModelServer } from "../support/model-server.js";
import { type Example, openExample, READ } from "./example.js";

let example: Example;
beforeAll(async () => {
  example = await openExample();
});

test("ask answers with citations, and one that does not exist is sent back, then taken out", async () => {
  const text = `Freed at cache.c:19 since ${example.culprit.slice(0, 12)}; see cache.c:900, nowhere.c:1 and 1234abcd5678.`;
  const server = await startModelServer([READ, call("answer", { text }), call("answer", { text })]);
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

test("a file that was never opened may be cited by its bare name, if only one has it", async () => {
  const files = { "lib/only.h": "a\n", "lib/twin.h": "a\n", "src/twin.h": "a\n" };
  const { client, home } = await openExample((repository) => repository.commit("Add headers", files));
  const answer = call("answer", { text: "See only.h:1 and twin.h:1." });
  const parts = { client, home: home.home, models: modelsAt(await startModelServer([answer, answer])) };
  const result = await runAsk(ask.input.parse({ question: "Where?", model: "scripted" }), parts);
  expect(result.answer).toBe("See lib/only.h:1 and [no such line].");
});
