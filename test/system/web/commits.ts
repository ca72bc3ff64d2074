import { describe, expect, test } from "vitest";
import { createRepository } from "../../support/repository.js";
import { drop, expectText, expectTexts, expectValue, index, link, MARKUP, open, press, tree } from "./site.js";
import { FOREIGN_HASH } from "./tree.js";

describe("a commit", () => {
  const address = `/commit?repo=tree&sha=${tree.fix}`;

  test("leads to each of its files as it left them, though it is not indexed", async () => {
    const page = await open(address);
    await expectTexts(page, ".file-change", ["device.c+21 −0", "logo.pngbinary", "old.c+0 −1"]);
    for (const [nth, path, text] of [
      [0, "device.c", "int runs20;"],
      [1, "device.c", "int runs20;"],
      [0, "old.c", "int obsolete;"],
      [0, "logo.png", "empty or binary"],
    ] as const) {
      await link(page, path).nth(nth).click();
      await expectText(page, ".pane.code", text);
      await expectText(
        page,
        ".card-heading",
        `as of commit ${(path === "old.c" ? tree.first : tree.fix).slice(0, 12)}`,
      );
      await page.goBack();
    }
  });

  test("links each hash in its message to the commit that it stands for here, and no other", async () => {
    const page = await open(address);
    await expectTexts(page, ".message abbr", ["fedcba987654"]);
    for (const hash of [FOREIGN_HASH, tree.first.slice(0, 8)]) {
      await link(page, hash).click();
      await expectText(page, "h1", "Add the queues");
      await page.goBack();
    }
  });

  test("says so when its links could not be had", async () => {
    const page = await open("/?repo=tree");
    await page.route("**/v1/links?*", (route) => route.abort(), { times: 1 });
    await page.goto(address);
    await expectText(page, "[aria-label='Related commits'] [role=alert]", "No server answers");
    await expectTexts(page, "[role=alert] code", ["faultline serve"]);
    await press(page, "Try again");
    await expectText(page, ".beside .rows", "Add the queues");
  });

  test("that a stable branch lacks is listed with reasons, and Back keeps the upstream and the config", async () => {
    const { path, git, commit } = createRepository("stable");
    const faulty = commit("add a ring", {
      Makefile: "core-y += net/\n",
      "net/Makefile": "obj-$(CONFIG_RING) += ring.o\n",
      "net/ring.c": "int slots = 9;\n",
    });
    git("branch", "stable");
    commit(`fix an overflow ${MARKUP}`, { "net/ring.c": "int slots = 8;\n" });
    await index(path, { rev: ["stable"] });
    const page = await open("/?repo=stable");
    await link(page, "Stable").click();
    await expectText(page, ".empty", "No missing fixes");
    await page.getByLabel("Upstream").fill("main");
    await page.keyboard.press("Enter");
    await drop(page, { ".config": "CONFIG_RING=y\n" });
    await expectText(page, ".controls", "Only what .config builds");
    await expectText(page, ".row-title", `fix an overflow ${MARKUP}main`);
    await page
      .locator(".reasons")
      .getByRole("link", { name: faulty.slice(0, 12) })
      .click();
    await expectText(page, "h1", "add a ring");
    await page.goBack();
    await expectValue(page, "Upstream", "main");
    await expectText(page, ".controls", "Only what .config builds");
    expect(await drop(page, { other: "CONFIG_OTHER=y\n# CONFIG_RING is not set\n" })).toBe(false);
    await expectText(page, ".empty", "No missing fixes");
  });
});
