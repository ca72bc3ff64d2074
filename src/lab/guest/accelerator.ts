import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Architecture } from "../../contract/validation.js";
import { runProcess } from "../../data/process.js";
import { createScratchFolder } from "../../data/scratch-folder.js";
import { digest, readRecord, writeRecord } from "../cache/records.js";
import { cacheFolder } from "../cache/trees.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";

export type Accelerator = "kvm" | "tcg";

/** x86 code that counts down from 2^28, and then makes QEMU exit with `COUNTED`. */
const COUNTDOWN = [
  [0x66, 0xb9, 0x00, 0x00, 0x00, 0x10], // mov $0x10000000, %ecx
  [0x66, 0x49], // 1: dec %ecx
  [0x75, 0xfc], // jnz 1b
  [0xb0, 0x20], // mov $0x20, %al
  [0xe6, 0xf4], // out %al, $0xf4
].flat();
const COUNTED = 2 * 0x20 + 1;
const FIRMWARE_BYTES = 0x10000;
const RESET_VECTOR = 0xfff0;
/** Even TCG counts down in under a second. A KVM that emulates each instruction needs more than 20. */
const COUNTDOWN_SECONDS = 2;

function emptyMachine(arch: Architecture, accelerator: Accelerator): string[] {
  const { qemu, machine } = ARCHITECTURE_FACTS[arch];
  return [qemu, "-accel", accelerator, ...machine[accelerator], "-m", "64", "-nodefaults", "-display", "none"];
}

/** Whether an x86 guest finishes the countdown within `seconds`. */
export async function countsDown(accelerator: Accelerator, seconds: number): Promise<boolean> {
  const folder = await createScratchFolder("countdown");
  const [path, firmware] = [join(folder.path, "firmware"), Buffer.alloc(FIRMWARE_BYTES)];
  firmware.set(COUNTDOWN, RESET_VECTOR);
  try {
    await writeFile(path, firmware);
    const command = [...emptyMachine("x86_64", accelerator), "-bios", path, "-device", "isa-debug-exit,iobase=0xf4"];
    return (await runProcess(command, { seconds })).status === COUNTED;
  } finally {
    await folder.remove();
  }
}

/**
 * Whether KVM runs a guest at a useful speed. Under some nested hypervisors /dev/kvm opens but emulates the guest's
 * kernel. That is quick enough to pass through the firmware, and far too slow to boot Linux.
 */
export async function kvmWorks(arch: Architecture): Promise<boolean> {
  if (process.arch !== ARCHITECTURE_FACTS[arch].host) return false;
  if (arch === "x86_64") return countsDown("kvm", COUNTDOWN_SECONDS);
  // If a paused QEMU is still alive at the timeout, KVM at least created the VM.
  return (await runProcess([...emptyMachine(arch, "kvm"), "-S"], { seconds: 1 })).ending === "timeout";
}

/** KVM if it works, else TCG. The result is cached until the host reboots. */
export async function chooseAccelerator(home: string, arch: Architecture): Promise<Accelerator> {
  const boot = await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => "");
  const path = join(cacheFolder(home), "probes", `kvm-${digest(boot, arch, COUNTDOWN, process.getgroups?.())}.json`);
  const known = await readRecord(path, z.boolean());
  const works = known ?? (await kvmWorks(arch));
  if (known === undefined) await writeRecord(path, works);
  return works ? "kvm" : "tcg";
}
