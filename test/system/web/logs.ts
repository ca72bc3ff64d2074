import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../../src/data/package-file.js";
import { REPORT } from "../../support/ring-project.js";
import { report } from "../../triage/kernel.js";
import { drop, expectText, expectTexts, expectValue, link, open, openCrash, paste, press, server } from "./site.js";

const NOISE = "[  100.000001] usb 1-1: new high-speed USB device number 2 using xhci_hcd, again\n".repeat(1600);
const warning = (pid: number) => `------------[ cut here ]------------
WARNING: CPU: 0 PID: ${pid} at fs/read_write.c:3 vfs_write+0x22/0x40
CPU: 0 PID: ${pid} Comm: dd Not tainted 6.1.90 #1
Call Trace:
 ksys_write+0x14/0x20
---[ end trace 0000000000000000 ]---
`;
const WARNINGS = Array.from({ length: 24 }, (_, index) => warning(100 + index)).join("");

describe("a log", () => {
  test("that is long keeps every frame of its crash, in a short link", async () => {
    const sample = readFileSync(packageFile("test/fixtures/reports/powerpc_nip_unreliable_frame.txt"), "utf8");
    const page = await open("/?repo=linux");
    await drop(page, { "console.log": NOISE + sample });
    await expectValue(page, "Crash report", NOISE + sample);
    await press(page, "Triage");
    const [crash] = (await server.client.query("parse", { report: sample })).crashes;
    expect(crash!.frames).toHaveLength(6);
    await expectTexts(
      page,
      ".stacks .choice .mono",
      crash!.frames.map((frame) => frame.function),
    );
    expect(page.url().length).toBeLessThan(5000);
  });

  test.each([
    ["short", "", "(24 times)"],
    ["long", NOISE, "leaves out 23 repeats"],
  ])("that is %s and repeats a warning shows two bugs", async (_, noise, notice) => {
    const page = await open("/?repo=linux");
    const log = `${noise}${WARNINGS}\n${report()}`;
    await drop(page, { "console.log": log });
    await expectValue(page, "Crash report", log);
    await press(page, "Triage");
    await expectText(page, ".crash-chooser", "This log holds 2 bugs");
    await expectText(page, ".crash-chooser", notice);
    await page.getByLabel("Crash", { exact: true }).selectOption({ index: 1 });
    await expectText(page, "h1", "use-after-free Write in ring_write");
  });

  test("stays in the box after Back, and can be dropped beside it or chosen as a file", async () => {
    const page = await openCrash("ring", REPORT);
    await page.reload();
    await page.goBack();
    await expectValue(page, "Crash report", REPORT);

    expect(await drop(page, { "a.log": "dropped" })).toBe(false);
    await expectValue(page, "Crash report", "dropped");
    const file = { name: "b.log", mimeType: "text/plain", buffer: Buffer.from("chosen") };
    await page.getByLabel("Choose a file").setInputFiles(file);
    await expectValue(page, "Crash report", "chosen");
    await paste(page, "all is well");
    await expectText(page, "[role=alert]", "No crash was found");
  });

  test("among many is grouped into bugs, each with its fix and a way to its triage", async () => {
    const page = await open("/?repo=linux");
    await drop(page, { "a.log": report("6.1.80"), "b.log": `${warning(7)}\n${report("6.1.82")}`, "c.log": "quiet" });
    await expectTexts(page, ".groups .count", ["2", "1"]);
    await expectText(page, ".groups > li:first-child", "2 logs · 6.1.80 to 6.1.82");
    await expectText(page, ".groups > li:first-child", "this revision has the fix");
    await expectText(page, ".note", "No crash was found in 1 of the logs: c.log");
    await link(page, "ring: fix the count").waitFor();

    await press(page, "WARNING in vfs_write");
    await expectText(page, "h1", "WARNING in vfs_write");
    await page.goBack();
    await expectTexts(page, ".groups .count", ["2", "1"]);
  });
});
