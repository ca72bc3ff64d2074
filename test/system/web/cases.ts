import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { REPORT } from "../../support/ring-project.js";
import {
  configure,
  downloadBy,
  expectNothingCutOff,
  expectText,
  link,
  open,
  openCrash,
  press,
  ring,
  server,
} from "./site.js";

describe("a case", () => {
  test("is taken by a person from the report through a run, an edit and a verdict to the mail", async () => {
    configure();
    const page = await openCrash("ring", REPORT);
    await page.getByLabel("Validation target").selectOption("none");
    await press(page, "Open a case");
    await expectText(page, ".report .console", "heap-buffer-overflow");
    await expectText(page, ".facts", "no target");
    await press(page, "Run");
    await expectText(page, ".timeline", "run the reproducer without edits: crashed");
    await expectText(page, ".timeline .console", "Shadow bytes");
    await expectText(page, ".facts", "target asan");

    await page.getByText("Make an edit").click();
    await page.getByLabel("Text that occurs once").fill("slots");
    await page.getByLabel("Text to put there").fill("< slots");
    await press(page, "Replace");
    await page.locator("form [role=alert]").waitFor();
    await page.getByLabel("Text that occurs once").fill("<= slots");
    await press(page, "Replace");
    await expectText(page, "[aria-label=Edits] .diff-code-insert", "i < slots");
    await press(page, "Validate");
    await expectText(page, "[aria-label=Verdict] dl", "Patchedthe crash in 0 of 2 runsStill reachedring_sum");

    await page.getByText("Write the mail").click();
    await page.getByLabel("Subject").fill("ring: stop before the end");
    await page.getByLabel("What goes wrong").fill("The loop reads one slot too many.");
    await page.getByLabel("The commit that brought").fill(ring.culprit);
    await press(page, "Finish");
    await expectText(page, "[aria-label=Mail]", `Fixes: ${ring.culprit.slice(0, 12)}`);
    const file = await downloadBy(page, "Download the patch");
    expect(readFileSync(file, "utf8")).toContain("one slot too many");
    ring.repository.git("apply", "--check", file);

    await page.setViewportSize({ width: 360, height: 700 });
    await expectNothingCutOff(page);
    await press(page, "Undo the last edit");
    await expectText(page, "[aria-label=Verdict]", "None yet");
    await link(page, "Its stacks and suspects").click();
    await expectText(page, ".line.fault", "sum += ring[i];");
  });

  test("of an agent is watched as it goes, and a probe can be run in it", async () => {
    configure();
    const agent = new Client({ name: "test", version: "1" });
    await agent.connect(new StreamableHTTPClientTransport(new URL("/mcp/case", server.url)));
    onTestFinished(() => agent.close());
    const use = async (name: string, input: Record<string, unknown>) =>
      JSON.stringify(await agent.callTool({ name, arguments: input }));
    const page = await open("/cases");
    const id = /Opened case (\w+)/.exec(await use("open", { repo: "ring", report: REPORT }))![1]!;
    await page.locator(".rows > li", { hasText: id }).getByRole("link").click();
    await expectText(page, ".case", "Nothing has been done yet");

    await use("edit", { case: id, action: "replace", path: "ring.c", old: "sum = 0", text: "sum = 1" });
    await expectText(page, "[aria-label=Edits] .diff-code-insert", "sum = 1");
    await use("validate", { case: id });
    await expectText(page, "[aria-label=Verdict]", "still-crashes");
    await expectText(page, "[aria-label=Verdict] .console", "heap-buffer-overflow");

    await page.getByText("Run your own test, or print values").click();
    await page.getByLabel("Probes").fill("ring_alloc print slots");
    await press(page, "Run without them");
    await expectText(page, ".timeline figure", "slots = 4");
  });
});
