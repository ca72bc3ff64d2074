// What a person does without Faultline: plain make, and QEMU with a busybox initramfs.
import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { percentile, timed } from "../measure.js";

const ROUNDS = 3;

export const seconds = async (work: () => unknown): Promise<number> => (await timed(work))[0] / 1000;

/** The median of a few rounds of each, taken in turn so that a drifting machine treats them alike. */
export async function compare(contenders: Record<string, () => unknown>): Promise<Record<string, number>> {
  const times = new Map(Object.keys(contenders).map((name) => [name, [] as number[]]));
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, work] of Object.entries(contenders)) times.get(name)?.push(await seconds(work));
  for (const [name, taken] of times) console.log(`${name}: ${taken.map((time) => time.toFixed(1)).join(", ")} s`);
  return Object.fromEntries([...times].map(([name, taken]) => [name, percentile(taken, 0.5)]));
}

/** Packs the files into an initramfs that runs the commands, and returns its path. */
export function makeInitramfs(folder: string, files: string[], commands: string): string {
  const root = join(folder, "root");
  for (const name of ["bin", "dev", "proc", "sys"]) mkdirSync(join(root, name), { recursive: true });
  copyFileSync("/bin/busybox", join(root, "bin/busybox"));
  for (const path of files) copyFileSync(path, join(root, basename(path)));
  const mounts = "mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev";
  writeFileSync(
    join(root, "init"),
    `#!/bin/busybox sh\n${mounts}\n${commands}\necho finished\nsleep 0.2\nreboot -f\n`,
    { mode: 0o755 },
  );
  execFileSync("sh", ["-c", "find . | busybox cpio -o -H newc > ../initramfs"], { cwd: root, stdio: "ignore" });
  return join(folder, "initramfs");
}

export async function boot(image: string, initramfs: string): Promise<void> {
  const machine = "-accel tcg -m 2048 -nodefaults -nic none -display none -serial stdio -no-reboot".split(" ");
  const commandLine = "console=ttyS0 panic=-1 panic_on_warn=1 oops=panic nokaslr reboot=t no_timer_check";
  const args = [...machine, "-kernel", image, "-initrd", initramfs, "-append", commandLine];
  const { stdout } = await promisify(execFile)("qemu-system-x86_64", args);
  if (!/^finished/m.test(stdout)) throw new Error(`The guest did not finish:\n${stdout.slice(-2000)}`);
}
