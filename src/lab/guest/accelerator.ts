import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Architecture } from "../../contract/validation.js";
import { runProcess } from "../../data/process.js";
import { digest, readRecord, writeRecord } from "../cache/records.js";
import { cacheFolder } from "../cache/trees.js";
import { ARCHITECTURE_FACTS } from "../kernel/architectures.js";

export type Accelerator = "kvm" | "tcg";

/**
 * Whether KVM runs a guest at a useful speed. /dev/kvm may open and still crawl, as under some nested hypervisors.
 * So on x86 the firmware must get as far as finding nothing to boot, which takes a working KVM well under a second.
 */
export async function kvmWorks(arch: Architecture): Promise<boolean> {
  const { host, qemu, machine } = ARCHITECTURE_FACTS[arch];
  if (process.arch !== host) return false;
  const start = [qemu, "-accel", "kvm", ...machine.kvm, "-m", "64", "-nodefaults", "-display", "none", "-no-reboot"];
  if (arch === "x86_64")
    return (await runProcess([...start, "-boot", "reboot-timeout=0"], { seconds: 3 })).status === 0;
  // There is no firmware to run here. If a paused QEMU is still alive at the timeout, KVM at least created the VM.
  return (await runProcess([...start, "-S"], { seconds: 1 })).ending === "timeout";
}

/** KVM if it works, else TCG. The result is cached until the host reboots. */
export async function chooseAccelerator(home: string, arch: Architecture): Promise<Accelerator> {
  const boot = await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => "");
  const path = join(cacheFolder(home), "probes", `kvm-${digest(boot, arch, process.getgroups?.())}.json`);
  const known = await readRecord(path, z.boolean());
  const works = known ?? (await kvmWorks(arch));
  if (known === undefined) await writeRecord(path, works);
  return works ? "kvm" : "tcg";
}
