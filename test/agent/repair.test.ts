import { beforeAll, expect, test } from "vitest";
import { PLAIN } from "../../src/contract/operation.js";
import { fix } from "../../src/contract/operations/research.js";
import { runs } from "../../src/contract/operations/runs.js";
import { listRuns } from "../../src/data/runs/read-runs.js";
import { call } from "../support/model-server.js";
import {
  BRIEF,
  DONE,
  dropOldest,
  type Example,
  OPEN,
  openExample,
  propose,
  RIGHT_EDIT,
  review,
  TARGET,
} from "./example.js";

let example: Example;
beforeAll(async () => {
  example = await openExample();
});

const target = { target: TARGET };
const ending = (...lines: string[]) => propose([{ ...RIGHT_EDIT, source: dropOldest(...lines) }]);
const STILL_CRASHES = ending("entry->chain = NULL;", "free(entry);");

test("a compiler error, a remaining crash and a question each lead on to a patch that works", async () => {
  const answer = await example.run(
    [
      OPEN,
      DONE,
      ending("table_remove(cache, entri);", "free(entry);"),
      STILL_CRASHES,
      call("research_more", { question: "What unhashes an entry?" }),
      call("search_definition", { name: "table_remove" }),
      call("done", { findings: "table_remove does." }),
      propose([RIGHT_EDIT]),
      review(),
    ],
    { without: ["filter"] },
    target,
  );
  const { seen } = answer;
  expect(seen[3]!.last).toMatch(/build-failed[\s\S]*entri/);
  expect(seen[4]!.last).toMatch(/still-crashes[\s\S]*heap-use-after-free/);
  expect(seen[5]!.last).toMatch(/still-crashes[\s\S]*What unhashes an entry/);
  expect(seen[7]!.last).toMatch(/table_remove does[\s\S]*\*slot = entry->chain/);
  expect(answer.candidates.map(({ verdict }) => verdict)).toEqual(["crash-gone", "still-crashes", "build-failed"]);
  expect(answer).toMatchObject({
    verdict: "crash-gone",
    origin: "model",
    concerns: [],
    usage: { calls: 9, inputTokens: 9000 },
  });
  // It is the second patch that ran, so it needs more clean runs than the first one's three.
  expect(answer.patch?.replace(/\s+/g, " ")).toContain(
    "crashed in 3 of 3 runs without this patch, and in 0 of 5 with it",
  );
  expect(example.apply(answer.patch).read("cache.c")).toContain(RIGHT_EDIT.source);
  expect(example.repository.git("status", "--porcelain")).toBe("");
});

test("without repair the first failure is the verdict, and there is no patch", async () => {
  const answer = await example.run([OPEN, DONE, STILL_CRASHES], { without: ["filter", "repair"] }, target);
  expect(answer).toMatchObject({ verdict: "still-crashes", patch: null });
});

test("a patch that drops the free is flagged and sent back", async () => {
  const quiet = { target: { ...TARGET, run: `ASAN_OPTIONS=detect_leaks=0 ${TARGET.run}` } };
  const answer = await example.run([OPEN, DONE, ending(), propose([RIGHT_EDIT])], BRIEF, quiet);
  expect(answer.seen[3]!.last).toContain("Concern (masking)");
  expect(answer.candidates.map(({ number, concerns }) => [number, concerns.length])).toEqual([
    [2, 0],
    [1, 1],
  ]);
  expect(fix.render(answer, PLAIN)).toMatch(/also tried: .* \(crash-gone; masking\)/);
});

test("a review's objection is sent back, and shows beside the verdict if the model stands by its patch", async () => {
  const objecting = review({ judgement: "hides-symptom", objection: "cache_clear has the same fault." });
  const answer = await example.run([OPEN, DONE, STILL_CRASHES, objecting, STILL_CRASHES], { without: ["filter"] });
  expect(answer.seen[4]!.last).toContain("A reviewer objects: cache_clear has the same fault.");
  expect(answer.concerns).toEqual([expect.objectContaining({ kind: "masking" })]);
  expect(answer.patch).toContain("Caution:");
  expect(runs.render(listRuns(example.home.home, { limit: 1 }), PLAIN)).toContain("unvalidated with concerns");
});

test("an invented commit shows nowhere: not in a subject, a review or the code", async () => {
  const commented = propose([{ ...RIGHT_EDIT, source: `/* See commit 1234abcd5678. */\n${RIGHT_EDIT.source}` }]);
  const titled = propose([RIGHT_EDIT], { subject: "cache: undo 1234abcd5678", hypothesis: "Since 1234abcd5678." });
  const script = [OPEN, DONE, commented, titled, review({ siblings: "As in 1234abcd5678." })];
  const { seen, eventsOf, ...answer } = await example.run(script, { without: ["filter"] });
  expect(seen[3]!.last).toContain("names 1234abcd5678, which is no commit");
  expect(answer.candidates[0]?.review?.siblings).toBe("As in [no such commit].");
  expect(JSON.stringify([answer, eventsOf("hypothesis"), eventsOf("candidate")])).not.toContain("1234abcd5678");
});

test("a patch that is proposed again takes its new message", async () => {
  const objecting = review({ objection: "The message names the wrong list." });
  const again = propose([RIGHT_EDIT], { explanation: "The bucket's chain still holds it." });
  const answer = await example.run([OPEN, DONE, propose([RIGHT_EDIT]), objecting, again], { without: ["filter"] });
  expect(answer.candidates).toHaveLength(1);
  expect(answer.patch).toContain("The bucket's chain still holds it.");
});

test("a hunk that validation does not need is dropped, unless the review wants it", async () => {
  const edits = [
    RIGHT_EDIT,
    {
      path: "list.c",
      name: "list_remove",
      replacing: "link->next->prev = link->prev;",
      source: "\tlink->next->prev = link->prev;\n\tlink->next = link;",
    },
    { path: "main.c", name: "main", replacing: "char line[256];", source: "\tchar line[512];" },
  ];
  const reworded = call("write_message", { subject: "cache: unhash and unlink", explanation: "Only what is needed." });
  const answer = await example.run(
    [OPEN, DONE, propose(edits), review({ keepHunks: [2] }), reworded],
    { without: ["filter"] },
    target,
  );
  expect(answer.seen[3]!.text).toMatch(/1\. cache.c:19 \+table_remove.*\n2\. list.c:\d+ .*\n3\. main.c/);
  expect(example.apply(answer.patch).git("show", "--format=%s", "--name-only")).toBe(
    "cache: unhash and unlink\n\ncache.c\nlist.c",
  );
  expect(answer.verdict).toBe("crash-gone");
});

test("nothing is paid for when the crash does not reproduce", async () => {
  const answer = await example.run([], {}, { target: { ...TARGET, run: "./lru < /dev/null", attempts: 1 } });
  expect(answer).toMatchObject({ verdict: "not-reproduced", patch: null, usage: { calls: 0 } });
});

test("with no reproducer the patch is built, and is unvalidated", async () => {
  const answer = await example.run([OPEN, DONE, ending("oops;"), propose([RIGHT_EDIT])], BRIEF, {
    target: { ...TARGET, run: undefined },
  });
  expect(answer.candidates.map(({ verdict }) => verdict)).toEqual(["unvalidated", "build-failed"]);
  expect(answer.patch).toContain("Build-tested only");
});
