import { beforeAll, describe, expect, test } from "vitest";
import { shrink } from "../../src/case/shrink.js";
import { CRASHING, EDITS, fileOf, openStock } from "../agent/stock.js";

const MESSAGE = { subject: "keep the size of a shrunk array", explanation: "The size stayed as it was." };
let stock: Awaited<ReturnType<typeof openStock>>;
beforeAll(async () => {
  stock = await openStock({ "tests/resize.txt": "resize 4\nput 1\n" });
});

describe("reproduce", () => {
  test("says where a test was turned away, then takes and shrinks one that fires, and the mail says so", async () => {
    const perform = await stock.openCase();
    const missed = await perform("reproduce", { source: "resize 2\nput 2\n" });
    expect(missed).toMatchObject({ reproduced: false, reproducer: null, crashes: 0, runs: 3 });
    expect(missed.summary).toMatch(
      /reached put, main, resize\..* put ran lines 21-23, 25 of stock\.c, and returned .* -1\./,
    );

    const found = await perform("reproduce", { source: `say hello\nresize 8\nput 1\n${CRASHING.slice(9)}put 0\n` });
    expect(found).toMatchObject({ reproduced: true, reproducer: CRASHING, crashes: 3, runs: 3 });
    await perform("edit", EDITS.right);
    expect(await perform("validate")).toMatchObject({ verdict: "crash-gone" });
    expect((await perform("finish", MESSAGE)).patch.replaceAll("\n", " ")).toContain(
      "Tested with a test that was written from the report: it crashed in 3 of 3",
    );
  });

  test("is not fooled by a test that prints the report", async () => {
    const perform = await stock.openCase();
    const source = `resize 4\nput 1\n${stock.report.replace(/^/gm, "say ")}\n`;
    expect(await perform("reproduce", { source })).toMatchObject({
      reproduced: false,
      summary: expect.stringContaining("only printed"),
    });
  });

  test("never replaces a reproducer that works", async () => {
    const perform = await stock.openCase({ repro: fileOf("resize 9\nresize 2\nput 3\n") });
    expect((await perform("reproduce", { source: CRASHING })).summary).toContain("must now pass this test too");
    await perform("edit", EDITS.padding);
    expect(await perform("validate")).toMatchObject({ verdict: "still-crashes" });
  });

  test("with no test, tries the tree's own", async () => {
    expect(await (await stock.openCase())("reproduce")).toMatchObject({
      reproduced: false,
      summary: "None of the tree's own tests shows it: tests/resize.txt.",
    });
    const other = await openStock({ "tests/a.txt": "say a\n", "tests/shrinking.txt": CRASHING });
    expect(await (await other.openCase())("reproduce")).toMatchObject({
      reproduced: true,
      origin: "the tree's own tests/shrinking.txt",
    });
  });
});

describe("refute", () => {
  test("a test that crashes one patch overturns its verdict, and runs on the next", async () => {
    const perform = await stock.openCase({ repro: fileOf(CRASHING) });
    await perform("edit", EDITS.padding);
    expect(await perform("validate")).toMatchObject({ verdict: "crash-gone" });
    await perform("finish", MESSAGE);
    expect(await perform("refute", { source: "resize 8\nresize 2\nput 1\n" })).toMatchObject({ refuted: false });
    expect(await perform("refute", { source: "resize 8\nresize 2\nput 3\n", claim: "one further" })).toMatchObject({
      refuted: true,
    });
    expect(await perform("validate")).toMatchObject({
      verdict: "still-crashes",
      summary: expect.stringContaining('A test ("one further") still shows the reported bug'),
    });
    expect(await perform("show")).toMatchObject({ outcome: null, patch: null });
    await expect(perform("finish", MESSAGE)).rejects.toThrow(/still-crashes/);

    await perform("edit", { action: "undo" });
    await perform("edit", EDITS.right);
    expect(await perform("validate")).toMatchObject({ verdict: "crash-gone", furtherTests: 1 });
  });

  test("a wrong result is a concern, since what is right is the test's own claim", async () => {
    const perform = await stock.openCase({ repro: fileOf(CRASHING) });
    await perform("edit", EDITS.neverShrinking);
    await perform("validate");
    await perform("refute", { source: CRASHING, expect: "put: -1" });
    expect(await perform("validate")).toMatchObject({
      verdict: "crash-gone",
      concerns: expect.arrayContaining([{ kind: "refuted", message: expect.stringContaining('not print "put: -1"') }]),
    });
  });

  test("a mistaken check can be corrected under its claim, and a crash cannot", async () => {
    const perform = await stock.openCase({ repro: fileOf(CRASHING) });
    await perform("edit", EDITS.padding);
    const mistaken = await perform("refute", { source: "resize 1\nput 0\n", expect: "put: 7", claim: "counts" });
    expect(mistaken.results).toMatchObject([{ output: "put: 1", refutation: { message: expect.any(String) } }]);
    await perform("refute", { source: "resize 1\nput 0\n", expect: "put: 1", claim: "counts" });
    expect((await perform("validate")).concerns.map(({ kind }) => kind)).not.toContain("refuted");
    await perform("refute", { source: "resize 8\nresize 2\nput 3\n", claim: "shrinks" });
    await perform("refute", { source: "resize 8\n", claim: "shrinks" });
    expect(await perform("validate")).toMatchObject({ verdict: "still-crashes" });
  });

  test("with no test, it fails the changed functions' allocations and runs the tree's tests", async () => {
    const perform = await stock.openCase({ repro: fileOf(CRASHING) });
    await perform("edit", EDITS.right);
    const sound = await perform("refute");
    expect(sound.refuted).toBe(false);
    expect(sound.results.map((result) => result.test)).toEqual([
      "the reproducer with a failure of allocation 1 in resize",
      "the reproducer with a failure of allocation 2 in resize",
      "the tree's own tests/resize.txt",
    ]);
    await perform("edit", {
      action: "replace",
      path: "stock.c",
      old: "\tif (!fresh)\n\t\treturn -1;\n",
      text: "\tif (count == 4)\n\t\texit(1);\n\tfresh[0] = 0;\n",
    });
    const { results } = await perform("refute");
    expect(results[0].refutation.message).toMatch(/fails in a new way: .*SEGV/);
    expect(results.at(-1).refutation).toMatchObject({ verdict: "tests-failed" });
  });

  test("a plain run that shows the bug with the edits counts against them too", async () => {
    const perform = await stock.openCase({ repro: fileOf(CRASHING) });
    await perform("edit", EDITS.padding);
    await perform("run", { source: "resize 8\nresize 2\nput 3\n" });
    expect(await perform("validate")).toMatchObject({ verdict: "still-crashes" });
  });
});

test("shrinking keeps a C test's structure, and what waits for its work", async () => {
  const source =
    "int main(void)\n{\n\tint fd = open();\n\tsetup(fd);\n\tnoise();\n\tfire(fd);\n\tpthread_join(a, 0);\n\treturn 0;\n}\n";
  const shrunk = await shrink(source, true, async (text) => /setup[\s\S]*fire/.test(text));
  expect(shrunk).toBe(source.replace("\tnoise();\n", ""));
});

test("shrinking a script leaves its blocks whole", async () => {
  const source = "noise\nfunction f()\n  fire(\n  )\nend\n";
  expect(await shrink(source, false, async (text) => text.includes("fire"))).toBe(source.slice(6));
});
