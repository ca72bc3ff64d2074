import { describe, expect, test } from "vitest";
import { expectText, expectTexts, link, open, PATIENCE } from "./site.js";

describe("the code", () => {
  test("leads from a definition through its callers and its history to a diff, in any revision", async () => {
    const page = await open("/search?repo=ring");
    await page.getByText("Press / to search").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("ring_alloc\n");
    await expectText(page, ".source", "return calloc");
    await expectTexts(page, ".hit mark", ["ring_alloc"]);
    await page.locator(".hit").getByRole("link", { name: "ring_sum", exact: true }).click();
    await expectText(page, ".source", "i <= slots");

    await page.getByLabel("Revision").selectOption("v1");
    await expectText(page, ".source", "i < slots");
    await page.goBack();
    await link(page, "History").click();
    await page.getByRole("link", { name: "ring: include the last slot" }).click();
    await expectText(page, ".diff-code-insert", "i <= slots");
    await expectText(page, ".diff-code-delete", "i < slots");
    await expectText(page, ".diff-code-normal", "sum += ring[i];");
    await page.getByLabel("Revision").selectOption("v1");
    await expectText(page, ".facts", "not an ancestor of ring at v1");

    await link(page, "ring.c").first().click();
    await page.locator('[data-line="10"]').getByRole("link", { name: "ring_alloc" }).click();
    await expect.poll(() => page.title(), PATIENCE).toBe("ring_alloc · Faultline");
  });

  test("of a long file says at its foot that there is more, and where it ends", async () => {
    const page = await open("/file?repo=tree&path=long.c");
    await expectText(page, ".source-foot", "line 2,400 of 3,004");
    await page.locator(".source-foot a").click();
    await expectText(page, ".line.chosen .line-number", "2401");
    await expectTexts(page, ".source-foot", []);
    for (const [path, line, count] of [
      ["Makefile", 13, "12"],
      ["long.c", 99_999, "3,004"],
    ]) {
      await page.goto(`/file?repo=tree&path=${path}&line=${line}`);
      await expectText(page, ".note", `There is no line ${line}: ${path} has ${count} lines.`);
    }
  });

  test("stays at the same line of a function when the revision is switched, or says that it is gone", async () => {
    const page = await open("/file?repo=tree&rev=v1&path=device.c&line=19");
    await expectTexts(page, ".line.chosen", ["19\treturn done();"]);
    await page.getByLabel("Revision").selectOption("v2");
    await expectTexts(page, ".line.chosen", ["40\treturn done();"]);
    await page.locator(".outline").getByRole("link", { name: "last_run" }).click();
    await page.getByLabel("Revision").selectOption("v1");
    await expectText(page, ".empty", "device.c has no last_run in this revision");
  });

  test("has a side panel that follows the chosen definition, also within one file", async () => {
    const page = await open("/symbol?repo=tree&name=flush");
    await expectTexts(page, ".hit > .mono", ["left_drain"]);
    await link(page, "Choose this one").click();
    await expectTexts(page, ".hit > .mono", ["right_drain"]);
    await link(page, "Uses").click();
    await expectText(page, ".beside .hit", "definition");
    await expectTexts(page, ".beside .card-heading", ["right/queue.c"]);

    await page.goto("/symbol?repo=tree&name=device_lock&show=callees");
    await expectTexts(page, ".callees [data-row]", ["left_drain"]);
    await link(page, "Choose this one").click();
    await expectTexts(page, ".callees [data-row]", ["right_drain"]);
  });

  test("lists each callee once, and each leads to its definition or else to its call", async () => {
    const page = await open("/symbol?repo=tree&name=device_run&show=callees");
    const ends = {
      common: [".card .source", "int common(void)"],
      printf: [".line.chosen", "printf"],
      "device_ops.start": [".card .source", "int (*start)"],
      "device_run(argument 2)": [".line.chosen", "return done()"],
      quick_start: [".card .source", "static int quick_start"],
    };
    for (const [name, [selector, text]] of Object.entries(ends)) {
      await expectTexts(page, ".callees [data-row]", Object.keys(ends));
      const row = page.locator(".callees").getByRole("link", { name, exact: true });
      await expect
        .poll(() => row.getAttribute("href"), PATIENCE)
        .toMatch(selector === ".line.chosen" ? "/file" : "/symbol");
      await row.click();
      await expectText(page, selector!, text!);
      await page.goBack();
    }
  });
});
