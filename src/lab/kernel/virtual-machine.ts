import { randomBytes } from "node:crypto";
import type { KernelTarget } from "../../contract/validation.js";
import type { ProcessResult } from "../process.js";
import type { Run } from "../rig.js";
import type { Workspace } from "../workspace.js";
import type { Accelerator } from "./accelerator.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { crashesIn, findStep, judgeConsole } from "./console.js";
import { INITRAMFS } from "./initramfs.js";

const KERNEL_ARGS = ["panic=-1", "panic_on_warn=1", "oops=panic", "nokaslr", "printk.devkmsg=on", "ignore_loglevel"];
/** Limits are wide, since a busy host slows a guest tenfold and its clock with it. They are reached only by a hang. */
const BOOT_SECONDS = 1200;
const BOOT_SILENCE_SECONDS = { kvm: 60, tcg: 180 };
const CLOCK_SLACK = 3;
const GRACE_SECONDS = 60;
/** A report that does not end in a panic gets this long to finish printing. */
const REPORT_SECONDS = 3;

export interface Boot {
  accelerator: Accelerator;
  cpus: number;
  runSeconds: number;
  lingerSeconds: number;
}

/** Boots the workspace's kernel, runs the reproducer once, and judges the console. */
export async function runGuest(
  workspace: Workspace,
  target: KernelTarget,
  boot: Boot,
  signal: AbortSignal | undefined,
): Promise<Run> {
  const token = randomBytes(6).toString("hex");
  const stop = new AbortController();
  const startedAt = performance.now();
  const elapsed = (): number => (performance.now() - startedAt) / 1000;
  let text = "";
  let deadline = BOOT_SILENCE_SECONDS[boot.accelerator];
  let booted = false;
  let searched = 0;

  function onOutput(more: string): void {
    const recent = text.slice(-100) + more;
    text += more;
    if (!booted) {
      booted = findStep(recent, token, "booted") !== undefined;
      deadline = booted
        ? elapsed() + (boot.runSeconds + boot.lingerSeconds) * CLOCK_SLACK + GRACE_SECONDS
        : Math.min(BOOT_SECONDS, elapsed() + BOOT_SILENCE_SECONDS[boot.accelerator]);
    }
    if (findStep(recent, token, "alive")) stop.abort();
  }
  const watch = setInterval(() => {
    if (elapsed() > deadline) stop.abort();
    if (!booted || text.length === searched) return;
    const crashed = crashesIn(text.slice(Math.max(0, searched - 1000))).length > 0;
    if (crashed) deadline = Math.min(deadline, elapsed() + REPORT_SECONDS);
    searched = text.length;
  }, 500);

  const result = await workspace
    .run(qemuCommand(workspace, target, boot, token), {
      cwd: "guest",
      writable: [],
      userText: target.qemuArgs.join(" "),
      devices: boot.accelerator === "kvm" ? ["/dev/kvm"] : [],
      stop: stop.signal,
      signal,
      onOutput,
    })
    .finally(() => clearInterval(watch));
  return judgeConsole(result.output, token, describeEnding(result));
}

function describeEnding({ ending, status, output }: ProcessResult): string {
  if (ending === "stopped") return "the guest stopped answering";
  if (ending === "flood") return "the console flooded";
  // QEMU exits with 0 both for a reset and after SIGTERM. Its own words are mixed in with the console.
  const complaint = output.match(/^(qemu[\w-]*|bwrap): (?!warning).*/gm)?.at(-1);
  if (status === 0 && !complaint) return "the guest reset";
  return `QEMU died (${complaint ?? `status ${status}`})`;
}

function qemuCommand(workspace: Workspace, target: KernelTarget, boot: Boot, token: string): string[] {
  const facts = ARCHITECTURE_FACTS[target.arch];
  const forInit = { TOKEN: token, SECONDS: boot.runSeconds, LINGER: boot.lingerSeconds, REPEAT: Number(target.repeat) };
  const commandLine = [
    ...facts.kernelArgs,
    ...KERNEL_ARGS,
    ...Object.entries(forInit).map(([name, value]) => `FL_${name}=${value}`),
    ...target.kernelArgs,
  ];
  return [
    ...[facts.qemu, "-accel", boot.accelerator, ...facts.machine[boot.accelerator]],
    // A kernel without ACPI finds only one processor in each socket.
    ...["-m", String(target.memory), "-smp", `${boot.cpus},sockets=${boot.cpus}`],
    ...["-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot"],
    ...[
      "-kernel",
      `${workspace.path("out")}/${facts.image.path}`,
      "-initrd",
      `${workspace.path("guest")}/${INITRAMFS}`,
    ],
    ...["-append", commandLine.join(" "), ...target.qemuArgs],
  ];
}
