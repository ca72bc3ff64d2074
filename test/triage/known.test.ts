import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { joinLogs } from "../../src/contract/named-logs.js";
import { PLAIN } from "../../src/contract/operation.js";
import { triage } from "../../src/contract/operations/crash.js";
import { createHome } from "../support/evidence.js";
import { temporaryFolder } from "../support/repository.js";
import { createKernel, FAULTY, makefile, RING_FILE, report, SOUND } from "./kernel.js";

const kernel = createKernel();
const fix = kernel.commit(`ring: fix use-after-free\n\n${report()}`, { [RING_FILE]: SOUND });
kernel.commit("Linux 6.1.91", { Makefile: makefile(91) });
kernel.git("tag", "v6.1.91");
const unrelated = SOUND.replace("= value;", "= value + 0;");
kernel.commit("ring: fix a stale value in ring_write after a use-after-free", { [RING_FILE]: unrelated });
kernel.git("tag", "v6.1.92");
kernel.commit(`Revert "ring: fix use-after-free"\n\nThis reverts commit ${fix}.`, { [RING_FILE]: FAULTY });
kernel.git("tag", "v6.1.93");
const { index, ask } = createHome();
await index(kernel.path, { rev: ["v6.1.90", "v6.1.91", "v6.1.93"] });

const warning = (name: string, task: number, time: number) =>
  `WARNING: CPU: 0 PID: ${task} at init/main.c:3 ${name}+0x4/0x20
CPU: 0 PID: ${task} Comm: other Not tainted 6.1.90 #1
Call Trace:
 ${name}+0x4/0x20
 panic_helper+0x8/0x20
---[ end trace 0000000000000000 ]---
`.replace(/^(?=.)/gm, `[ ${time}.000000] `);
const timed = report().replace(/^(?=.)/gm, "[ 100.000000] ");

describe("a fix that the revision holds", () => {
  test("is named, and no unrelated later commit is offered beside it", async () => {
    const answer = await ask("triage", { report: report(), rev: "v6.1.91" });
    expect(answer).toMatchObject({ heldFixes: [{ sha: fix, firstTag: "v6.1.91" }], laterFixes: [] });
    expect(triage.render(answer, PLAIN)).toContain("the build that crashed is probably older");
  });

  test.each([
    ["the build that crashed had it too", report("6.1.91"), "v6.1.91"],
    ["it is not there yet", report(), "v6.1.90"],
    ["it was reverted", report(), "v6.1.93"],
    [
      "the crash is another in the same function",
      report().replace(/KASAN: use-after-free/, "KCSAN: data-race"),
      "v6.1.91",
    ],
  ])("is not claimed if %s", async (_, text, rev) => {
    expect((await ask("triage", { report: text, rev })).heldFixes).toEqual([]);
  });
});

test("another crash of the log is evidence only if it follows from the first", async () => {
  const triaged = (log: string) => ask("triage", { report: log, rev: "v6.1.90", limit: 0 });
  const [alone, apart, next] = await Promise.all(
    [timed, timed + warning("start_kernel", 77, 200), timed + warning("start_kernel", 30, 101)].map(triaged),
  );
  expect(apart.functions).toEqual(alone.functions);
  expect(apart.notes.join()).toContain("were not used");
  expect(next.functions.map(({ name }) => name)).toContain("start_kernel");
  expect(next.notes).toContain("Crash 2 counts as evidence too: the same task had it next.");
});

test("group gives one row for each bug, under whatever titles, and says where it is fixed", async () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "old"));
  const logs = {
    "a.txt": report("6.1.90"),
    "b.txt": timed + warning("ring_trace", 30, 101),
    "old/c.txt": report("6.1.9").replaceAll("ring_write", "ring_read"),
    "d.txt": warning("start_kernel", 7, 5) + warning("start_kernel", 8, 500),
    "notes.txt": "Nothing here.\n",
  };
  for (const [name, text] of Object.entries(logs)) writeFileSync(join(folder, name), text);
  const grouped = (rev: string) => ask("group", { path: [folder], rev });
  const { groups, notes } = await grouped("v6.1.91");
  expect(groups).toMatchObject([
    {
      title: "KASAN: use-after-free Write in ring_write",
      otherTitles: ["KASAN: use-after-free Write in ring_read"],
      count: 3,
      sources: ["a.txt", "b.txt", "old/c.txt"].map((name) => join(folder, name)),
      firstVersion: "6.1.9",
      lastVersion: "6.1.90",
      status: "fixed-here",
      fix: { sha: fix },
    },
    { title: "WARNING in start_kernel", count: 2, status: "unknown", fix: null },
  ]);
  expect(notes.join("\n")).toMatch(/No crash was found in 1 of the logs.*\nNot counted.*: 1\./);
  expect((await grouped("v6.1.90")).groups[0]).toMatchObject({ status: "fixed-later", fix: { sha: fix } });

  const joined = joinLogs([logs["d.txt"], logs["a.txt"], logs["a.txt"]].map((text) => ({ name: "dmesg", text })));
  expect((await ask("group", { report: joined, rev: "v6.1.91" })).groups).toMatchObject([
    { count: 2, sources: ["dmesg (2)", "dmesg (3)"], example: { source: "dmesg (2)", crash: 1 } },
    { count: 2, sources: ["dmesg"] },
  ]);
});
