// A warm verdict against a clean build with the same runs.
// npx tsx bench/validation.ts REPO REV CONFIG REPRO.c PATCH HOME
// PATCH changes one C file and stops the crash. HOME is warmed first if it is cold.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { applyPatch, createTwoFilesPatch } from "diff";
import { kernelTarget, type Verdict, validation } from "../src/contract/validation.js";
import { makeInitramfs } from "../src/lab/kernel/initramfs.js";
import { runGuest } from "../src/lab/kernel/virtual-machine.js";
import { requireTarget } from "../src/lab/read-target.js";
import { openWorkspace } from "../src/lab/workspace.js";
import { parseDiff } from "../src/parse/diff/parse-diff.js";
import { percentile, timed } from "./measure.js";
import { MAIN_FILE } from "./processes.js";

const RUNS = 3;
const ROUNDS = 3;
const [repo = "", rev = "", config = "", repro = "", patchFile = "", home = ""] = process.argv.slice(2);
if (!home) throw new Error("Usage: validation.ts REPO REV CONFIG REPRO.c PATCH HOME");

const patch = readFileSync(patchFile, "utf8");
const path = parseDiff(patch)[0]?.path ?? "";
const original = execFileSync("git", ["-C", repo, "show", `${rev}:${path}`], { encoding: "utf8" });
const repaired = applyPatch(original, patch);
if (repaired === false) throw new Error("The patch does not apply.");

const seconds = async (work: () => unknown): Promise<number> => (await timed(work))[0] / 1000;

/** The whole command, on a patch that no compiler cache has seen. */
function validate(extraLine: string, expected: Verdict): void {
  const novel = `${repaired}static const long bench_stamp __used = ${Date.now()};\n${extraLine}`;
  const target = ["--config", config, "--repro", repro, "--runs", `${RUNS}`, "--accel", "tcg", "--cpus", "1"];
  const args = [MAIN_FILE, "validate", "-", "--repo", repo, "--rev", rev, ...target];
  const input = createTwoFilesPatch(`a/${path}`, `b/${path}`, original, novel);
  const { stdout, stderr } = spawnSync(process.execPath, [...args, "--home", home, "--json"], {
    input,
    encoding: "utf8",
  });
  if (!stdout || validation.parse(JSON.parse(stdout)).verdict !== expected) throw new Error(stdout + stderr);
}

async function measure(extraLine: string, expected: Verdict): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await seconds(() => validate(extraLine, expected)));
  console.log(`${expected}: ${times.map((time) => time.toFixed(1)).join(", ")} s`);
  return percentile(times, 0.5);
}

/** Plain make in an empty folder, then the same VMs at once. Checking the source out is not counted. */
async function cleanBuildAndRuns(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "faultline-bench-"));
  try {
    const [source, out] = [join(folder, "src"), join(folder, "out")];
    for (const made of [source, out]) mkdirSync(made);
    execFileSync("sh", ["-c", 'git -C "$0" archive "$1" | tar -x -C "$2"', repo, rev, source]);
    writeFileSync(join(source, path), `${repaired}`);
    const target = kernelTarget.parse(await requireTarget({ config, repro }));
    writeFileSync(join(out, ".config"), target.config);

    const make = ["-s", "-C", source, `O=${out}`, `-j${availableParallelism()}`, "olddefconfig", "bzImage"];
    const build = await seconds(() => execFileSync("make", make));
    const host = { sandboxed: false, inheritsEnvironment: true, expose: [], exposesNamedFiles: false };
    const workspace = openWorkspace(folder, { folder, bytes: 0 }, host);
    const boot = { accelerator: "tcg", cpus: 1, runSeconds: 60, lingerSeconds: 1 } as const;
    const runs = await seconds(async () => {
      await makeInitramfs(workspace, { crossPrefix: "", identity: null }, target.reproducer ?? "", undefined);
      const results = await Promise.all(
        Array.from({ length: RUNS }, () => runGuest(workspace, target, boot, undefined)),
      );
      if (results.some(({ outcome }) => outcome !== "clean")) throw new Error("The clean build did not run clean.");
    });
    console.log(`clean build: ${build.toFixed(1)} s, and ${RUNS} runs: ${runs.toFixed(1)} s`);
    return build + runs;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

validate("", "crash-gone");
const warm = await measure("", "crash-gone");
await measure("int broken = undeclared;\n", "build-failed");
console.log(`${((await cleanBuildAndRuns()) / warm).toFixed(1)} times faster, by the median`);
