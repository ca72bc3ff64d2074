// A verdict on a module against building it and booting once, and a second run against virtme-ng's.
// npx tsx bench/lab/modules.ts RELEASE HOME
// RELEASE is an installed kernel with 9p, such as Debian's generic one, and `vng` is on the path.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { packageFile } from "../../src/data/package-file.js";
import { createScratchFolder } from "../../src/data/scratch-folder.js";
import { FAULTLINE, MAIN_FILE, output } from "../processes.js";
import { boot, compare, makeInitramfs } from "./by-hand.js";
import { readPatch } from "./novel-patch.js";

const [release = "", home = ""] = process.argv.slice(2);
if (!home) throw new Error("See the top of this file for its usage.");
const { path: folder, remove } = await createScratchFolder("bench");
const [repo, plain] = [join(folder, "shelf"), join(folder, "plain")];
function write(path: string, text: string): string {
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

const sound = readFileSync(packageFile("test/fixtures/kernel/shelf.c"), "utf8");
const faulty = sound.replace(" || !labels[slot]", "");
for (const made of [repo, plain]) {
  mkdirSync(made);
  write(join(made, "Kbuild"), "obj-m := shelf.o\n");
}
write(join(repo, "shelf.c"), faulty);
const commit =
  "git init -q && git add -A && git -c user.name=Example -c user.email=example@example.org commit -qm Start";
execFileSync("sh", ["-c", commit], { cwd: repo });
const patch = readPatch(
  repo,
  "HEAD",
  write(join(folder, "patch"), createTwoFilesPatch("a/shelf.c", "b/shelf.c", faulty, sound)),
);
const PICK = "echo 2 > /sys/module/shelf/parameters/pick";
const target = (script: string): string[] => ["--kernel", release, "--repro", script, "--home", home];

const repro = write(join(folder, "repro.sh"), `#!/bin/sh\nmodprobe shelf\n${PICK}\n`);
const verdict = (): void => patch.validate(MAIN_FILE, target(repro), "crash-gone");
async function byHand(): Promise<void> {
  write(join(plain, "shelf.c"), patch.text());
  execFileSync("make", ["-s", "-C", `/lib/modules/${release}/build`, `M=${plain}`, "modules"], { stdio: "ignore" });
  await boot(`/boot/vmlinuz-${release}`, makeInitramfs(folder, [join(plain, "shelf.ko")], `insmod /shelf.ko; ${PICK}`));
}
verdict();
const judged = await compare({ verdict, byHand });
console.log(`a verdict takes ${((judged.verdict ?? 0) / (judged.byHand ?? 0)).toFixed(2)} times a build and one boot`);

const script = write(join(repo, "uname.sh"), "#!/bin/sh\necho ran on $(uname -r)\n");
function runWith(command: string[]): void {
  if (!output(repo, command).includes(`ran on ${release}`))
    throw new Error(`${command.join(" ")} did not run the script.`);
}
const virtme = `vng --run ${release} --disable-kvm --force-9p --cpus 1 --memory 2G`;
const runs = {
  run: () => runWith([...FAULTLINE, "run", ...target(script), "--accel", "tcg", "--cpus", "1"]),
  // It needs a terminal.
  virtme: () => runWith(["script", "-qec", `${virtme} --exec ${script}`, "/dev/null"]),
};
for (const warm of Object.values(runs)) warm();
const ran = await compare(runs);
console.log(`a second run is ${((ran.virtme ?? 0) / (ran.run ?? 0)).toFixed(1)} times faster than virtme-ng`);
await remove();
