import { describe, expect, test } from "vitest";
import { serve } from "../../support/command-line.js";
import { temporaryFolder } from "../../support/repository.js";
import {
  expectNothingCutOff,
  expectText,
  expectTexts,
  MARKUP,
  open,
  openCrash,
  PATIENCE,
  press,
  ring,
  tree,
} from "./site.js";
import { DEEP_REPORT, LONG_NAME } from "./tree.js";

describe("every view", () => {
  test("keeps markup in a report, a commit message and source as text", async () => {
    const panic = `Kernel panic - not syncing: ${MARKUP}\nCall Trace:\n ring_sum+0x1/0x20\n main+0x2/0x30\n`;
    const page = await openCrash("ring", panic);
    async function expectPlain(selector: string) {
      await expectText(page, selector, MARKUP);
      await expectTexts(page, "#markup", []);
    }
    await expectPlain("h1");
    await expectPlain(".suspects");
    await press(page, "Open a case");
    await expectPlain(".report");
    await page.goto(`/commit?repo=ring&sha=${ring.culprit}`);
    await expectPlain("h1");
    await expectPlain(".message");
    await page.goto("/search?repo=ring&in=commits&q=markup");
    await expectPlain(".match");
    await page.goto("/search?repo=ring&in=code&q=markup");
    await page.locator(".hit a").click();
    await expectPlain(".source");
  });

  test("fits a narrow window", async () => {
    const page = await openCrash("tree", DEEP_REPORT, { viewport: { width: 360, height: 700 } });
    await page.locator(".source").waitFor();
    await expectNothingCutOff(page);
    for (const [address, shown] of [
      [`/search?in=code&q=${LONG_NAME}`, ".hit"],
      [`/search?in=commits&q=${LONG_NAME}`, ".match"],
      ["/symbol?name=common", ".hit"],
      ["/symbol?name=step_2&show=callees", ".callees"],
      ["/file?path=steps.c", ".choice"],
      [`/commit?sha=${tree.fix}`, ".beside .rows"],
      ["/stable?upstream=main", ".empty"],
      ["/jobs?", "main h1, .empty"],
      ["/cases?", "main h1"],
    ]) {
      await page.goto(`${address}&repo=tree`);
      await page.locator(shown!).first().waitFor();
      await expectNothingCutOff(page);
    }
  });

  test("asks for the server's token, and takes up a changed or forgotten one in every tab", async () => {
    const { url } = await serve({ home: temporaryFolder(), env: { FAULTLINE_TOKEN: "for-tests" } });
    const page = await open("/", { url });
    const other = await page.context().newPage();
    await other.goto(url);
    // A tab that is reloading has no text to read.
    const inBoth = (text: string) => Promise.all([page, other].map((tab) => tab.getByText(text).waitFor(PATIENCE)));
    for (const [token, outcome] of [
      ["wrong", "refused the token"],
      ["for-tests", "Nothing is indexed yet"],
    ] as const) {
      await page.getByLabel("Token").fill(token);
      await press(page, "Continue");
      await inBoth(outcome);
    }
    await press(other, "Forget token");
    await inBoth("This server needs a token");
  });

  test("follows the system's theme until one is chosen", async () => {
    const page = await open("/", { colorScheme: "dark" });
    const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
    expect(await background()).toBe("rgb(19, 20, 23)");
    await page.getByLabel("Theme").selectOption("light");
    await page.reload();
    await expect.poll(background, PATIENCE).toBe("rgb(247, 247, 245)");
  });
});
