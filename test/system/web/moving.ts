import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { expectText, link, open, PATIENCE, press, textsOf } from "./site.js";

const offsetOf = (page: Page, name: string) =>
  page.locator(`[data-scroll=${name}]`).evaluate((scroller) => Math.round(scroller.scrollTop));
const expectOffset = (page: Page, name: string) => expect.poll(() => offsetOf(page, name), PATIENCE);

describe("moving about", () => {
  test("comes back to the same place in a list of callers and in a file, also after a reload", async () => {
    const page = await open("/symbol?repo=tree&name=common");
    await press(page, "Show more");
    for (const [scroller, name] of [
      ["beside", "user180"],
      ["source", "user90"],
    ] as const) {
      const far = page.locator(`[data-scroll=${scroller}]`).getByRole("link", { name, exact: true });
      await far.hover();
      const offset = await offsetOf(page, scroller);
      expect(offset).toBeGreaterThan(2000);
      for (const reloads of [false, true]) {
        await far.click();
        await expectText(page, ".card .source", `int ${name}(void)`);
        if (reloads) await page.reload();
        await page.goBack();
        await expectOffset(page, scroller).toBe(offset);
        await expectText(page, ":focus", name);
      }
      await page.reload();
      await expectOffset(page, scroller).toBe(offset);
      await page.goto("/file?repo=tree&path=long.c&line=5");
    }
  });

  test("by keyboard keeps the focus through Show more and Back, and PageDown scrolls the source", async () => {
    const page = await open("/search?repo=tree&in=code&q=int user");
    await page.getByRole("button", { name: "Show more" }).focus();
    await page.keyboard.press("Enter");
    await expectText(page, ":focus", "user101(");
    await page.keyboard.press("Enter");
    await expectText(page, ".line.chosen", "user101(");

    const offset = await offsetOf(page, "source");
    await page.keyboard.press("PageDown");
    await expectOffset(page, "source").toBeGreaterThan(offset + 300);
    await link(page, "Later lines").first().focus();
    await page.keyboard.press("PageDown");
    await expectOffset(page, "source").toBeGreaterThan(offset + 700);

    await page.goBack();
    await expectText(page, "a:focus", "user101(");
    await page.keyboard.press("j");
    expect((await textsOf(page, ":focus"))[0]).toContain("user102(");
  });
});
