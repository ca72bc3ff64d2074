import { firefox } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { REPORT } from "../../support/ring-project.js";
import {
  configure,
  drop,
  expectNothingCutOff,
  expectText,
  expectValue,
  link,
  open,
  PATIENCE,
  press,
  search,
} from "./site.js";

test("Firefox takes a dropped report to a validated patch, and comes back to where it was", async () => {
  configure();
  // This channel drives a stock Firefox, over WebDriver BiDi.
  const executablePath = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
  const browser = await firefox.launch({ channel: "moz-firefox", executablePath });
  onTestFinished(() => browser.close());
  const page = await open("/?repo=ring", { browser });
  await drop(page, { "asan.txt": REPORT });
  await expectValue(page, "Crash report", REPORT);
  await press(page, "Triage");
  await expectText(page, ".line.fault", "sum += ring[i];");
  await press(page, "Start a fix");
  await expectText(page, ".verdict", "crash-gone");
  await link(page, "The case, with its experiments").click();
  await expectText(page, "[aria-label=Mail]", "Subject:");
  await expectNothingCutOff(page);

  await search(page, "ring.c:14");
  await expectText(page, ".line.chosen", "sum += ring[i];");
  await page.goto("/file?repo=tree&path=right/dma.c");
  const [source, far] = [page.locator(".source"), page.locator('[data-line="300"] code a')];
  await far.hover();
  const offset = await source.evaluate((scroller) => scroller.scrollTop);
  expect(offset).toBeGreaterThan(2000);
  await far.click();
  await expectText(page, ".card .source", "int right300;");
  await page.evaluate("history.back()");
  await expect.poll(() => source.evaluate((scroller) => scroller.scrollTop), PATIENCE).toBe(offset);
});
