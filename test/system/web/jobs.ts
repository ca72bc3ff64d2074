import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { call, type Reply, startModelServer } from "../../support/model-server.js";
import { REPORT } from "../../support/ring-project.js";
import {
  configure,
  downloadBy,
  expectText,
  expectTexts,
  link,
  MARKUP,
  openCrash,
  PATIENCE,
  press,
  ring,
  server,
  whileServerIsStopped,
} from "./site.js";

const READ = { ...call("read", { name: "ring_sum" }), text: `I will read \`the loop\`. ${MARKUP}` };
const WRITE = [
  call("edit", { action: "replace", path: "ring.c", old: "<= slots", text: "< slots" }),
  call("finish", { subject: "ring: stop before the end", explanation: "The last slot is at slots - 1." }),
];
const VALIDATED = [WRITE[0]!, call("validate"), WRITE[1]!];
const REVIEW = call("review", {
  reasoning: "It is in range.",
  siblings: "None.",
  locking: "None.",
  judgement: "removes-cause",
});
const refusal = (status: number): Reply => ({ status, headers: { "retry-after": "0" } });

let reports = 0;

/** Opens a crash of its own, so that no fix of it resumes another test's run. */
async function openWithModel(script: Reply[], target = "none") {
  const model = await startModelServer(script);
  configure({ model: "scripted", baseUrl: model.baseUrl });
  const page = await openCrash(
    "ring",
    REPORT.replace("==77==", `==${++reports}==`).replace("size 4", `size ${reports}`),
  );
  await page.getByLabel("Validation target").selectOption(target);
  return { page, model };
}

describe("a job", () => {
  test("that loses its model at the review offers the validated patch, its crash, and a retry that says it resumes", async () => {
    const { page, model } = await openWithModel([READ, ...VALIDATED, { status: 401 }, REVIEW], "asan");
    await press(page, "Start a fix");
    await expectText(page, ".steps", `I will read the loop. ${MARKUP}`);
    await expectText(page, "[role=alert]", "refused the API key");
    await expectText(page, ".verdict", "crash-gone");
    await expectText(page, ".verdict", "It was not reviewed");
    ring.repository.git("apply", "--check", await downloadBy(page, "Download the diff"));

    await link(page, "The crash").click();
    await expectText(page, ".line.fault", "sum += ring[i];");
    await page.goBack();
    await link(page, "The case, with its experiments").click();
    await expectText(page, "[aria-label=Edits] .diff-code-insert", "i < slots");
    await expectText(page, "[aria-label=Verdict]", "crash-gone");
    await page.goBack();

    await press(page, "Retry");
    await expectText(page, ".note", "This job resumes run");
    const file = await downloadBy(page, "Download the patch");
    expect(readFileSync(file, "utf8")).toContain("ring: stop before the end");
    ring.repository.git("apply", "--check", file);
    expect(model.seen).toHaveLength(6);
    await expectText(page, ".verdict dl", "Still reachedring_sum");
    await expectText(page, ".action", "ring_sum");
    await expectText(page, ".findings h2", "Observed");
    await link(page, "Jobs").click();
    await expectText(page, ".rows > li:first-child", "crash-gone");
    await expectText(page, ".rows > li:first-child", "model scriptedtarget asan");
  });

  test("tells of a model that answers 429 or 500, fails if that lasts, and can start anew", async () => {
    const lasting = Array.from({ length: 7 }, () => refusal(500));
    const { page, model } = await openWithModel([refusal(429), READ, ...lasting, { hang: true }, ...WRITE, REVIEW]);
    await press(page, "Start a fix");
    await expectText(page, "[role=alert]", "keeps failing");
    await expect
      .poll(() => page.locator(".steps").textContent(), PATIENCE)
      .toMatch(/429.*trying again.*the loop.*500.*trying again/s);

    const asked = page.waitForResponse(/\/v1\/fix/);
    await press(page, "Retry");
    const { id } = await (await asked).json();
    await expectText(page, ".steps", "the loop");
    await expectText(page, ".note", "This job resumes run");
    await expect.poll(() => model.seen.length, PATIENCE).toBe(10);
    await press(page, "Start anew");
    await page.waitForURL((url) => !url.pathname.includes(id));
    await expectText(page, ".verdict", "unvalidated");
    expect(await page.getByText("This job resumes run").count()).toBe(0);
  });

  test("starts once on a double click, names what it will work with while queued, and can be cancelled there", async () => {
    const { page, model } = await openWithModel([{ hang: true }], "asan");
    const first = await server.client.jobs.start("fix", { repo: "ring", report: REPORT, target: "none" });
    await expect.poll(() => model.seen.length, PATIENCE).toBe(1);
    await page.getByRole("button", { name: "Start a fix" }).dblclick();
    await expectText(page, "[role=status]", "Waiting for its turn");
    await expectText(page, ".facts", `queuedfixring at v2 ${ring.culprit.slice(0, 12)}model scriptedtarget asan`);
    await press(page, "Cancel");
    await expectTexts(page, ".facts .badge", ["cancelled"]);
    const { results } = await server.client.jobs.list({ limit: 2 });
    expect(results).toMatchObject([{ state: "cancelled" }, { id: first.id, state: "running" }]);
    await server.client.jobs.cancel(first.id);
  });

  test("says that the server is away, for longer than the client waits, and then shows the true steps", async () => {
    const { page, model } = await openWithModel([
      READ,
      { hang: true },
      { ...WRITE[0], text: "Back again." },
      WRITE[1]!,
      REVIEW,
    ]);
    await page.clock.install();
    await press(page, "Start a fix");
    await expectText(page, ".steps", "the loop");
    await expect.poll(() => model.seen.length, PATIENCE).toBe(2);

    let tries = 0;
    page.on("requestfailed", (request) => request.url().endsWith("/events") && tries++);
    await whileServerIsStopped(async () => {
      await expectText(page, "[role=alert]", "No server answers");
      await expectTexts(page, "[role=status]", []);
      while (tries < 65) await page.clock.fastForward(1000);
    });
    await expectText(page, ".verdict", "unvalidated");
    await expectTexts(page, ".steps > p:has-text('Step ')", [
      `Step 1. I will read the loop. ${MARKUP}`,
      "Step 2. Back again.",
    ]);
    await expectTexts(page, "[role=alert]", []);
  });
});
