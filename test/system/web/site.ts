import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { configured, serve } from "../../support/command-line.js";
import { createHome } from "../../support/evidence.js";
import { KEY } from "../../support/model-server.js";
import { temporaryFolder } from "../../support/repository.js";
import { createRingProject, TARGET } from "../../support/ring-project.js";
import { createKernel } from "../../triage/kernel.js";
import { createTree } from "./tree.js";

export const MARKUP = '<img src="x" id="markup"><b id="markup">bold</b>';
export const PATIENCE = { timeout: 60_000 };

export const ring = await createRingProject(`ring: include the last slot ${MARKUP}\n\nThe body has ${MARKUP} too.`, {
  "notes.c": `/* ${MARKUP} */\n`,
});
export const tree = createTree();
export const { index } = createHome(ring.home);
await index(tree.path, { rev: ["v1", "v2"] });
await index(createKernel().path);

const configFolder = temporaryFolder();
/** The server reads its config file for each job. The repository `ring` always has the target `asan`. */
export const configure = ({ repos, ...model }: { repos?: object; model?: string; baseUrl?: string } = {}) =>
  configured({ ...model, repos: { ring: { targets: { asan: TARGET } }, ...repos } }, configFolder);

const place = { home: ring.home, env: { ...configure(), OPENAI_API_KEY: KEY } };
export let server = await serve(place);

export async function whileServerIsStopped(work: () => Promise<void>) {
  await server.stop();
  try {
    await work();
  } finally {
    server = await serve(place, ["--port", server.port]);
  }
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
afterAll(() => browser.close());

type OpenOptions = BrowserContextOptions & { url?: string };

/** A page that fails its test on a script error, a breach of its own policy, or a request to any other server. */
export async function open(path: string, { url = server.url, ...options }: OpenOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 800 }, baseURL: url, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE.timeout);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) =>
      request
        .url()
        .replace(/^blob:/, "")
        .startsWith(url) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(path);
  return page;
}

export const textsOf = (page: Page, selector: string) => page.locator(selector).allTextContents();

export const expectText = (page: Page, selector: string, text: string, patience = PATIENCE) =>
  expect.poll(async () => (await textsOf(page, selector)).join("\n"), patience).toContain(text);

export const expectTexts = (page: Page, selector: string, texts: string[]) =>
  expect.poll(() => textsOf(page, selector), PATIENCE).toEqual(texts);

export const expectValue = (page: Page, label: string, value: string) =>
  expect.poll(() => page.getByLabel(label, { exact: true }).inputValue(), PATIENCE).toBe(value);

export const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

export async function paste(page: Page, report: string) {
  await page.getByLabel("Crash report").fill(report);
  await page.keyboard.press("Control+Enter");
}

/** Opens a report's crash, and waits until it is shown. */
export async function openCrash(repo: string, report: string, options?: OpenOptions) {
  const page = await open(`/?repo=${repo}`, options);
  await paste(page, report);
  await page.waitForURL(/commit=/);
  return page;
}

export async function search(page: Page, text: string) {
  await page.getByLabel("Search", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

/** Drops files on the page's heading, and tells whether the browser would have opened them itself. */
export async function drop(page: Page, files: Record<string, string>) {
  await page.locator("h1").waitFor();
  return page.evaluate<boolean>(`{
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(${JSON.stringify(files)})) dataTransfer.items.add(new File([text], name));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }`);
}

export async function downloadBy(page: Page, button: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return download.path();
}

/** Fails if anything sticks out of the window, or is hidden in a box that cannot be scrolled. */
export async function expectNothingCutOff(page: Page) {
  const cut = `[document.body, ...document.querySelectorAll("#root *:not(input, select, textarea)")]
    .filter((box) => box.matches("body, main, .pane") || getComputedStyle(box).overflowX === "hidden")
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.tagName + " " + box.className)`;
  expect(await page.evaluate(cut), page.url().slice(0, 100)).toEqual([]);
}
