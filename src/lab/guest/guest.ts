import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { KernelTarget } from "../../contract/validation.js";
import type { ReproducerRun } from "../harness.js";
import { hashFiles, type KernelProducts } from "../kernel/products.js";
import type { Toolchain } from "../kernel/toolchain.js";
import type { Confinement, Workspace } from "../workspace.js";
import type { Accelerator } from "./accelerator.js";
import { stalledWhileBooting } from "./console.js";
import { complete, type Entry, file, link, writeArchive } from "./cpio.js";
import { attachDisks, requireImages } from "./disks.js";
import { installModules, MAKE_DEVICES, moduleName } from "./modules.js";
import { builtPrograms, gatherRoot, profile, type Root, uncover } from "./root.js";
import { type GuestRun, NOT_RESTORED, runGuest } from "./run-guest.js";
import { newToken, type SnapshotResult, takeSnapshot } from "./snapshots.js";
import type { Hardware } from "./virtual-machine.js";

export interface GuestSetup {
  target: KernelTarget;
  toolchain: Toolchain;
  accelerator: Accelerator;
  confinement: Confinement;
  cpus: number;
  readable: string[];
  note(text: string): void;
}

/** The virtual machines of one target. Each step is done once for a build, however many runs ask for it. */
export interface Guest {
  /** Compiles the reproducer and finds the host's programs. */
  gather(signal: AbortSignal | undefined): Promise<unknown>;
  /** Takes the snapshot, and returns whether runs can start from one. */
  prepare(products: KernelProducts, signal: AbortSignal | undefined): Promise<boolean>;
  run(products: KernelProducts, order: GuestRun, signal: AbortSignal | undefined): Promise<ReproducerRun>;
}

interface Assembly {
  hardware: Hardware;
  entries: Entry[];
  identity: unknown;
}

function oncePerBuild<Result>(
  make: (products: KernelProducts, signal: AbortSignal | undefined) => Promise<Result>,
): (products: KernelProducts, signal?: AbortSignal) => Promise<Result> {
  const made = new WeakMap<KernelProducts, Promise<Result>>();
  return (products, signal) => {
    const result = made.get(products) ?? make(products, signal);
    made.set(products, result);
    return result;
  };
}

export function openGuest(workspace: Workspace, setup: GuestSetup): Guest {
  const { target, toolchain, accelerator, confinement, cpus, readable, note } = setup;
  const access = { workspace, confinement };
  // A device that the user adds may have state that cannot be saved, so any QEMU option but -cpu rules out snapshots.
  const canSnapshot =
    target.snapshot !== false && target.qemuArgs.every((word) => word === "-cpu" || !word.startsWith("-"));
  let root: Promise<Root> | undefined;

  function gather(signal: AbortSignal | undefined): Promise<Root> {
    requireImages(access, target);
    root ??= gatherRoot(access, target, toolchain, signal);
    return root;
  }

  const assemble = oncePerBuild(async (products, signal): Promise<Assembly> => {
    const { system, reproducer, commands, hasShell } = await gather(signal);
    const [disks, modules, built, image] = await Promise.all([
      attachDisks(access, target, products.config, hasShell),
      installModules(products, { workspace, crossPrefix: toolchain.crossPrefix, readable, signal }),
      builtPrograms(access, products.programs),
      hashFiles([products.image]),
    ]);
    const script = (name: string, lines: string[]): Entry[] =>
      lines.length > 0 ? [file(`faultline/${name}`, `${lines.join("\n")}\n`)] : [];
    // Link the modules into the working folder, since module authors expect `insmod name.ko` to work there.
    const mayInsert = target.files !== undefined || /\binsmod\b|init_module/.test(target.reproducer ?? "");
    const atHand = (target.prebuilt && mayInsert ? products.modules : []).map((path) =>
      link(`root/${basename(path)}`, `/lib/modules/${products.release}/${basename(path)}`),
    );
    const files = uncover([...system, ...modules, ...atHand, ...built.entries, ...reproducer]);
    const hasDevices = hasShell && modules.some(({ path }) => path.endsWith("modules.devname"));
    const entries = [
      ...files.entries,
      ...script("boot", [...disks.boot, ...(hasDevices ? [MAKE_DEVICES] : [])]),
      ...script("setup", [...disks.setup, ...files.setup]),
      profile([...commands, ...built.commands]),
    ];
    const hasModules = products.modules.length > 0;
    const hardware = {
      target,
      accelerator,
      cpus,
      image: products.image,
      diskArgs: disks.qemuArgs,
      hasModules,
      readable: [...readable, ...disks.images],
    };
    const { memory, kernelArgs, qemuArgs } = target;
    const identity = [
      [image, toolchain.identity, accelerator, cpus, memory, kernelArgs, qemuArgs, hasModules],
      [disks.qemuArgs, disks.images.map((path) => statSync(path).mtimeMs)],
      [system.map(({ path, version }) => path + version), built.commands],
    ];
    return { hardware, entries: complete(entries), identity };
  });

  const snapshot = oncePerBuild(async (products, signal): Promise<SnapshotResult | undefined> => {
    const { hardware, identity, entries } = await assemble(products, signal);
    if (!canSnapshot) return undefined;
    const take = (): Promise<SnapshotResult> => takeSnapshot(workspace, hardware, identity, entries, signal);
    const first = await take();
    const result = "failedBoot" in first && deservesSecondBoot(first.failedBoot) ? await take() : first;
    if ("unsupported" in result)
      note(`Each run had its own boot, as no snapshot could be made: ${result.unsupported}.`);
    return result;
  });

  const initramfs = oncePerBuild(async (products): Promise<string> => {
    const path = join(workspace.hostPath("guest"), "initramfs.cpio");
    await rm(path, { force: true });
    await writeArchive(path, (await assemble(products)).entries);
    return path;
  });

  function deservesSecondBoot(first: ReproducerRun): boolean {
    if (stalledWhileBooting(first)) note(`One VM was booted again, as a busy host may be why ${first.problem}.`);
    return stalledWhileBooting(first);
  }

  async function run(
    products: KernelProducts,
    order: GuestRun,
    signal: AbortSignal | undefined,
  ): Promise<ReproducerRun> {
    const { hardware } = await assemble(products);
    const modules = new Map(products.modules.map((path) => [moduleName(path), workspace.inside(path)]));
    const whole = { ...order, symbols: products.vmlinux, modules, note };
    const saved = order.ownBoot ? undefined : await snapshot(products, signal);
    if (saved && "failedBoot" in saved) return saved.failedBoot;
    if (saved && "restoration" in saved) {
      const restored = await runGuest(workspace, hardware, saved.restoration, whole, signal);
      if (restored.problem !== NOT_RESTORED) return restored;
      note("A snapshot could not be restored, so the guest was booted again.");
      await saved.restoration.discard();
    }

    const boot = async (): Promise<ReproducerRun> =>
      runGuest(
        workspace,
        hardware,
        { start: { token: newToken(), initramfs: await initramfs(products) } },
        whole,
        signal,
      );
    const first = await boot();
    return deservesSecondBoot(first) ? boot() : first;
  }

  return {
    gather,
    prepare: async (products, signal) => "restoration" in ((await snapshot(products, signal)) ?? {}),
    run,
  };
}
