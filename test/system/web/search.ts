import { describe, expect, test } from "vitest";
import { expectText, expectTexts, expectValue, link, open, PATIENCE, search, textsOf, tree } from "./site.js";

describe("the search box", () => {
  test("jumps to a hash, a line or a frame, also from a page of results", async () => {
    const page = await open("/search?repo=tree&in=code&q=flush");
    for (const [text, selector, shown] of [
      [tree.fix.slice(0, 20), "h1", "Count the runs"],
      ["left/queue.c:3", ".line.chosen", "return common();"],
      ["? right_drain+0x1f/0x30 [queue]", ".card .source", "int right_drain"],
      ["[   12.5]  ? left_drain.isra.0+0x1f/0x30", ".card .source", "int left_drain"],
      ["? device_run", ".card .source", "int device_run"],
    ] as const) {
      await page.locator(".hit").first().waitFor();
      await search(page, text);
      await expectText(page, selector, shown);
      await page.goBack();
    }
    await search(page, "deadbeef1");
    await expectText(page, ".empty", "No line matches");
  });

  test("opens a file by any of its spellings, or offers those of that name", async () => {
    const page = await open("/search?repo=tree");
    await search(page, "Makefile:10");
    await expectText(page, ".line.chosen", "part10.o");
    await search(page, "/build/tree/right/dma.c:7-9");
    await expectTexts(page, ".line.chosen code", ["int right7;", "int right8;", "int right9;"]);
    await search(page, "logo.png");
    await expectText(page, ".note", "logo.png is empty or binary");
    await search(page, "dma.c");
    await expectTexts(page, ".rows a", ["left/dma.c", "right/dma.c"]);
    await search(page, "dma.c:410:5");
    await page.waitForURL(/line=410/);
    await link(page, "left/dma.c").click();
    await expectText(page, ".line.chosen", "int left410;");
    await search(page, "device_ops.start");
    await expectText(page, ".card-heading", "member");
  });

  test("and the filters always say what the results are for", async () => {
    const page = await open("/search?repo=tree&in=code&q=flush");
    const expectFiles = (...paths: string[]) => expectTexts(page, ".card-heading", paths);
    await expectFiles("left/queue.c", "right/queue.c");
    await page.getByLabel("Paths").fill("right");
    await search(page, "_drain");
    await expectFiles("right/queue.c");

    await page.getByLabel("Search", { exact: true }).fill("LEFT_DRAIN");
    await page.getByLabel("Paths").fill("*.c");
    await page.getByLabel("Ignore case").check();
    await expectFiles("device.c", "left/queue.c");

    await page.getByLabel("Paths").fill("not applied");
    await page.goBack();
    await expectFiles("right/queue.c");
    await expectValue(page, "Search", "_drain");
    await expectValue(page, "Paths", "right");
    await page.getByLabel("Search", { exact: true }).fill("not applied");
    await link(page, "Commits").click();
    await expectValue(page, "Search", "_drain");
  });

  test("marks each match, and searches commits by their messages or their diffs", async () => {
    const page = await open("/search?repo=tree&in=code");
    await search(page, '"%02x"\\)');
    await expect.poll(async () => (await textsOf(page, ".hit mark")).join(""), PATIENCE).toBe('"%02x")');

    await page.goto("/search?repo=tree&in=commits&q=[cC]ount|runs20");
    await expectTexts(page, ".row-title", ["Rename a counter", "Count the runs"]);
    await page.getByLabel("Part of a commit").selectOption("diff");
    await expectTexts(page, "mark", ["runs20", "runs20"]);
    await page.getByLabel("Part of a commit").selectOption("message");
    await expectTexts(page, "mark", ["count", "Count", "count"]);
  });

  test("says so of no match, a bad pattern and a slow answer", async () => {
    const page = await open("/search?repo=ring&in=code&q=absent");
    await expectText(page, ".empty", "No line matches");
    await page.goto("/symbol?repo=ring&name=ring_smu");
    await link(page, "ring_sum").waitFor();
    await page.goto("/search?repo=ring&in=code&q=(");
    await expectText(page, "[role=alert]", "pattern");
    await page.route("**/v1/grep?*", () => {});
    await page.reload();
    await expectText(page, "[role=status]", "Loading");
  });
});
