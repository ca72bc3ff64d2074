// Indexing and queries on a generated history as long as Linux's, and on a tenth of it. The commits are smaller than
// real ones: this shows how cost grows with their number, not what Linux costs.
//
//   tsx bench/history/synthetic.ts --folder DIR [--commits 1300000] [--generate]
//
// --generate only makes the repositories, which later runs reuse.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseArgs } from "node:util";
import { createEvidence } from "../../src/api/evidence.js";
import { type QueryName, queries } from "../../src/contract/queries.js";
import { percentile, timed } from "../measure.js";
import { measureIndexing } from "./measure-indexing.js";

const { values } = parseArgs({
  options: {
    folder: { type: "string", default: "" },
    commits: { type: "string", default: "1300000" },
    generate: { type: "boolean" },
  },
});

/** Files lie three folders deep, this many to a folder. */
const FAN = 12;
const STATEMENTS = 10;
const COMMITS_PER_MERGE = 14;
const WORDS =
  "fix leak race lock queue timer buffer device probe error path overflow cleanup support driver memory".split(" ");

let state = 1;
function roll(sides: number): number {
  state = (state * 48_271) % 2_147_483_647;
  return state % sides;
}
const words = (count: number): string => Array.from({ length: count }, () => WORDS[roll(WORDS.length)]).join(" ");
const data = (text: string): string => `data ${text.length}\n${text}\n`;
const pathOf = (file: number): string =>
  `d${file % FAN}/d${Math.floor(file / FAN) % FAN}/d${Math.floor(file / FAN ** 2) % FAN}/f${file}.c`;

/** A stream for `git fast-import`: runs of one-line edits on a side branch, each merged into main. */
function* history(commits: number): Generator<string> {
  const statement = (serial: number): string => `\t${WORDS[roll(WORDS.length)]}_${roll(5000)}(item_${serial});\n`;
  const files = Array.from({ length: FAN ** 4 }, () => Array.from({ length: STATEMENTS }, () => statement(0)));
  const change = (file: number): string =>
    `M 100644 inline ${pathOf(file)}\n${data(`int function_${file}(void)\n{\n${files[file]?.join("")}}\n`)}`;
  const head = (serial: number, message: string): string =>
    `commit refs/heads/main\nmark :${serial}\ncommitter Example <example@example.org> ${1_100_000_000 + 400 * serial} +0000\n${data(message)}`;

  yield head(1, "start") + files.map((_, file) => change(file)).join("");
  const subjects: string[] = [];
  let [run, base] = ["", 1];
  for (let serial = 2; serial <= commits; serial++) {
    if (serial % COMMITS_PER_MERGE === 0) {
      yield `${run}${head(serial, `Merge topic ${serial}`)}merge :${base}\n`;
      [run, base] = ["", serial];
    } else {
      const file = roll(files.length);
      files[file]?.splice(roll(STATEMENTS), 1, statement(serial));
      const subject = `f${file}: ${words(4)} ${serial}`;
      const fixes =
        serial % 10 === 0
          ? `\nFixes: ${serial.toString(16).padStart(12, "f")} ("${subjects[roll(subjects.length)]}")\n`
          : "";
      subjects[serial % 1000] = subject;
      run += head(serial, `${subject}\n\n${words(16)}.\n${fixes}`) + change(file);
    }
    if (serial % 10_000 === 0) run += `reset refs/tags/v${serial / 10_000}\nfrom :${serial}\n\n`;
  }
  yield run;
}

async function generate(repository: string, commits: number): Promise<void> {
  execFileSync("git", ["init", "-q", "--bare", "-b", "main", repository]);
  const importer = spawn("git", ["-C", repository, "-c", "pack.compression=1", "fast-import", "--quiet"], {
    stdio: ["pipe", "inherit", "inherit"],
    // Otherwise glibc returns zlib's state to the kernel after every object, which doubles the time.
    env: { ...process.env, MALLOC_TRIM_THRESHOLD_: "268435456", MALLOC_TOP_PAD_: "16777216" },
  });
  await Promise.all([pipeline(history(commits), importer.stdin), once(importer, "close")]);
}

async function measure(repository: string, commits: number): Promise<Record<string, string | number>> {
  const home = `${repository}.home`;
  rmSync(home, { recursive: true, force: true });
  const stage = await measureIndexing(home, repository, ["--only", "history"]);
  await measureIndexing(home, repository, ["--only", "code"]);
  const evidence = createEvidence({ home });
  const questions: [string, QueryName, object][] = [
    ["diff, ms", "commits", { pattern: "item_77777\\)", in: "diff" }],
    ["message, ms", "commits", { pattern: "^f777: ", in: "message" }],
    ["common word, ms", "commits", { pattern: "leak" }],
    ["history, ms", "history", { name: "function_777" }],
    ["blame, ms", "blame", { location: "function_777" }],
    ["links, ms", "links", { sha: "v1" }],
  ];
  const times: Record<string, string> = {};
  for (const [label, name, request] of questions) {
    const runs: number[] = [];
    for (let run = 0; run < 9; run++)
      runs.push((await timed(() => evidence.ask(name, queries[name].input.parse(request))))[0]);
    times[label] = percentile(runs, 0.5).toFixed(1);
  }
  evidence.close();
  const indexMb = Math.round(statSync(join(home, "indexes", `synthetic-${commits}`, "index.db")).size / 2 ** 20);
  return { commits, ...stage, "µs a commit": Math.round((1e6 * stage.seconds) / commits), indexMb, ...times };
}

for (const commits of [Number(values.commits) / 10, Number(values.commits)]) {
  const repository = join(values.folder, `synthetic-${commits}.git`);
  if (!existsSync(repository)) await generate(repository, commits);
  if (!values.generate) console.log(await measure(repository, commits));
}
