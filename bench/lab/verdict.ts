// A warm verdict on a kernel, against a clean build with the same runs, and against another copy of Faultline.
// npx tsx bench/lab/verdict.ts REPO REV CONFIG REPRO.c PATCH HOME [OTHER_MAIN.js OTHER_HOME]
// A home that is cold is warmed first.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createScratchFolder } from "../../src/data/scratch-folder.js";
import { MAIN_FILE } from "../processes.js";
import { boot, compare, makeInitramfs, seconds } from "./by-hand.js";
import { readPatch } from "./novel-patch.js";

const [repo = "", rev = "", config = "", repro = "", patchFile = "", home = "", otherMain, otherHome = ""] =
  process.argv.slice(2);
if (!home) throw new Error("See the top of this file for its usage.");
const patch = readPatch(repo, rev, patchFile);
const target = ["--config", config, "--repro", repro];

/** Plain make in an empty folder, then three VMs at once. Checking the source out is not counted. */
async function cleanBuildAndRuns(): Promise<number> {
  const { path: folder, remove } = await createScratchFolder("bench");
  const [source, out] = [join(folder, "src"), join(folder, "out")];
  for (const made of [source, out]) mkdirSync(made);
  execFileSync("sh", ["-c", 'git -C "$0" archive "$1" | tar -x -C "$2"', repo, rev, source]);
  writeFileSync(join(source, patch.path), patch.text());
  copyFileSync(config, join(out, ".config"));

  const make = ["-s", "-C", source, `O=${out}`, `-j${availableParallelism()}`, "olddefconfig", "bzImage"];
  const build = await seconds(() => execFileSync("make", make));
  const runs = await seconds(async () => {
    execFileSync("cc", ["-O2", "-static", "-o", join(folder, "repro"), repro]);
    const initramfs = makeInitramfs(folder, [join(folder, "repro")], "/repro; sleep 1");
    await Promise.all([1, 2, 3].map(() => boot(join(out, "arch/x86/boot/bzImage"), initramfs)));
  });
  console.log(`clean build: ${build.toFixed(1)} s, and 3 runs: ${runs.toFixed(1)} s`);
  await remove();
  return build + runs;
}

const verdicts = {
  ours: () => patch.validate(MAIN_FILE, [...target, "--home", home], "crash-gone"),
  ...(otherMain && { other: () => patch.validate(otherMain, [...target, "--home", otherHome], "crash-gone") }),
};
for (const warm of Object.values(verdicts)) warm();
const { ours = 0, other } = await compare(verdicts);
await compare({
  "build-failed": () =>
    patch.validate(MAIN_FILE, [...target, "--home", home], "build-failed", "int broken = undeclared;\n"),
});
if (other) console.log(`${(ours / other).toFixed(2)} times the other's time`);
console.log(`${((await cleanBuildAndRuns()) / ours).toFixed(1)} times faster than a clean build and its runs`);
