import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type KernelConfig, kernelConfig } from "../../../src/contract/operations/kernel-config.js";
import { findTool, searchPath } from "../../../src/lab/workspace.js";
import { faultline } from "../../support/command-line.js";
import { createRepository, temporaryFolder } from "../../support/repository.js";
import { FAKE_LINUX, reportOf } from "./fake-linux.js";

const linux = createRepository("linux");
linux.commit("Start", FAKE_LINUX);
const emptyHome = temporaryFolder();

const run = (report: string, args: string[] = [], home = emptyHome) =>
  faultline(["config", "-", ...args], { home, cwd: linux.path }, report);

async function configFor(report: string, home = emptyHome): Promise<KernelConfig> {
  const { stdout, stderr, status } = await run(report, ["--json"], home);
  expect(status, stderr).toBe(0);
  return kernelConfig.output.parse(JSON.parse(stdout));
}

const settingsOf = ({ options }: KernelConfig): string[] =>
  options.map(({ name, value }) => `${name.slice(7)}=${value}`);
const folders = searchPath({ sandboxed: false, expose: [] });
const canRunKconfig = process.arch === "x64" && ["make", "flex", "bison"].every((name) => findTool(name, folders));

describe.runIf(canRunKconfig)("on a tree", () => {
  test("finds the same options with and without an index, and leaves the checkout alone", async () => {
    const report = reportOf(["probe", "ring_hurry", "sctp_v6_receive [sctp]", "disk_flush", "__x64_sys_sync"]);
    const answer = await configFor(report);
    expect(settingsOf(answer).sort()).toEqual(
      "BLOCK=y DEBUG_INFO_DWARF4=y INET=y IPV6=y KASAN=y NET=y RING=y RING_ACL=y RING_FAST=y SCTP=m".split(" "),
    );
    expect(answer.files).toEqual([
      { path: "fs/ring/write.c", functions: ["probe", "ring_hurry"], built: "y" },
      { path: "net/input.c", functions: ["sctp_v6_receive"], built: "m" },
      { path: "fs/disk.c", functions: ["disk_flush"], built: "y" },
      { path: "fs/open.c", functions: ["__x64_sys_sync"], built: "y" },
    ]);
    expect(answer.notes).toEqual([]);
    expect(linux.git("status", "--porcelain", "--ignored")).toBe("");

    const home = temporaryFolder();
    expect((await faultline(["index", linux.path, "--only", "code"], { home })).status).toBe(0);
    expect(await configFor(report, home)).toEqual(answer);
  });

  test("says what it could not turn on, find or build", async () => {
    const lost = await configFor(
      reportOf(
        ["ring_write", "nowhere [sctp]", "checksum [other]"],
        "UBSAN: array-index-out-of-bounds in fs/open.c:1:1",
      ),
    );
    expect(settingsOf(lost)).toContain("SCTP=m");
    expect(lost.config).not.toContain("CONFIG_UBSAN");
    expect(lost.notes).toEqual([
      "CONFIG_UBSAN (for a UBSAN report) is not on: it depends on HAVE_UBSAN.",
      "Not found in this revision, and so perhaps not built: nowhere [sctp], checksum [other].",
    ]);
    const clash = await configFor(reportOf(["realtime_tick", "probe"]));
    expect(settingsOf(clash)).toContain("KASAN=y");
    expect(clash.notes).toEqual([
      "realtime_tick in lib/realtime.c: it is not built, as it needs REALTIME.",
      "probe was taken from fs/ring/write.c, and is also in net/input.c.",
    ]);
  });

  test("takes a printed file at its word, and writes to --output", async () => {
    const report = reportOf(["probe /build/linux/net/input.c:3", "ring_write"]);
    const file = join(temporaryFolder(), "crash.config");
    expect(await run(report, ["--output", file])).toMatchObject({ status: 0, stdout: `Wrote ${file}.\n` });
    expect(readFileSync(file, "utf8")).toContain("# builds probe in net/input.c\nCONFIG_NET=y\n");
    const refused = await run(report, ["--output", join(file, "below")]);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("could not be written")]);
  });
});

test("refuses what is no kernel's crash, no revision or no Linux tree", async () => {
  const program = createRepository();
  program.commit("Start", { "main.c": "" });
  const report = reportOf(["ring_write"]);
  const refusals = await Promise.all([
    run("all is well"),
    run("==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\n    #0 0x1 in main /a.c:1\n"),
    run(report, ["--rev", "v0"]),
    run(report, ["--repo", program.path]),
  ]);
  expect(refusals.map(({ status, stderr }) => `${status} ${stderr}`)).toEqual([
    expect.stringMatching(/^1 .*No crash/),
    expect.stringMatching(/^2 .*a program's crash/),
    expect.stringMatching(/^2 .*no revision "v0"/),
    expect.stringMatching(/^2 .*not a Linux tree/),
  ]);
});
