import { existsSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import type { Crash, CrashKind } from "../../contract/crash.js";
import type { Concern, KernelTarget } from "../../contract/validation.js";
import { COMMAND_SECONDS, type Rig, type Run } from "../rig.js";
import type { Workspace } from "../workspace.js";
import type { Accelerator } from "./accelerator.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { lostOptions, nameOptions, optionsSetTo } from "./config.js";
import { stalledWhileBooting } from "./console.js";
import { initSource, makeInitramfs } from "./initramfs.js";
import { openKbuild } from "./kbuild.js";
import { objectsOf } from "./objects.js";
import type { Toolchain } from "./toolchain.js";
import { runGuest } from "./virtual-machine.js";

const RUN_SECONDS = { kvm: 20, tcg: 60 };
/** A watchdog reports these only after its own timeout, which syzbot's configs set to as much as 140 seconds. */
const SLOW_CRASH_SECONDS: Partial<Record<CrashKind, number>> = {
  "hung-task": 330,
  "soft-lockup": 180,
  "hard-lockup": 180,
  "rcu-stall": 180,
  "memory-leak": 120,
};
const CONCURRENT = /\b(pthread_create|v?fork|clone3?|(__NR|SYS)_(clone3?|fork)|sched_setaffinity)\b/;
/** How long the guest waits after the reproducer. The patched one waits long only if the crash ever came that late. */
const LINGER_SECONDS = { long: 5, short: 1 };

export interface KernelSetup {
  target: KernelTarget;
  reported: Crash | undefined;
  toolchain: Toolchain;
  accelerator: Accelerator;
  jobs: number;
}

export function kernelRig(workspace: Workspace, { target, reported, toolchain, accelerator, jobs }: KernelSetup): Rig {
  const kbuild = openKbuild(workspace, target, toolchain, jobs);
  const { products } = kbuild;
  const facts = ARCHITECTURE_FACTS[target.arch];
  const runSeconds = target.seconds ?? SLOW_CRASH_SECONDS[reported?.kind ?? "unknown"] ?? RUN_SECONDS[accelerator];
  const { reproducer, qemuArgs, kernelArgs, memory, repeat } = target;
  // Emulating a second processor doubles the cost of a boot.
  const cpus = target.cpus ?? (accelerator === "kvm" || CONCURRENT.test(reproducer ?? "") ? 2 : 1);
  const parallel = target.parallel ?? defaultParallel(cpus, memory);

  const notes =
    reproducer === undefined
      ? []
      : [`Each VM had ${cpus} CPU under ${accelerator.toUpperCase()}, for up to ${runSeconds} s.`];

  async function run(baseline: Run[] | undefined, signal: AbortSignal | undefined): Promise<Run> {
    // Only if every unpatched run crashed before the reproducer ended is it known that the crash does not come late.
    const prompt = baseline?.every(({ whileRunning }) => whileRunning);
    const lingerSeconds = prompt ? LINGER_SECONDS.short : LINGER_SECONDS.long;
    const boot = (): Promise<Run> =>
      runGuest(workspace, target, { accelerator, cpus, runSeconds, lingerSeconds }, signal);
    const first = await boot();
    if (!stalledWhileBooting(first)) return first;
    notes.push(`One VM was booted again, as a busy host may be why ${first.problem}.`);
    return boot();
  }

  async function concerns(paths: string[]): Promise<Concern[]> {
    const found: Concern[] = [];
    const lost = lostOptions((await products.unpatched())?.config ?? "", await products.config());
    if (lost.length > 0) found.push({ kind: "masking", message: `It switches off ${nameOptions(lost)}.` });
    for (const path of paths.filter(
      (name) => name.endsWith(".c") && existsSync(join(workspace.hostPath("src"), name)),
    )) {
      const objects = await objectsOf(workspace.hostPath("out"), path);
      if (objects.length === 0)
        found.push({ kind: "not-built", path, message: "This config does not build the file in." });
    }
    return found;
  }

  async function shortcomings(): Promise<string[]> {
    const built = await products.config();
    const dropped = lostOptions(target.config, built).filter((name) => !facts.options.off.includes(name));
    const modules = optionsSetTo("m", built);
    return [
      dropped.length > 0 && `With this revision and compiler the config loses ${nameOptions(dropped)}.`,
      modules.length > 0 && `The guest has no modules, so it lacks ${nameOptions(modules)}.`,
    ].filter((sentence) => sentence !== false);
  }

  return {
    identity: {
      init: initSource(),
      facts,
      toolchain,
      accelerator,
      reproducer,
      qemuArgs,
      kernelArgs,
      memory,
      cpus,
      repeat,
      runSeconds,
      parallel,
    },
    dependsOnHost: qemuArgs.some((argument) => argument.includes("/")),
    parallel,
    notes,
    async build(step, supervision) {
      if (reproducer !== undefined) await makeInitramfs(workspace, toolchain, reproducer, supervision.signal);
      return kbuild.build(step, supervision);
    },
    concerns,
    shortcomings,
    changedNothing: async () => (await products.image()) === (await products.unpatched())?.image,
    run,
    test(command, signal) {
      const out = workspace.path("out");
      const image = `${out}/${facts.image.path}`;
      return workspace.run(["sh", "-c", command], {
        cwd: "src",
        writable: ["out"],
        env: { ...kbuild.variables, KBUILD_OUTPUT: out, KERNEL_IMAGE: image },
        userText: command,
        devices: accelerator === "kvm" ? ["/dev/kvm"] : [],
        seconds: COMMAND_SECONDS,
        signal,
      });
    },
  };
}

/** A guest's processors spin while they wait for each other, so only guests with one may outnumber the cores. */
function defaultParallel(cpus: number, memory: number): number {
  const cores = availableParallelism();
  const byCores = cpus === 1 ? cores + 1 : Math.floor(cores / cpus);
  const byMemory = Math.floor((totalmem() * 0.75) / (memory * 2 ** 20));
  return Math.max(1, Math.min(byCores, byMemory, 8));
}
