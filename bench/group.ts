/**
 * How the time of `group` grows: one log, 1,000 and 10,000.
 *
 *   tsx bench/group.ts FOLDER [--runs 3] [-- OPTIONS OF group]
 *
 * The logs are made in FOLDER from the reports of bench/kernel-faults. One in eight shows a new bug, which is one of
 * those reports with other functions; the rest repeat an earlier log's bug, so that a few bugs are common and most are
 * rare. Each has its own version, task, times, offsets, logger and amount of other output, and some hold two crashes.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { group } from "../src/contract/operations/group.js";
import { packageFile } from "../src/data/package-file.js";
import { isEntry, isMachinery } from "../src/parse/report/machinery.js";
import { requireCrashes } from "../src/parse/report/parse-report.js";
import { medianOf, timesOf } from "./child-times.js";
import { FAULTLINE, output } from "./processes.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" } },
});
const [given = "group-logs", ...options] = positionals;
const COUNTS = [1, 1000, 10_000];
const [NEW_BUG, SECOND_CRASH] = [1 / 8, 1 / 10];
const LOGGERS = [
  (time: string): string => `[${time.padStart(12)}] `,
  (time: string): string => `<4>[${time.padStart(12)}] `,
  (time: string): string => `[${time.padStart(12)}][  T412] `,
  (time: string): string => `Mar  3 10:12:44 node7 kernel: [${time.padStart(12)}] `,
];

let seed = 1;
/** The same numbers in every run, from 0 to below 1. */
function random(): number {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const below = (limit: number): number => Math.floor(random() * limit);
const oneOf = <Item>(items: Item[]): Item => items[below(items.length)] as Item;

const faults = packageFile("bench/kernel-faults");
const templates = readdirSync(faults)
  .map((name) => join(faults, name, "report.txt"))
  .filter(existsSync)
  .map((path) => {
    const text = readFileSync(path, "utf8").replace(/^\[ *[\d.]+\] ?/gm, "");
    const frames = requireCrashes(text).flatMap(({ stacks }) => stacks.flatMap((stack) => stack.frames));
    return {
      text,
      own: new Set(frames.filter((frame) => !isEntry(frame) && !isMachinery(frame)).map((frame) => frame.function)),
    };
  });

function crashOf(bug: number, release: string): string[] {
  const { text, own } = templates[bug % templates.length] as (typeof templates)[number];
  const shift = below(64);
  return text
    .replace(/(\w+)([\w.]*)\+0x(\w+)\/0x(\w+)/g, (_, name: string, suffix: string, offset: string, size: string) => {
      const [moved, grown] = [offset, size].map((digits) => (Number.parseInt(digits, 16) + shift).toString(16));
      return `${own.has(name) ? `drv${bug}_${name}` : name}${suffix}+0x${moved}/0x${grown}`;
    })
    .replaceAll(/\b6\.1\.\d+/g, release)
    .replaceAll(/PID: \d+/g, `PID: ${1 + below(30_000)}`)
    .split("\n");
}

function logOf(bugs: number[]): string {
  const [logger, release] = [oneOf(LOGGERS), `6.${oneOf([1, 6, 12])}.${below(200)}`];
  const other = (): string[] =>
    Array.from({ length: Math.floor(500 ** random()) }, () => `eth${below(4)}: link is up at ${below(10_000)} Mbps`);
  let time = below(100_000);
  const lines = bugs.flatMap((bug) => {
    time += 100;
    return [...other(), ...crashOf(bug, release)].map(
      (line, index) => logger((time + index / 10_000).toFixed(6)) + line,
    );
  });
  return `${lines.join("\n")}\n`;
}

/** Gives the number of bugs. */
function writeLogs(folder: string, count: number): number {
  const seen: number[] = [];
  let bugs = 0;
  function nextBug(): number {
    seen.push(seen.length === 0 || random() < NEW_BUG ? bugs++ : oneOf(seen));
    return seen.at(-1) ?? 0;
  }
  for (let index = 0; index < count; index++) {
    const host = join(folder, `host-${index % 100}`);
    mkdirSync(host, { recursive: true });
    writeFileSync(join(host, `${index}.log`), logOf(random() < SECOND_CRASH ? [nextBug(), nextBug()] : [nextBug()]));
  }
  return bugs;
}

const rows = COUNTS.map((logs) => {
  const folder = resolve(given, String(logs));
  const bugs = writeLogs(folder, logs);
  let answer = "";
  const runs = Array.from({ length: Number(values.runs) }, () =>
    timesOf(() => {
      answer = output(".", [...FAULTLINE, "group", folder, "--json", ...options]);
    }),
  );
  const { groups } = group.output.parse(JSON.parse(answer));
  return { logs, bugs, rows: groups.length, wall: medianOf(runs, "wall"), processor: medianOf(runs, "processor") };
});
console.table(rows);
for (const clock of ["wall", "processor"] as const) {
  const [start = 0, usual = 0, large = 0] = rows.map((row) => row[clock]);
  const [whole, added] = [large / usual, (large - start) / (usual - start)].map((ratio) => ratio.toFixed(1));
  console.log(`${clock}: 10,000 logs take ${whole}x the time of 1,000, or ${added}x without the time for one log`);
}
