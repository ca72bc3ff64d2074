import { describe, expect, test } from "vitest";
import { startModelServer } from "../../support/model-server.js";
import { createRepository } from "../../support/repository.js";
import { FAULTY, REPORT, TARGET } from "../../support/ring-project.js";
import { report } from "../../triage/kernel.js";
import {
  configure,
  expectText,
  expectTexts,
  expectValue,
  index,
  link,
  open,
  openCrash,
  ring,
  server,
  textsOf,
} from "./site.js";
import { DEEP_REPORT, LONG_NAME } from "./tree.js";

describe("a crash", () => {
  test("shows its stacks, marked source and suspects, and its URL shows the same", async () => {
    const page = await openCrash("ring", REPORT);
    await expectText(page, ".line.fault", "sum += ring[i];");
    await expectText(page, ".suspects", "ring: include the last slot");
    await expectText(page, ".suspects .reasons", "ring_sum");
    await expectText(page, ".remark", `last changed by ${ring.culprit.slice(0, 12)}`);
    await expectText(page, ".line.suspect", "i <= slots");

    for (const key of ["j", "j", "j", "Enter"]) await page.keyboard.press(key);
    await expectText(page, ".line.fault", "calloc(slots, sizeof(int));allocated here");
    await expectText(await open(page.url()), ".line.fault", "allocated here");
  });

  test("keeps its commit and its suspect in a link, as does a file, when the branch has moved on", async () => {
    const { path, commit } = createRepository("moving");
    const before = commit("Add a ring", { "ring.c": FAULTY });
    await index(path);
    const page = await openCrash("moving", REPORT);
    await page.locator(".suspects").getByRole("link", { name: "ring_alloc", exact: true }).click();
    const links = [page.url()];
    await page.goto(links[0]!.replace(/commit=\w+/, "rev=main"));
    await page.waitForURL(/commit=/);
    links.push(page.url());
    await page.goto("/file?repo=moving&path=ring.c&line=5");
    await page.waitForURL(/commit=/);
    const fileLink = page.url();
    commit("Move the lines", { "ring.c": `\n\n${FAULTY}` });
    await index(path);

    for (const copied of links) {
      await page.goto(copied);
      await expectText(page, ".line.fault", "calloc(slots, sizeof(int));allocated here");
      await expectText(page, ".as-of", before.slice(0, 12));
      await expectText(page, ".suspects [aria-current=true]", "ring_alloc");
      await expectValue(page, "Revision", before.slice(0, 12));
      expect(new URL(copied).searchParams.get("at")).toBe("ring_alloc@ring.c");
    }
    await page.goto(fileLink);
    await expectText(page, ".line.chosen", "calloc");
    expect(await link(page, "Crash").getAttribute("href")).toBe("/?repo=moving");
  });

  test("shows a deep frame in the file that its neighbours point to, and says that it has a namesake", async () => {
    const page = await openCrash("tree", DEEP_REPORT);
    expect(await textsOf(page, ".facts span")).toContain("read of 1 byte");
    await page.locator(".stacks").getByRole("link", { name: "flush" }).click();
    await expectText(page, ".pane.code .card-heading", "right/queue.c");
    await expectText(page, ".remark", "Several files define flush");

    await page.goto(page.url().replace(/at=[^&#]+/, "at=flush@left/queue.c"));
    await expectText(page, ".pane.code .card-heading", "left/queue.c");
    await expectText(page, ".remark", "on none of the stacks");
    await expectTexts(page, ".stacks [aria-current=true]", []);
  });

  test("never cuts a name for its badge, reaches every suspect by key, and unfolds the one in a link", async () => {
    const page = await openCrash("tree", DEEP_REPORT);
    const name = page.locator(".choice", { hasText: "suspect 1" }).locator(".mono");
    expect(await name.textContent()).toBe(LONG_NAME);
    expect(await name.evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);

    const suspects = page.locator(".suspects section", { hasText: "Suspect functions" }).locator("[data-row]");
    const names = await suspects.allTextContents();
    expect(names.length).toBeGreaterThan(6);
    await suspects.first().focus();
    for (const next of names.slice(1)) {
      await page.keyboard.press("j");
      expect(await textsOf(page, ":focus")).toEqual([next]);
    }
    const other = await open((await suspects.nth(5).getAttribute("href"))!);
    await expectText(other, ".suspects [aria-current=true]:visible", names[5]!);
  });

  test("opens on the first frame that the repository has, and shows no namesake for a foreign module's", async () => {
    const foreign = report().replace("Call Trace", "Modules linked in: vendor(O)\n$&").replaceAll("[ring]", "[vendor]");
    const page = await openCrash("linux", foreign);
    await expectText(page, ".pane.code .card-heading", "vfs_write");
    await page.locator(".stacks").getByRole("link", { name: "ring_write" }).click();
    await expectText(page, ".pane.code", "module vendor is not built from this tree");
    await expectTexts(page, ".source", []);
  });

  test("without a usable line marks the calls of the next frame, and says so", async () => {
    const page = await openCrash("ring", REPORT.replace("ring.c:10", "ring.c:99"));
    await page.locator(".stacks section", { hasText: "Allocated" }).getByRole("link", { name: "ring_sum" }).click();
    await expectText(page, ".line.fault", "ring_alloc(slots);calls ring_alloc");
    await expectText(page, ".remark", "ring.c:99 is not in this function");
  });

  test("is read from a link that was percent-encoded, and one that was cut short says so", async () => {
    const page = await openCrash("ring", REPORT);
    const [address = "", fragment = ""] = page.url().split("#");
    const escaped = fragment.replace(/[+$A]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
    for (const mangled of [`#${escaped}`, `#${encodeURIComponent(escaped)}`, `%23${escaped}`]) {
      await page.goto(`${address}#${fragment.slice(0, 200)}`);
      await expectText(page, ".empty", "missing or cut short");
      await page.goto(address + mangled);
      await expectText(page, ".line.fault", "sum += ring[i];");
    }
  });

  test("keeps the choice of no model, and each repository's own target", async () => {
    const targets = { asan: TARGET, other: TARGET };
    const { baseUrl } = await startModelServer([]);
    configure({ model: "scripted", baseUrl, repos: { ring: { targets, defaultTarget: "asan" } } });
    const page = await openCrash("ring", `${REPORT}\n${DEEP_REPORT}`);
    await expectValue(page, "Candidates", "scripted");
    await page.getByLabel("Candidates").selectOption("none");
    await page.getByLabel("Validation target").selectOption("other");
    await page.getByLabel("Crash", { exact: true }).selectOption("2");
    await expectText(page, "h1", LONG_NAME);
    await expectValue(page, "Candidates", "none");
    await expectValue(page, "Validation target", "other");

    await page.getByLabel("Repository").selectOption("tree");
    await expectText(page, ".as-of", "tree at");
    await expectValue(page, "Validation target", "none");
    await page.getByRole("button", { name: "Start a fix" }).click();
    await expectText(page, ".verdict", "unvalidated");
    const [job] = (await server.client.jobs.list()).results;
    expect(job).toMatchObject({ repo: "tree", model: null, target: null });
  });
});
