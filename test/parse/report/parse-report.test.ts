import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { crash as crashSchema, MAX_REPORT_BYTES } from "../../../src/contract/crash.js";
import { readFrames } from "../../../src/parse/report/frames.js";
import { upstreamVersion } from "../../../src/parse/report/machine.js";
import {
  MOST_CRASHES,
  parseReport,
  readReport,
  requireCrashes,
  sameBug,
} from "../../../src/parse/report/parse-report.js";
import { quotedFrames } from "../../../src/parse/report/quoted-frames.js";
import { MOST_BARE_LINES } from "../../../src/parse/report/regions.js";
import { examples, fixture, fixturesIn } from "./readings.js";

test.each([
  ["a warning, 6.19", { location: { file: "lib/ring.c", line: 61 }, task: "ringctl" }],
  ["a suspicious use of RCU", { location: { file: "lib/ring.c", line: 150 } }],
  ["a hung task and the owner of its mutex, 6.15", { task: "ringd", source: "kernel" }],
  ["coredumpctl, two threads", { source: "program" }],
  [
    "syzbot's protection fault, with inlined frames",
    { frames: { 0: { inlined: true, file: "include/linux/ring.h" } } },
  ],
])("the details of %s", (name, details) => {
  const { text } = examples.find((example) => example.name.endsWith(name))!;
  expect(parseReport(text)).toMatchObject([details]);
});

test.each([
  "ring_pop+0x1c/0x60[ring]",
  "[<8001c010>] ring_pop+0x1c/0x60 [ring@83a10000+0x9ac0]",
  "-> ring_pop+0x1c [ring]",
  "[<ffffffffa01c2190>] ring_pop at ffffffffa01c2190 [ring]",
])("the function and module of %s", (line) => {
  expect(readFrames(line)).toMatchObject([{ function: "ring_pop", module: "ring" }]);
});

test.each([
  ["6.1.0-21-amd64", "6.1.90"],
  ["5.15.0-131-generic", "5.15"],
  ["6.5.6-300.fc39.x86_64", "6.5.6"],
  ["6.8.0-rc3-00012-gabcdef012345", "6.8.0-rc3"],
  ["2.6.26.5-45.fc9", "2.6.26.5"],
])("release %s is %s", (release, version) => expect(upstreamVersion(release)).toBe(version));

test("on a console, neither a dumped stack nor a reproducer's own fault", () => {
  const text = "Call Trace:\n dump_stack+0x1/0x2\n ring_pop+0x1/0x2\nrepro[30]: segfault at 0 ip 0000000000401000";
  expect(parseReport(text)).not.toEqual([]);
  expect(parseReport(text, { bare: false })).toEqual([]);
});

test("on a console, a dumped stack is not given the notice below it", () => {
  const text = "Call Trace:\n dump_stack+0x1/0x2\n ring_pop+0x1/0x2\nring: Assertion of reset failed";
  expect(parseReport(text, { bare: false })).toEqual([]);
});

test("one bug is known again at other offsets and by a related kind, and another is not", () => {
  const text = fixture("kasan-pipe.log");
  const same = (other: string) => sameBug(requireCrashes(text)[0], requireCrashes(other)[0]);
  expect(same(text.replaceAll("0x484", "0x48c").replace("slab-out-of-bounds", "use-after-free"))).toBe(true);
  expect(same(text.replaceAll("pipe_write", "pipe_read"))).toBe(false);
  expect(same(text.replace("BUG: KASAN: slab-out-of-bounds in", "BUG: KCSAN: data-race in"))).toBe(false);
});

test("a crash's text keeps the object's size, and loses the dump of memory", () => {
  const [{ text }] = requireCrashes(fixture("kasan-pipe.log"));
  expect(text).toMatch(/80 bytes inside of\n 96-byte region/);
  expect(text).not.toMatch(/Memory state|fc fc/);
});

test("a commit message gives the frames that it quotes", () => {
  expect(quotedFrames(`pipe: mend it\n\n${fixture("kasan-pipe.log")}`).slice(0, 2)).toEqual([
    "pipe_write",
    "vfs_write",
  ]);
  expect(quotedFrames("pipe: mend pipe_write() in fs/pipe.c:12\n\nSee #12 and call it (size=0x10).")).toEqual([]);
});

describe("limits", () => {
  test("finds a crash deep in a log, with its line", () => {
    const log = "[    1.000000] usb 1-1: new device\n".repeat(50_000) + fixture("kasan-pipe.log");
    expect(parseReport(log)).toMatchObject([{ function: "pipe_write", firstLine: 50_002 }]);
  });

  test("past the most lines of stacks with no headline, still finds every kind of headline", () => {
    const stacks = "Call Trace:\n ring_pop+0x1c/0x60\n".repeat(MOST_BARE_LINES / 2 + 1);
    const headed = examples.filter(({ text }) => parseReport(text)[0]?.headline);
    const quiet = "eth0: link is up\n".repeat(200);
    const texts = headed.map(({ text }) => text);
    const titles = (text: string) => parseReport(text).map(({ title }) => title);
    expect(titles(stacks + quiet + texts.join(quiet))).toEqual(texts.flatMap(titles));
  });

  test("stops at the most crashes, and refuses too much text", () => {
    const warning = "WARNING: CPU: 0 PID: 1 at a.c:1 f+0x1/0x2\n f+0x1/0x2\n g+0x1/0x2\n";
    expect(parseReport(warning.repeat(MOST_CRASHES + 5))).toHaveLength(MOST_CRASHES);
    expect(() => parseReport("x".repeat(MAX_REPORT_BYTES + 1))).toThrow(expect.objectContaining({ code: "too-large" }));
  });

  test("any mixture of torn reports gives well-formed crashes", () => {
    const lines = [...fixturesIn("./").map(fixture), ...examples.map(({ text }) => text)].join("").split("\n");
    const line = fc.constantFrom(...lines);
    const torn = fc.tuple(line, fc.nat(120), line).map(([one, cut, other]) => one.slice(0, cut) + other.slice(cut));
    const text = fc.array(fc.oneof(line, torn, fc.string({ unit: "binary" })), { maxLength: 80, size: "max" });
    const check = (picked: string[]) => {
      for (const crash of parseReport(picked.join("\n"))) {
        crashSchema.parse(crash);
        expect(crash.function).toBe(crash.frames[0]?.function ?? null);
        expect(crash.firstLine).toBeLessThanOrEqual(crash.lastLine);
      }
    };
    fc.assert(fc.property(text, check), { seed: 5, numRuns: 300 });
  });
});

test.each(["", "  Crashed in\n    ring_drain lib/ring.c:81\n"])("a title below the report is no crash: %j", (part) => {
  const { crashes, notes } = readReport(`BUG: kernel NULL pointer dereference, address: 0000000000000018
RIP: 0010:ring_pop+0x17/0x50
Call Trace:
 ring_drain+0x9b/0xf0
---[ end trace 0000000000000000 ]---
${part}crashed: BUG: unable to handle kernel NULL pointer dereference in ring_pop.
`);
  expect(crashes).toHaveLength(1);
  expect(notes.join()).toContain("the title of an earlier crash");
});

test("a summary below two reports is no third crash, and RCU's own check is not what crashed", () => {
  const stack = (...names: string[]) => `Call Trace:\n${names.map((name) => ` ${name}+0x43/0x5a\n`).join("")}`;
  const titles = [
    "WARNING: suspicious RCU usage in ring_free",
    "BUG: sleeping function called from invalid context in ring_free",
  ];
  const { crashes } = readReport(`WARNING: suspicious RCU usage
${stack("lockdep_rcu_suspicious", "rcu_preempt_sleep_check", "__might_resched", "ring_free", "ring_drain")}
BUG: sleeping function called from invalid context at lib/ring.c:180
${stack("__might_resched", "ring_free", "ring_drain")}
  Crashed in
    ring_free lib/ring.c:180
    ring_drain lib/ring.c:81
crashed: ${titles.join("; ")}.
`);
  expect(crashes.map(({ title }) => title)).toEqual(titles);
});

test.each(["\n", "\r\n"])("saved output of run reads as its console does, with lines that end in %j", (ending) => {
  const log = `BUG: kernel NULL pointer dereference, address: 0000000000000018
RIP: 0010:ring_pop+0x17/0x50
Call Trace:
 ring_drain+0x9b/0xf0
`;
  const summary = `
Instruction: mov %rax,(%rdi)
  Crashed in
    ring_pop lib/ring.c:40
    ring_next lib/ring.c:70 inlined
    ring_drain lib/ring.c:81
    drain_all lib/drain.c:12
crashed: BUG: unable to handle kernel NULL pointer dereference in ring_pop.
  at c9aff384c7b1, in 3.6 s
`;
  const read = (text: string) => readReport(text.replaceAll("\n", ending));
  expect(read(log).crashes).toHaveLength(1);
  expect(read(log + summary + log + summary)).toEqual(read(log + summary.replace(/.+/g, "") + log));
  expect(read(log + summary)).toEqual(read(log));
});
