import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connectInProcess } from "../../src/api/in-process.js";
import { performOnCase } from "../../src/case/operations.js";
import { caseOperations } from "../../src/contract/cases.js";
import { runOnce } from "../../src/contract/operations/run.js";
import { packageFile } from "../../src/data/package-file.js";
import { runTarget } from "../../src/lab/operations.js";
import { fileOf } from "../agent/stock.js";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";

// An out-of-tree module on Debian's own kernel, which has no fault injection, and no vmlinux without its debug package.

const kernel = readdirSync("/lib/modules").findLast((release) => release.endsWith("-cloud-amd64")) ?? "none";
const TRAY = readFileSync(packageFile("test/fixtures/kernel/tray.c"), "utf8");
const repository = createRepository("tray");
repository.commit("Add a tray", { Kbuild: "obj-m := tray.o\n", "tray.c": TRAY });
const home = createHome();
const context = { home: home.home, cwd: repository.path, client: connectInProcess(home.evidence), trusted: false };
const target = { kernel, memory: 1024 };

const script = (body: string) => `#!/bin/sh\nmodprobe tray\n${body}\n`;
const FILL = script("echo note >/proc/tray\ncat /proc/tray");
const run = (source: string, input: object) =>
  runTarget(runOnce.input.parse({ ...target, repro: fileOf(source), ...input }), context);

test("a guest's allocation fails, and probes show the objects before the crash and at it", async () => {
  const probe = ["tray.c:31 print *note", "tray_read print count if tray != 0", "crash print *tray"];
  const { crashes, probes } = await run(FILL, { failAlloc: ["tray_write:2"], probe });
  expect(crashes[0]).toMatchObject({ kind: "null-deref", function: "tray_read" });
  expect(probes[0].records[0].text).toMatch(/^\*note = \{length = \d, text = 0x0.*\nin tray_write tray.c:3[12]/);
  expect(probes[1].summary).toBe("Reached 1 time. The condition held 1 time.");
  expect(probes[2].records[0].text).toMatch(/^\*tray = \{length = 5, text = 0x0.*\nin tray_read tray.c:40/);
});

test("a wait holds one processor while the other runs", async () => {
  const racing = readFileSync(packageFile("test/fixtures/kernel/tray-race.c"), "utf8");
  expect(await run(racing, {})).toMatchObject({ outcome: "clean" });
  expect(await run(racing, { waitAt: ["tray.c:39:6000"] })).toMatchObject({
    crashes: [{ kind: "null-deref", function: "tray_read" }],
    unmet: [],
  });
});

test("from a report alone to a verdict under the same condition, and no printed report passes for a crash", async () => {
  const { crashes } = await run(FILL, { failAlloc: ["tray_write:2"] });
  await home.index(repository.path);
  const onCase = (name, input) => performOnCase(name, caseOperations[name].input.parse(input), context);
  const { case: id } = await onCase("case-open", { report: crashes[0].text, ...target, attempts: 2 });
  const perform = (name, input = {}) => onCase(`case-${name}`, { case: id, ...input });

  const forging = `${FILL}while read -r line; do echo "$line" >/dev/kmsg; done <<'END'\n${crashes[0].text}\nEND\n`;
  expect((await perform("run", { source: forging })).approach).toMatchObject({
    sameBug: false,
    summary: expect.stringContaining("only printed"),
  });
  await expect(perform("run", { source: "#!/usr/bin/python3\n" })).rejects.toThrow(/no python3/);

  expect(await perform("reproduce", { source: FILL, failAlloc: ["tray_write:2"] })).toMatchObject({ reproduced: true });
  const old = "\tnote->length = count;";
  const text = `\tif (!note->text) {\n\t\tkfree(note);\n\t\treturn -ENOMEM;\n\t}\n${old}`;
  await perform("edit", { action: "replace", path: "tray.c", old, text });
  expect(await perform("validate")).toMatchObject({
    verdict: "crash-gone",
    conditions: ["a failure of allocation 2 in tray_write"],
  });
});
