import { expect, test } from "vitest";
import { createHome } from "../support/evidence.js";
import { createRepository } from "../support/repository.js";
import { entry } from "./kernel.js";

const { path, commit } = createRepository();
const main = entry("main", "return parse(file, value)");
commit("Import", {
  "arch/alpha/fault.c": entry("do_fault", "return alpha_walk(file, value)"),
  "arch/alpha/walk.c": entry("alpha_walk", "return value"),
  "arch/x86/fault.c": entry("do_fault", "return value"),
  "apps/one.c": main,
  "apps/two.c": main,
  "apps/three.c": main,
  "lib/parse.c": entry("parse", "return file->size"),
});
const { index, ask } = createHome();
await index(path, { only: ["code"] });

async function framePaths(report: string) {
  const { functions } = await ask("triage", { report, limit: 0 });
  const frames = functions.filter(({ reasons }) =>
    reasons.some((reason) => /crashed here|below the crash/.test(reason)),
  );
  return frames.map((frame) => frame.path).sort();
}

test("where a report names no architecture, its other frames imply one", async () => {
  expect(await framePaths("Call Trace:\n alpha_walk+0x1/0x9\n do_fault+0x1/0x9")).toEqual([
    "arch/alpha/fault.c",
    "arch/alpha/walk.c",
  ]);
});

test("one of many mains is bound by its file, and never by its name alone", async () => {
  const from = (file: string) => `#0  0x401 in parse () at /src/lib/parse.c:3\n#1  0x402 in main () at ${file}:3`;
  expect(await framePaths(from("/src/apps/two.c"))).toEqual(["apps/two.c", "lib/parse.c"]);
  expect(await framePaths(from("/home/customer/app.c"))).toEqual(["lib/parse.c"]);
});
