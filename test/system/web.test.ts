import { readFileSync } from "node:fs";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { configured, serve, type TestServer } from "../support/command-line.js";
import { createHome } from "../support/evidence.js";
import { call, startModelServer } from "../support/model-server.js";
import { createRepository, temporaryFolder } from "../support/repository.js";
import { createRingProject, FAULTY, REPORT, TARGET } from "../support/ring-project.js";
import { createKernel, report } from "../triage/kernel.js";

const MARKUP = '<img src="x" id="markup"><b id="markup">bold</b>';
const project = await createRingProject(`ring: include the last slot ${MARKUP}\n\nThe body has ${MARKUP} too.`, {
  "notes.c": `/* ${MARKUP} */\n`,
});
let browser: Browser;
let server: TestServer;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  server = await serve(project);
});
afterAll(() => browser?.close());

/** A page that fails its test on a script error, a breach of its own policy, or a request to any other server. */
async function open(path: string, { url }: TestServer = server, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 800 }, ...options });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url + path);
  return page;
}

const expectText = (page: Page, selector: string, text: string) =>
  expect
    .poll(async () => (await page.locator(selector).allTextContents()).join("\n"), { timeout: 30_000 })
    .toContain(text);

async function paste(page: Page, report: string) {
  await page.getByLabel("Crash report").fill(report);
  await page.keyboard.press("Control+Enter");
}

test("a pasted crash shows its stacks, marked source and suspects, and its URL shows the same", async () => {
  const page = await open("/");
  await paste(page, REPORT);
  await expectText(page, ".line.fault", "sum += ring[i];");
  await expectText(page, ".suspects", "ring: include the last slot");
  await expectText(page, ".suspects .reasons", "ring_sum");

  await expectText(page, ".remark", `last changed by ${project.culprit.slice(0, 12)}`);
  await expectText(page, ".line.suspect", "i <= slots");

  for (const key of ["j", "j", "j", "Enter"]) await page.keyboard.press(key);
  await expectText(page, ".line.fault", "calloc(slots, sizeof(int));allocated here");
  await expectText(await open(page.url().replace(server.url, "")), ".line.fault", "allocated here");
});

test("a frame of a module from outside the tree is not shown as its namesake", async () => {
  const { home, index } = createHome();
  await index(createKernel().path);
  const page = await open("/", await serve({ home }));
  await paste(
    page,
    report().replace("Call Trace", "Modules linked in: vendor(O)\n$&").replaceAll("[ring]", "[vendor]"),
  );
  await expectText(page, ".pane.code", "module vendor is not built from this tree");
  expect(await page.locator(".source").count()).toBe(0);
});

test("without a usable line, the calls of the next frame are marked, and the page says so", async () => {
  const page = await open("/");
  await paste(page, REPORT.replace("ring.c:10", "ring.c:99"));
  await page.locator(".stacks section", { hasText: "Allocated" }).getByRole("link", { name: "ring_sum" }).click();
  await expectText(page, ".line.fault", "ring_alloc(slots);calls ring_alloc");
  await expectText(page, ".remark", "ring.c:99 is not in this function");
});

test("a search leads through a definition, its callers and its history to a diff, and the tag can be switched", async () => {
  const page = await open("/search");
  await page.getByText("Press / to search").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("ring_alloc\n");
  await expectText(page, ".source", "return calloc");
  await page.locator(".hit").getByRole("link", { name: "ring_sum", exact: true }).click();
  await expectText(page, ".source", "i <= slots");

  await page.getByLabel("Revision").selectOption("v1");
  await expectText(page, ".source", "i < slots");
  await page.goBack();
  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("link", { name: "ring: include the last slot" }).click();
  await expectText(page, ".diff-code-insert", "i <= slots");
  await expectText(page, ".diff-code-delete", "i < slots");

  await expectText(page, ".diff-code-normal", "sum += ring[i];");
  await page.getByLabel("Revision").selectOption("v1");
  await expectText(page, ".facts", "not an ancestor of ring at v1");

  await page.getByRole("link", { name: "ring.c" }).click();
  await page.locator('[data-line="10"]').getByRole("link", { name: "ring_alloc" }).click();
  await expect.poll(() => page.title()).toBe("ring_alloc · Faultline");
});

test("the search box takes a hash, a line and a frame", async () => {
  const page = await open("/search?repo=ring");
  for (const [text, selector, shown] of [
    [project.culprit.slice(0, 20), "h1", "include the last slot"],
    ["ring.c:14", ".line.chosen", "sum += ring[i];"],
    ["ring_alloc+0x1f/0x30", ".card .source", "return calloc"],
  ] as const) {
    await page.getByLabel("Search").fill(text);
    await page.keyboard.press("Enter");
    await expectText(page, selector, shown);
  }
});

test("markup in a report, a commit message and source stays text", async () => {
  const page = await open("/");
  async function expectPlain(selector: string) {
    await expectText(page, selector, MARKUP);
    expect(await page.locator("#markup").count()).toBe(0);
  }
  await paste(page, `Kernel panic - not syncing: ${MARKUP}\nCall Trace:\n ring_sum+0x1/0x20\n main+0x2/0x30\n`);
  await expectPlain("h1");
  await expectPlain(".suspects");
  await page.goto(`${server.url}/commit?sha=${project.culprit}`);
  await expectPlain("h1");
  await expectPlain(".message");
  await page.goto(`${server.url}/search?in=commits&q=markup`);
  await expectPlain(".match");
  await page.goto(`${server.url}/search?in=code&q=markup`);
  await page.locator(".hit a").click();
  await expectPlain(".source");
});

test("a fix shows its steps, memory, patch and verdict, and git takes the download", async () => {
  const source = FAULTY.slice(FAULTY.indexOf("int ring_sum")).replace("<=", "<").trim();
  const model = await startModelServer([
    { ...call("read", { name: "ring_sum" }), text: `I will read the loop. ${MARKUP}` },
    call("edit", { action: "rewrite", path: "ring.c", name: "ring_sum", text: source }),
    call("validate"),
    call("finish", { subject: "ring: stop before the end", explanation: "The last slot is at slots - 1." }),
    call("review", { reasoning: "It is in range.", siblings: "None.", locking: "None.", judgement: "removes-cause" }),
  ]);
  const config = { model: "scripted", baseUrl: model.baseUrl, repos: { ring: { targets: { asan: TARGET } } } };
  const page = await open(
    "/",
    await serve({ home: project.home, env: { ...configured(config), OPENAI_API_KEY: model.apiKey } }),
  );
  await paste(page, REPORT);
  await page.getByRole("button", { name: "Start a fix" }).click();

  await expectText(page, ".steps", `I will read the loop. ${MARKUP}`);
  await expectText(page, ".action", "ring_sum");
  await expectText(page, ".verdict", "crash-gone");
  await expectText(page, '[aria-label="Result"] .diff-code-insert', "i < slots");
  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download the patch" }).click();
  const file = await (await downloading).path();
  expect(readFileSync(file, "utf8")).toContain("ring: stop before the end");
  project.repository.git("apply", "--check", file);

  await page.getByRole("link", { name: "Jobs" }).click();
  await expectText(page, ".rows", "crash-gone");
});

test("no crash, no match, a bad pattern and a slow answer each say so", async () => {
  const page = await open("/");
  await paste(page, "all is well");
  await expectText(page, "[role=alert]", "crash");
  await page.goto(`${server.url}/search?in=code&q=absent`);
  await expectText(page, ".empty", "No line matches");
  await page.goto(`${server.url}/symbol?name=ring_smu`);
  await page.locator(".empty").getByRole("link", { name: "ring_sum" }).waitFor();
  await page.goto(`${server.url}/search?in=code&q=(`);
  await expectText(page, "[role=alert]", "pattern");
  await page.route("**/v1/grep?*", () => {});
  await page.reload();
  await expectText(page, "[role=status]", "Loading");
});

test("a server with a token asks for it, and an empty one says what to run", async () => {
  const page = await open("/", await serve({ home: temporaryFolder(), env: { FAULTLINE_TOKEN: "for-tests" } }));
  for (const [token, outcome] of [
    ["wrong", "refused the token"],
    ["for-tests", "faultline index"],
  ] as const) {
    await page.getByLabel("Token").fill(token);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    await expectText(page, "main", outcome);
  }
});

test("the theme follows the system until one is chosen", async () => {
  const page = await open("/", server, { colorScheme: "dark" });
  const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
  expect(await background()).toBe("rgb(19, 20, 23)");
  await page.getByLabel("Theme").selectOption("light");
  await page.reload();
  await expect.poll(background).toBe("rgb(247, 247, 245)");
});

test("a stable branch lists what it lacks of its upstream, with reasons that lead to the commits", async () => {
  const { path, git, commit } = createRepository();
  const faulty = commit("add a ring", { "ring.c": "int slots = 9;\n" });
  git("branch", "stable");
  commit(`fix an overflow ${MARKUP}`, { "ring.c": "int slots = 8;\n" });
  const { home, index } = createHome();
  await index(path, { rev: ["stable"] });
  const page = await open("/", await serve({ home }));
  await page.getByRole("link", { name: "Stable" }).click();
  await expectText(page, ".empty", "No missing fixes");
  await page.getByLabel("Upstream").fill("main");
  await page.keyboard.press("Enter");
  await expectText(page, ".row-title", `fix an overflow ${MARKUP}main`);
  await page
    .locator(".reasons")
    .getByRole("link", { name: faulty.slice(0, 12) })
    .click();
  await expectText(page, "h1", "add a ring");
});
