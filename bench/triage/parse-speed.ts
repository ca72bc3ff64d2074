// Times the report parser on large logs of several shapes, at two sizes, beside a pass that only splits the lines.
//
//   tsx bench/triage/parse-speed.ts [MEGABYTES]
import { readFileSync } from "node:fs";
import { parseReport } from "../../src/parse/report/parse-report.js";
import { timed } from "../measure.js";

const megabytes = Number(process.argv[2] ?? 100);
const fixture = (name: string): string =>
  readFileSync(new URL(`../../test/fixtures/reports/${name}`, import.meta.url), "utf8");
const crash = fixture("kasan-pipe.log");
const session = fixture("lkdtm-console.log");

/** Each is repeated up to the size, and a crash follows. */
const FILLERS = {
  "boot messages": session.slice(0, session.indexOf("@@@")),
  crashes: session,
  "initcall lines, which look like frames": "[    1.000000] calling  ring_init+0x0/0x10 @ 1\n",
  "stacks with no headline": "[    1.000000] Call Trace:\n[    1.000000]  ring_pop+0x1c/0x60\n".concat(
    "[    1.000000]  ring_drain+0x2a/0x80\n".repeat(10),
  ),
  "crashes of 4,000 frames": "[    1.000000] BUG: soft lockup - CPU#1 stuck for 23s!\n".concat(
    "[    1.000000]  ring_drain+0x2a/0x80\n".repeat(4000),
  ),
  "one line": "ring_pop+0x1c ( #1 [< BUG: ",
};

const rows = [];
for (const [log, filler] of Object.entries(FILLERS)) {
  const textOf = (size: number): string => `${filler.repeat((size * 1e6) / filler.length)}\n${crash}`;
  const [small, large] = [textOf(megabytes / 10), textOf(megabytes)];
  const [tenth] = await timed(() => parseReport(small));
  const [split] = await timed(() => large.split("\n").length);
  const [whole, crashes] = await timed(() => parseReport(large));
  const seconds = (milliseconds: number): number => Number((milliseconds / 1000).toFixed(2));
  rows.push({ log, crashes: crashes.length, tenth: seconds(tenth), whole: seconds(whole), split: seconds(split) });
}
console.table(rows);
