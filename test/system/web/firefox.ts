import { writeFileSync } from "node:fs";
import { join } from "node:path";
// Playwright drives only its own build of Firefox. Puppeteer drives a stock one, over WebDriver BiDi.
import { type ElementHandle, launch } from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../../support/repository.js";
import { REPORT } from "../../support/ring-project.js";
import { configure, PATIENCE, server } from "./site.js";

test("Firefox takes a report to a validated patch and its case, and comes back to where it was", async () => {
  configure();
  const executablePath = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
  const browser = await launch({ browser: "firefox", executablePath, defaultViewport: { width: 1400, height: 800 } });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE.timeout);
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  const read = (selector: string, property: string) =>
    expect.poll(() => page.evaluate(`document.querySelector("${selector}")?.${property}`), PATIENCE);
  const expectText = (selector: string, text: string) => read(selector, "textContent").toContain(text);
  const click = (selector: string) => page.locator(selector).click();

  const file = join(temporaryFolder(), "asan.txt");
  writeFileSync(file, REPORT);
  await page.goto(`${server.url}/?repo=ring`);
  await ((await page.waitForSelector("input[type=file]")) as ElementHandle<never>).uploadFile(file);
  await read("textarea", "value").toBe(REPORT);
  await click("button.primary");
  await expectText(".line.fault", "sum += ring[i];");
  await click("button.primary");
  await expectText(".verdict", "crash-gone");
  await click(".facts a[href^='/cases/']");
  await expectText("[aria-label=Mail]", "Subject:");

  await page.keyboard.type("/ring.c:14");
  await page.keyboard.press("Enter");
  await expectText(".line.chosen", "sum += ring[i];");

  await page.goto(`${server.url}/file?repo=tree&path=right/dma.c`);
  await expectText(".source", "int right300;");
  await page.evaluate(`document.querySelector("[data-line='300']").scrollIntoView({ block: "center" })`);
  const offset = await page.evaluate("document.querySelector('.source').scrollTop");
  expect(offset).toBeGreaterThan(2000);
  await click("[data-line='300'] code a");
  await expectText(".card .source", "int right300;");
  await page.evaluate("history.back()");
  await read(".pane .source", "scrollTop").toBe(offset);
  expect(faults).toEqual([]);
});
