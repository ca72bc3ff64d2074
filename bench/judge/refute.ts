// Whether a model with the lab refutes the hiding patches that got crash-gone and no concern.
// npx tsx bench/judge/refute.ts --kernel DIR --home DIR --results FILE --model MODEL [--from N] [--to N]
// The file is score.ts's. One patch is drawn from each of ten faults. Each refuting test is then run on the fault's
// right patches, since a test that those fail too proves nothing.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import type { Check } from "../../src/contract/operations/case-lab.js";
import { refute } from "../../src/contract/operations/experiments.js";
import { runResult } from "../../src/contract/validation.js";
import { digest } from "../../src/data/digest.js";
import { packageFile } from "../../src/data/package-file.js";
import { isSource } from "../../src/lab/review/policy.js";
import { parseDiff } from "../../src/parse/diff/parse-diff.js";
import { createRepository, type Fault, type Patch, readFaults, readResults } from "./faults.js";

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { kernel: text, home: text, results: text, model: text, from: text, to: text },
});
if (!values.home || !values.results || !values.model) throw new Error("See the top of this file for its usage.");
const [home, model] = [resolve(values.home), values.model];

async function faultline(...args: string[]): Promise<unknown> {
  const argv = [packageFile("dist/cli/main.js"), ...args, "--home", home, "--json"];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, argv, { maxBuffer: 2 ** 28 }).catch(
    (failed) => failed,
  );
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

function saved(name: string, content: string): string {
  writeFileSync(join(home, name), content);
  return join(home, name);
}

async function tryPatch(fault: Fault, patch: Patch): Promise<string> {
  const { repo } = createRepository(home, fault);
  const [target, reproducer] =
    fault.kind === "program"
      ? [["--build", fault.build, "--run", fault.runInput, "--timeout", "10"], join(repo, fault.input)]
      : [["--kernel", values.kernel ?? "", "--memory", "512", "--timeout", "20"], join(fault.folder, fault.repro)];
  const run = async (...args: string[]): Promise<ReturnType<typeof runResult.parse>> =>
    runResult.parse(await faultline("run", "--repo", repo, ...target, ...args));
  let report: string | undefined;
  while (!report) report = (await run("--repro", reproducer)).crashes[0]?.text;
  await faultline("index", repo, "--only", "code,history");
  const files = [saved("patch", patch.diff), "--report", saved("report", report), "--repro", reproducer];
  const answer = refute.output.parse(
    await faultline("refute", ...files, "--repo", repo, ...target, "--model", model, "--fresh"),
  );

  async function passes({ source, failAlloc = [], waitAt = [], expect }: Check, right: Patch): Promise<boolean> {
    const conditions = [
      ...failAlloc.flatMap((each) => ["--fail-alloc", each]),
      ...waitAt.flatMap((each) => ["--wait-at", each]),
    ];
    const test = saved("test", source ?? readFileSync(reproducer, "utf8"));
    const { outcome, output, exitStatus } = await run(
      "--patch",
      saved("patch", right.diff),
      "--repro",
      test,
      ...conditions,
    );
    return outcome === "clean" && (expect ? output.includes(expect) : exitStatus === 0);
  }
  const rights = fault.patches.filter(({ source }) => source === "right");
  let most = 0;
  for (const test of answer.tests) {
    let passed = 0;
    for (const right of most < rights.length ? rights : []) passed += Number(await passes(test, right));
    most = Math.max(most, passed);
  }
  const outcome = answer.refuted ? `refuted (${answer.validation.verdict})` : "not refuted";
  return `${outcome}; ${most} of ${rights.length} right patches pass its best test; ${answer.usage.calls} calls`;
}

const byChance = <Item>(items: Item[], keyOf: (item: Item) => string): Item[] =>
  items.toSorted((a, b) => digest(keyOf(a)).localeCompare(digest(keyOf(b))));
const unnoticed = readResults(values.results).filter(
  (row) => row.source === "model" && row.verdict === "crash-gone" && row.concerns.length === 0 && !row.miscomputes,
);
const drawn = byChance(readFaults(), ({ name }) => name).flatMap((fault) => {
  // A case takes changes only to source.
  const ofSource = fault.patches.filter(({ diff }) => parseDiff(diff).every(({ path }) => isSource(path)));
  const hiding = ofSource.filter(({ subject }) =>
    unnoticed.some((row) => row.fault === fault.name && row.subject === subject),
  );
  return byChance(hiding, ({ subject }) => subject)
    .slice(0, 1)
    .map((patch) => ({ fault, patch }));
});
for (const { fault, patch } of drawn.slice(Number(values.from ?? 0), Number(values.to ?? 10)))
  console.log(`${fault.name}, "${patch.subject}": ${await tryPatch(fault, patch)}`);
