import { beforeAll, expect, test } from "vitest";
import { PLAIN } from "../../src/contract/operation.js";
import { fix } from "../../src/contract/operations/research.js";
import { runs } from "../../src/contract/operations/runs.js";
import { listRuns } from "../../src/data/runs/read-runs.js";
import { call, together } from "../support/model-server.js";
import {
  type Example,
  finish,
  MEND,
  openExample,
  READ,
  RIGHT_EDIT,
  review,
  rewrite,
  TARGET,
  UNREVIEWED,
  VALIDATE,
} from "./example.js";

let example: Example;
beforeAll(async () => {
  example = await openExample();
});

const target = { target: TARGET };
const STILL_CRASHES = rewrite("entry->chain = NULL;", "free(entry);");

test("a compiler error and a remaining crash each lead on to a patch that works, which the case then holds", async () => {
  const script = [
    together(rewrite("table_remove(cache, entri);", "free(entry);"), call("compile")),
    together(STILL_CRASHES, VALIDATE),
    finish(),
    call("read", { name: "table_remove" }),
    together(MEND, VALIDATE),
    finish(),
    review(),
  ];
  const answer = await example.run(script, {}, target);
  const { seen } = answer;
  expect(seen[1]!.last).toMatch(/does not compile[\s\S]*entri/);
  expect(seen[2]!.last).toMatch(/still-crashes[\s\S]*heap-use-after-free/);
  expect(seen[3]!.last).toContain("verdict on the edits is still-crashes");
  expect(answer.candidates.map(({ verdict }) => verdict)).toEqual(["crash-gone", "still-crashes"]);
  expect(answer).toMatchObject({
    verdict: "crash-gone",
    origin: "model",
    concerns: [],
    usage: { calls: 7, inputTokens: 7000 },
  });
  expect(answer.patch?.replace(/\s+/g, " ")).toContain(
    "Written by Faultline with scripted. Tested with the reproducer: it crashed in 3 of 3 runs without this patch, and in 0 of 5 with it",
  );
  expect(example.apply(answer.patch).read("cache.c")).toContain(RIGHT_EDIT.source);
  expect(await example.onCase("case-show", { case: answer.run })).toMatchObject({
    verdict: "crash-gone",
    patch: answer.patch,
  });
});

test("without repair the first failure is the verdict, and there is no patch", async () => {
  const answer = await example.run([together(STILL_CRASHES, VALIDATE)], { without: ["repair"] }, target);
  expect(answer).toMatchObject({ verdict: "still-crashes", patch: null });
});

test("a patch that drops the free is flagged", async () => {
  const quiet = { target: { ...TARGET, run: `ASAN_OPTIONS=detect_leaks=0 ${TARGET.run}` } };
  const answer = await example.run(
    [together(rewrite(), VALIDATE), together(MEND, VALIDATE), finish()],
    UNREVIEWED,
    quiet,
  );
  expect(answer.seen[1]!.last).toContain("concern (masking)");
  expect(fix.render(answer, PLAIN)).toMatch(/also tried: .* \(crash-gone; masking\)/);
});

test("the review gets the findings and the patched code, and none of the author's conversation", async () => {
  const script = [
    { ...call("read", { name: "bucket_of" }), text: "A private thought." },
    MEND,
    finish(),
    READ,
    review(),
  ];
  const { seen, findings } = await example.run(script);
  expect(seen[3]!.text).toMatch(/\+\ttable_remove[\s\S]*<claims>\ncache.c:19 frees/);
  expect(seen[3]!.text).not.toMatch(/private thought|hash \* 31|<triage>/);
  expect([seen[3]!.tools.includes("edit"), seen[4]!.last]).toEqual([
    false,
    expect.stringContaining("19|\ttable_remove"),
  ]);
  expect(findings).toMatch(/## Findings\n\ncache.c:19[\s\S]*removes-cause[\s\S]*Of 1 cited lines and commits, 1 exist/);
});

test("an objection is sent back, and the report holds only the findings of the patch that followed", async () => {
  const objecting = review({ judgement: "hides-symptom", objection: "It is still hashed." });
  const script = [STILL_CRASHES, finish({ findings: "A superseded guess." }), objecting, MEND, finish(), review()];
  const { seen, findings, concerns, patch } = await example.run(script);
  expect(seen[3]!.last).toMatch(/reviewer objects:\s+It is still hashed/);
  expect([findings.includes("superseded"), concerns, patch?.includes("+\ttable_remove")]).toEqual([false, [], true]);
});

test("a model that stands by its patch may change its message, and the objection shows beside the verdict", async () => {
  const objecting = review({ judgement: "hides-symptom", objection: "cache_clear has the same fault." });
  const answer = await example.run([STILL_CRASHES, finish(), objecting, finish({ explanation: "It is needed." })]);
  expect(answer).toMatchObject({ concerns: [{ kind: "masking" }], candidates: { length: 1 } });
  expect(answer.patch).toMatch(/It is needed[\s\S]*Caution:/);
  expect(runs.render(listRuns(example.home.home, { limit: 1 }), PLAIN)).toContain("unvalidated with concerns");
});

test("an invented commit shows nowhere, even if the model never takes it back", async () => {
  const inventing = finish({ subject: "cache: undo 1234abcd5678", findings: "Since 1234abcd5678." });
  const { seen, eventsOf, ...stubborn } = await example.run([MEND, ...Array(5).fill(inventing)]);
  expect(seen[2]!.last).toContain("has no 1234abcd5678");
  expect(stubborn.patch).toContain("cache: undo [no such commit]");
  expect(JSON.stringify([stubborn, eventsOf("hypothesis"), eventsOf("candidate")])).not.toContain("1234abcd5678");
  const reviewed = await example.run([MEND, finish(), review({ siblings: "As in 1234abcd5678." })]);
  expect(reviewed.candidates[0]?.review?.siblings).toBe("As in [no such commit].");
});

test("a hunk that the reproducer does not need stays", async () => {
  const sibling = call("edit", { action: "replace", path: "main.c", old: "line[256]", text: "line[512]" });
  const { patch } = await example.run([together(MEND, sibling, VALIDATE), finish()], UNREVIEWED, target);
  expect(example.apply(patch).git("show", "--format=", "--name-only")).toBe("cache.c\nmain.c");
});

test("nothing is paid for when the crash does not reproduce", async () => {
  const answer = await example.run([], {}, { target: { ...TARGET, run: "./lru < /dev/null", attempts: 1 } });
  expect(answer).toMatchObject({ verdict: "not-reproduced", patch: null, usage: { calls: 0 } });
});

test("with no reproducer the patch is built, and is unvalidated", async () => {
  const script = [together(rewrite("oops;"), VALIDATE), together(MEND, VALIDATE), finish()];
  const answer = await example.run(script, UNREVIEWED, { target: { ...TARGET, run: undefined } });
  expect(answer.candidates.map(({ verdict }) => verdict)).toEqual(["unvalidated", "build-failed"]);
  expect(answer.patch).toContain("Build-tested only");
});
