// How time and memory grow with the input: each command on next to nothing, on an input of usual size, and on one ten
// times as large. The ratios are of what the input adds to the first, so 10 is in step with it.
//
//   tsx bench/growth.ts FOLDER [--only WORD]
//
// FOLDER keeps the generated inputs and the embedding model between runs. The first run's embeddings include its download.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { packageFile } from "../src/data/package-file.js";
import { costOf, FAULTLINE } from "./processes.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "" } },
});
const folder = resolve(positionals[0] ?? "growth");
const SCALES = [0.001, 1, 10];

const repeat = (count: number, make: (at: number) => string): string =>
  Array.from({ length: Math.ceil(count) }, (_, at) => make(at)).join("");
const fixture = (path: string): string => readFileSync(packageFile(`test/fixtures/${path}`), "utf8");
const data = (text: string): string => `data ${text.length}\n${text}\n`;
const commit = (at: number, message: string): string =>
  `commit refs/heads/main\ncommitter Example <example@example.org> ${1_500_000_000 + at} +0000\n${data(message)}`;
const add = (path: string, text: string): string => `M 100644 inline ${path}\n${data(text)}`;
const fn = (at: number, version = 0): string =>
  `int step_${at}(struct ring *ring)\n{\n\tif (ring->slot_${at % 97} > ${version})\n\t\treturn step_${at >> 1}(ring);\n\treturn 0;\n}\n\n`;
const source = (first: number, count: number): string => repeat(count, (at) => fn(first + at));

function file(name: string, make: () => string): string {
  const path = join(folder, name);
  if (!existsSync(path)) writeFileSync(path, make());
  return path;
}

function repository(name: string, make: () => string): string {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  execFileSync("git", ["init", "-q", "-b", "main", path]);
  execFileSync("git", ["-C", path, "fast-import", "--quiet"], { input: make() });
  return path;
}

const tree = (scale: number): string =>
  repository(
    `tree-${scale}`,
    () => commit(0, "start") + repeat(1000 * scale, (at) => add(`d${at % 50}/f${at}.c`, source(at * 40, 40))),
  );
const oneFile = (scale: number): string =>
  repository(`file-${scale}`, () => commit(0, "start") + add("large.c", source(0, 10_000 * scale)));
const history = (scale: number): string =>
  repository(`history-${scale}`, () =>
    repeat(
      3000 * scale,
      (at) =>
        commit(at, `ring: check slot ${at % 97}\n\nIt may overflow.\n`) +
        add(`d${at % 20}/f${at % 400}.c`, fn(at % 400, at)),
    ),
  );
const log = (scale: number): string =>
  file(`log-${scale}`, () =>
    repeat(
      90 * scale,
      () =>
        repeat(2000, (at) => `[   12.${100_000 + at}] usb 1-1: new device number ${at}\n`) +
        fixture("kernel/pipe-report.txt"),
    ),
  );
const patch = (scale: number): string =>
  file(`patch-${scale}`, () =>
    repeat(
      100 * scale,
      (at) => `--- /dev/null\n+++ b/new${at}.c\n@@ -0,0 +1,70 @@\n${source(at * 10, 10).replace(/^(?=.*\n)/gm, "+")}`,
    ),
  );
const tasks = (scale: number): string =>
  file(`tasks-${scale}.json`, () => {
    const crashes = [
      { kernelConfig: fixture("kernel/kasan.config").repeat(100), cReproducer: fixture("kernel/pipe.c") },
    ];
    const task = { parentOfFixCommit: "HEAD", rawCrashReport: fixture("kernel/pipe-report.txt"), crashes };
    return JSON.stringify(Array.from({ length: Math.ceil(100 * scale) }, (_, at) => ({ id: `task-${at}`, ...task })));
  });

/** The usual input, the command, and its exit code. Queries use what the cases before them indexed. */
const CASES: [string, (scale: number) => string[], number?][] = [
  ["parse: a log of 9 MB", (scale) => ["parse", log(scale)]],
  ["index: 1,000 files, 4 MB", (scale) => ["index", tree(scale), "--only", "code"]],
  ["index: one file of 1 MB", (scale) => ["index", oneFile(scale), "--only", "code"]],
  ["index: 3,000 commits", (scale) => ["index", history(scale), "--only", "history"]],
  ["index: their embeddings", (scale) => ["index", history(scale), "--only", "embeddings"]],
  ["grep: 40,000 matches", (scale) => ["grep", "return 0", "--limit", "0", "--repo", tree(scale)]],
  ["commits: 3,000 matches", (scale) => ["commits", "slot_", "--limit", "0", "--repo", history(scale)]],
  ["verify: 3,000 commits", (scale) => ["verify", "--repo", history(scale)]],
  ["remove: 1,000 files", (scale) => ["remove", "HEAD", "--repo", tree(scale)]],
  [
    "validate: a patch of 7,000 lines",
    (scale) => ["validate", patch(scale), "--repo", tree(0.001), "--build", "true", "--unsandboxed"],
    1,
  ],
  // No task has that id, so it stops once the file is read.
  ["eval fix: reading 100 tasks", (scale) => ["eval", "fix", tasks(scale), "--only", "none", "--repo", tree(0.001)], 2],
];

const growth = ([least = 0, usual = 0, large = 0]: number[]): string => ((large - least) / (usual - least)).toFixed(1);

mkdirSync(folder, { recursive: true });
for (const part of ["indexes", "cache"]) rmSync(join(folder, "home", part), { recursive: true, force: true });
const rows = CASES.filter(([name]) => name.includes(values.only)).map(([name, argsAt, exitCode = 0]) => {
  const costs = SCALES.map((scale) =>
    costOf(folder, [...FAULTLINE, ...argsAt(scale), "--home", join(folder, "home")], { exitCode }),
  );
  const [seconds, megabytes] = [costs.map((cost) => cost.seconds), costs.map((cost) => cost.megabytes)];
  return {
    name,
    seconds: seconds.join(" / "),
    time: growth(seconds),
    MB: megabytes.join(" / "),
    memory: growth(megabytes),
  };
});
console.table(rows);
