import { expect, test } from "vitest";
import { readReport } from "../../../src/parse/report/parse-report.js";
import { fixture, fixturesIn } from "./readings.js";

const titles = (text: string) => readReport(text).crashes.map(({ title }) => title);
const oops = (name: string) =>
  `BUG: kernel NULL pointer dereference, address: 0000000000000008\nRIP: 0010:${name}+0x1/0x9\nCall Trace:\n ring_drain+0x1/0x9\n ring_read+0x1/0x9\n`;
const TRACE = "Call Trace:\n slot_pop+0x1/0x9\n slot_drain+0x1/0x9\n";

test.each([
  ["in order", (logs: string[]) => logs],
  ["from the last", (logs: string[]) => logs.toReversed()],
])("logs of every form in one file keep their crashes: %s", (_, arrange) => {
  // A headline that lost its stack takes any stack below it.
  const logs = arrange(fixturesIn("./").map(fixture)).filter((log) => readReport(log).crashes[0]!.stacks.length > 0);
  expect(titles(logs.join("\n"))).toEqual(logs.flatMap(titles));
});

test.each([
  ["headlines alone", "BUG: KASAN: use-after-free in a_get+0x1/0x9\nBUG: KASAN: use-after-free in b_get+0x1/0x9"],
  ["faults of two processes", "a[1]: segfault at 0 ip 0000000000401000\nb[2]: segfault at 8 ip 0000000000402000"],
  [
    "one message above two stacks",
    "runtime error: applying zero offset\n#0 0x1 in a_get a.c:1\n#1 0x2 in main a.c:9\n".repeat(2),
  ],
  ["two handlers' traces", "caught signal 11\n./a(a_get+0x1)[0x401000]\n./a(main+0x1)[0x402000]\n".repeat(2)],
  [
    "a panic long after an oops",
    `${oops("a_get").replace(/^(?=.)/gm, "[    1.000000] ")}[  900.000000] Kernel panic - not syncing: Out of memory`,
  ],
])("two crashes: %s", (_, text) => expect(titles(text)).toHaveLength(2));

test.each([
  [`${oops("a_get")}---[ end trace 0 ]---\n${TRACE}`, "1 stack with no headline, at line 7"],
  [oops("a_get") + TRACE, "kept as another task's in the crash that starts at line 1"],
  [
    `${oops("a_get")}Kernel panic - not syncing: Out of memory`,
    "1 panic taken for the end of the crash before, at line 6",
  ],
  [
    `${oops("a_get")}ringd[8]: segfault at 0 ip 0000000000401000`,
    "1 line like a headline but with no stack, at line 6",
  ],
  [`BUG: kernel NULL pointer dereference in a_get\n${oops("a_get")}`, "taken for the next crash's, at line 1"],
  [`${TRACE}\nBUG: soft lockup - CPU#1 stuck for 23s!`, "given the one below it, ending at line 3"],
])("what is not listed gets a note: %#", (text, note) => {
  expect(readReport(text)).toMatchObject({ crashes: { length: 1 }, notes: [expect.stringContaining(note)] });
});

test("a whole report gets no note", () => expect(readReport(fixture("kasan-pipe.log")).notes).toEqual([]));
