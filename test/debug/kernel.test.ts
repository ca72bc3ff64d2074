import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { fromDecoded } from "../../src/contract/crash.js";
import { Decoder } from "../../src/debug/decode.js";
import { reportWithLines } from "../../src/debug/report-with-lines.js";
import { onHost, type RunTool } from "../../src/debug/tools.js";
import { requireCrashes } from "../../src/parse/report/parse-report.js";
import { decode } from "../../src/triage/decode.js";
import { temporaryFolder } from "../support/repository.js";
import { buildIdOf, buildKernel, buildModule, DRIVER, oops, printed, QUEUE, RELEASE } from "./kernel-files.js";

async function decoded(report: string, debug: string[]) {
  const { crashes, notes } = await decode({ report, debug }, {} as never);
  const [crash] = crashes;
  const lines = crash.frames.map(({ function: name, path, line }) => (line ? `${name} ${path}:${line}` : name));
  return { crash, lines, notes: notes.join("\n") };
}

describe.runIf(process.arch === "x64")("a kernel's oops", () => {
  const [kernel, module] = [buildKernel(), buildModule()];
  const fault = printed(kernel, "queue_length", /0x8\(/);
  const trace = [`${printed(module, "card_poll", /call/).returnsTo} [card]`];
  const inKernel = { counter: fault.frame, code: fault.code, trace };
  const trap = printed(module, "card_check", /ud2/);
  const inModule = { headline: "invalid opcode: 0000 [#1] SMP", counter: `${trap.frame} [card]`, code: trap.code };
  // Not a null pointer, so that no gdb is started.
  const plain = { ...inKernel, address: 0x7000_0000 };

  test("gives lines, inlined frames, the member, and what the caller passed", async () => {
    const report = oops(inKernel);
    const { crash, lines, notes } = await decoded(report, [dirname(kernel), dirname(module)]);
    expect(lines).toEqual(["tail_of lib/queue.c:6", "queue_length lib/queue.c:11", "card_poll card.c:10"]);
    expect(crash.instruction).toMatch(/^mov 0x8\(%rdi\)/);
    expect(crash.access).toEqual({ type: "struct queue", member: "tail", offset: 8, pointer: "port->queue" });
    expect(notes).toBe("");

    const [again] = requireCrashes(reportWithLines(report, fromDecoded(crash)));
    expect(again.frames.map(({ function: name, file, line }) => `${name} ${file}:${line}`)).toEqual(lines);
    expect(again.frames[2]).toMatchObject({ module: "card" });
  });

  test("names the member whose address a helper was handed", async () => {
    const { frame, code } = printed(kernel, "take_lock", /0x8\(/);
    const below = [`${printed(module, "card_lock", /call/).returnsTo} [card]`];
    const { crash } = await decoded(oops({ address: 24, counter: frame, code, trace: below }), [module]);
    expect(crash.access).toEqual({ type: "struct port", member: "lock", offset: 24, pointer: "card->port" });
  });

  test("a call through a null pointer has the call's line, and no member", async () => {
    const below = [`${printed(module, "card_finish", /call/).returnsTo} [card]`];
    const { crash, lines } = await decoded(oops({ address: 0, counter: "0x0", trace: below }), [module]);
    expect([lines, crash.access, crash.instruction]).toEqual([["card_finish card.c:22"], null, undefined]);
  });

  test("the Code: line of interrupted code is not the fault's", async () => {
    const below = [
      "asm_sysvec_apic_timer_interrupt+0x16/0x20 [other]",
      `RIP: 0010:${fault.frame}`,
      `Code: ${fault.code}`,
    ];
    const { crash, lines } = await decoded(oops({ ...inModule, code: "", trace: below }), [kernel, module]);
    expect(crash.instruction).toBe("ud2");
    expect([lines[0], ...lines.slice(-2)]).toEqual([
      "card_check card.c:30",
      "tail_of lib/queue.c:6",
      "queue_length lib/queue.c:11",
    ]);
  });

  test("takes a module that is compressed or renamed, though its printed size fills the page", async () => {
    const path = join(temporaryFolder(), "old.ko.gz");
    writeFileSync(path, gzipSync(readFileSync(module)));
    expect(await decoded(oops(inModule), [path])).toMatchObject({ lines: ["card_check card.c:30"], notes: "" });
  });

  test("passes over a stripped copy, and counts the paths of a kernel's own module from its top", async () => {
    const [own, stripped] = [buildModule({ inTree: true }), join(temporaryFolder(), "card.ko")];
    copyFileSync(own, stripped);
    execFileSync("strip", ["-g", stripped]);
    expect((await decoded(oops(inModule), [stripped, own])).lines).toEqual(["card_check drivers/card/card.c:30"]);

    const updated = oops({ ...plain, machine: `${RELEASE} #1  Debian 6.1.20-2` });
    const { lines, notes } = await decoded(updated, [kernel, own]);
    expect(lines).toEqual(["queue_length", "card_poll"]);
    expect(notes).toMatch(/its package is 6.1.20-1, and the report's is 6.1.20-2.*\n.*card.ko .* belongs with/);
  });

  test.each([
    ["built for 6.1.0-7-test", { machine: "6.1.0-8-test #1" }],
    ["its build id is", { machine: `${RELEASE} #1 ${"ab".repeat(20)}` }],
    ["Code: line", { code: fault.code.replace(/(<48> 8b \w\w) 08/, "$1 10") }],
    ["queue_length has another size", { counter: fault.frame.replace(/\/.*/, "/0x123") }],
    ["take_lock has another size", { trace: ["? take_lock+0x1/0x123"] }],
  ])("another kernel gives no line: %s", async (reason, difference) => {
    const { lines, notes } = await decoded(oops({ ...plain, ...difference }), [kernel]);
    expect(lines[0]).toBe("queue_length");
    expect(notes).toContain(reason);
  });

  test("a build id outweighs the rest, and finds the right kernel among others", async () => {
    const moved = buildKernel({ source: `\n${QUEUE}` });
    const report = oops({ ...plain, machine: `6.1.0-8-test #2 ${buildIdOf(kernel)}` });
    expect((await decoded(report, [moved, kernel])).lines[0]).toBe("tail_of lib/queue.c:6");
  });

  test("a kernel that was built again is used with a warning, also when the log is newest first", async () => {
    const report = oops({ ...plain, machine: `${RELEASE} #2` })
      .split("\n")
      .toReversed()
      .join("\r\n");
    const { crash, lines, notes } = await decoded(report, [kernel]);
    expect([lines[0], crash.instruction]).toEqual(["tail_of lib/queue.c:6", expect.stringMatching(/^mov 0x8/)]);
    expect(notes).toContain("is build #1 and the report is from #2");
  });

  test.each([
    ["from outside the tree", { inTree: true }, { trace: ["Modules linked in: card(O)"] }],
    ["built for 6.1.0-8-test", { release: "6.1.0-8-test" }, {}],
    ["Code: line", { source: DRIVER.replace("+= 5", "+= 6") }, {}],
    ["on line 31 in it", { source: `\n${DRIVER}` }, { headline: "kernel BUG at /src/card.c:30!" }],
    ["its build id is", { source: `\n${DRIVER}` }, { counter: `${trap.frame} [card ${buildIdOf(module)}]` }],
    [
      "card_check has other code",
      {},
      { counter: fault.frame, code: "", trace: [`${printed(module, "card_check", /cmp/).returnsTo} [card]`] },
    ],
  ])("another module gives no line: %s", async (reason, built, difference) => {
    const { lines, notes } = await decoded(oops({ ...inModule, ...difference }), [buildModule(built)]);
    expect(lines.join()).not.toContain(":");
    expect(notes).toContain(reason);
  });

  test("starts no process when there is no binary, and has gdb read one source file when there is", async () => {
    const report = oops(inKernel);
    const started: string[] = [];
    const run: RunTool = (argv, options) => {
      started.push(argv[0]);
      return onHost(undefined)(argv, options);
    };
    const decodeWith = (paths: string[]) =>
      new Decoder(run, async () => paths).decode(requireCrashes(report)[0], report.split("\n"));
    await decodeWith([]);
    expect(started).toEqual([]);
    expect((await decodeWith([kernel])).member).toMatchObject({ member: "tail", pointer: "queue" });
    expect(started.filter((program) => program === "gdb")).toHaveLength(1);
  });
});
