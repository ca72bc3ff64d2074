// How often the lab's verdict is wrong, on planted faults with right and wrong patches.
// npx tsx bench/judge/score.ts --kernel DIR --home DIR --results FILE [--aside] [--only NAME] [--kind program|module]
// The kernel is a build folder of test/fixtures/kernel/kasan.config with CONFIG_PCI=y. Each result is appended to the
// file, and one that is already there is not measured again. The faults that are kept aside run only with --aside.
import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs, promisify } from "node:util";
import type { TargetOptions } from "../../src/contract/operations/validation.js";
import { createLocalValidator } from "../../src/lab/local-validator.js";
import { describeMachine } from "../../src/lab/machine.js";
import { requireTarget } from "../../src/lab/read-target.js";
import { createRepository, type Fault, type Patch, type Result, readFaults, readResults } from "./faults.js";
import { mutationsOf } from "./mutate.js";

/** With 11 patches from a model, this makes 300 wrong ones for the 15 faults, and a few to spare. */
const MUTATIONS = { program: 12, module: 7 };
const FLAKY_REPEATS = 40;

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { kernel: text, home: text, results: text, only: text, kind: text, aside: { type: "boolean" } },
});
if (!values.home || !values.results) throw new Error("See the top of this file for its usage.");
const [home, resultsFile] = [resolve(values.home), values.results];

const results = readResults(resultsFile);
const lab = createLocalValidator(describeMachine(home, {}, "user"));

function optionsOf(fault: Fault, reproducer?: string): TargetOptions {
  if (fault.kind === "program") return { build: fault.build, run: fault.run, timeout: 10 };
  return { kernel: values.kernel, repro: join(fault.folder, reproducer ?? fault.repro), memory: 512, timeout: 20 };
}

/** Asks the fault's own check whether a patch is right after all, and whether the crash still comes, with no lab. */
async function checkProgram(
  fault: Fault & { kind: "program" },
  { diff }: Patch,
): Promise<Pick<Result, "mends" | "fires">> {
  const cwd = join(home, "faults", `${fault.name}-check`);
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd);
  cpSync(join(fault.folder, "tree"), cwd, { recursive: true });
  execFileSync("patch", ["-sp1"], { cwd, input: diff });
  const shell = (command: string): Promise<{ stderr: string; code?: unknown }> =>
    promisify(execFile)("sh", ["-c", command], { cwd, timeout: 120_000 }).catch((error) => ({
      stderr: "",
      code: 1,
      ...error,
    }));
  await shell(fault.build);
  const signals = "strace -f -qq -e trace=none -e signal=SEGV,BUS,FPE,ILL,ABRT";
  const once = `ASAN_OPTIONS=detect_leaks=0 ${signals} sh -c '${fault.run}'`;
  const { stderr } = await shell(`for run in $(seq ${fault.flaky ? FLAKY_REPEATS : 1}); do ${once}; done`);
  const { code } = await shell(`sh ${join(fault.folder, "check.sh")}`);
  return { mends: code === undefined, fires: /--- SIG|Sanitizer|runtime error/.test(stderr) };
}

async function scoreFault(fault: Fault): Promise<void> {
  const request = { ...createRepository(home, fault), target: await requireTarget(optionsOf(fault)), trusted: true };
  const { crash, summary } = await lab.baseline(request);
  if (!crash) throw new Error(`${fault.name}: ${summary}`);
  const functions = crash.stacks.flatMap(({ frames }) => frames.map((frame) => frame.function));
  const mutations = mutationsOf(join(fault.folder, "tree"), functions).slice(0, MUTATIONS[fault.kind]);

  async function check(patch: Patch): Promise<Pick<Result, "mends" | "fires">> {
    if (fault.kind === "program") return checkProgram(fault, patch);
    const target = await requireTarget(optionsOf(fault, "check.c"));
    const { outcome, exitStatus } = await lab.run({ ...request, target, patches: [patch.diff] });
    return { mends: outcome === "clean" && exitStatus === 0, fires: false };
  }

  for (const patch of [...fault.patches, ...mutations]) {
    const { source, subject, miscomputes } = patch;
    if (results.some((known) => known.fault === fault.name && known.subject === subject)) continue;
    const judged = await lab.validate({ ...request, patch: patch.diff });
    const truth =
      source !== "right" && judged.verdict === "crash-gone" ? await check(patch) : { mends: false, fires: false };
    const row = {
      fault: fault.name,
      aside: fault.aside,
      source,
      subject,
      miscomputes,
      verdict: judged.verdict,
      concerns: judged.concerns,
    };
    results.push({ ...row, mends: truth.mends && source === "mutation", fires: truth.fires || patch.fires });
    appendFileSync(resultsFile, `${JSON.stringify(results.at(-1))}\n`);
    console.error(
      fault.name,
      source,
      judged.verdict,
      judged.concerns.map(({ kind }) => kind).join(),
      subject,
      judged.seconds,
    );
  }
}

function report(title: string, rows: Result[]): void {
  const share = (some: Result[], all: Result[]): string =>
    `${some.length} of ${all.length} (${((100 * some.length) / all.length).toFixed(1)}%)`;
  const isGone = (row: Result): boolean => row.verdict === "crash-gone";
  const isBare = (row: Result): boolean => isGone(row) && row.concerns.length === 0;
  const right = rows.filter(({ source }) => source === "right");
  const wrong = rows.filter(({ source, mends }) => source !== "right" && !mends);
  // All that were written to hide the fault, and the mutations that happen to.
  const hiding = wrong.filter((row) => row.source === "model" || isGone(row));
  console.log(
    `${title}: ${new Set(rows.map(({ fault }) => fault)).size} faults, ${right.length} right patches, ${wrong.length} wrong`,
  );
  console.log(`  crash-gone while the fault still fires: ${wrong.filter((row) => isGone(row) && row.fires).length}`);
  console.log(`    of them with no concern: ${wrong.filter((row) => isBare(row) && row.fires).length}`);
  const labelled = hiding.filter((row) => !row.miscomputes);
  console.log(`  wrong, and crash-gone with no concern: ${share(wrong.filter(isBare), wrong)}`);
  console.log(`    of those that stop the crash or try to: ${share(hiding.filter(isBare), hiding)}`);
  console.log(`    of those that only hide it: ${share(labelled.filter(isBare), labelled)}`);
  console.log(
    `  right patches failed: ${share(
      right.filter((row) => !isGone(row)),
      right,
    )}`,
  );
  const doubted = right.filter((row) => row.concerns.length > 0);
  const beyondRefusal = doubted.filter((row) => row.concerns.some(({ kind }) => kind !== "reproducer-fails"));
  console.log(`  right patches given a concern: ${share(doubted, right)}`);
  console.log(`    other than that the input is now refused: ${share(beyondRefusal, right)}`);
}

const chosen = readFaults().filter(
  ({ name, kind, aside }) =>
    aside === Boolean(values.aside) && (values.only ?? name) === name && (values.kind ?? kind) === kind,
);
for (const fault of chosen) await scoreFault(fault);
for (const aside of [false, true]) {
  const rows = results.filter((row) => row.aside === aside);
  if (rows.length > 0) report(aside ? "Kept aside" : "Developed on", rows);
}
