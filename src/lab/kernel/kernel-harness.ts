import { existsSync, statSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Crash } from "../../contract/crash.js";
import type { Concern, KernelTarget } from "../../contract/validation.js";
import { counted } from "../../contract/wording.js";
import { nameOf } from "../../debug/find-binaries.js";
import { readRecord, writeRecord } from "../cache/records.js";
import type { Accelerator } from "../guest/accelerator.js";
import { REPORTERS } from "../guest/breakpoints.js";
import { type Guest, openGuest } from "../guest/guest.js";
import { moduleName } from "../guest/modules.js";
import {
  type Binary,
  type Breakpoint,
  COMMAND_SECONDS,
  CRASH_KEY,
  type Harness,
  MOST_CRASH_STOPS,
  type ReproducerRun,
  type RunOptions,
} from "../harness.js";
import { nativeSources } from "../native-sources.js";
import { openBinutils } from "../reach/binutils.js";
import type { Confinement, Workspace } from "../workspace.js";
import { ARCHITECTURE_FACTS } from "./architectures.js";
import { detectsCrashes, lostOptions, nameOptions } from "./config.js";
import { hashFiles, type KernelBuild, type KernelProducts } from "./products.js";
import type { Toolchain } from "./toolchain.js";
import { reportSeconds } from "./watchdogs.js";

const RUN_SECONDS = { kvm: 20, tcg: 60 };
/** A person in a shell or a debugger takes their time. */
const ATTENDED_SECONDS = 86_400;
const CONCURRENT =
  /\b(pthread_create|v?fork|clone3?|(__NR|SYS)_(clone3?|fork)|sched_setaffinity|taskset)\b|[^&>]&[ \t]*$/m;
/** How long the guest waits after the reproducer. Patched runs wait long only if a baseline crash came that late. */
const LINGER_SECONDS = { long: 5, short: 1 };

/** A limit on the modules searched for a name: a common one is in every module, and gdb reads them one by one. */
const MOST_MODULES = 20;

const unpatchedRecord = z.object({ config: z.string(), hash: z.string() });

export interface KernelSetup {
  target: KernelTarget;
  reported: Crash | undefined;
  toolchain: Toolchain;
  accelerator: Accelerator;
  confinement: Confinement;
}

export function kernelHarness(workspace: Workspace, kernel: KernelBuild, setup: KernelSetup): Harness {
  const { target, reported, toolchain, accelerator, confinement } = setup;
  const facts = ARCHITECTURE_FACTS[target.arch];
  // These settings do not affect a single run, so they are left out of the harness's identity.
  const { runs: _runs, confidence: _confidence, attempts: _attempts, test: _test, ...runSettings } = target;
  // Emulating a second processor doubles the cost of a boot, so under TCG only a concurrent reproducer gets one.
  const isConcurrent =
    target.files !== undefined || Boolean(target.waitAt?.length) || CONCURRENT.test(target.reproducer ?? "");
  const cpus = target.cpus ?? (accelerator === "kvm" || isConcurrent ? 2 : 1);
  const parallel = target.parallel ?? defaultParallel(cpus, target.memory);
  const notes = [...toolchain.notes];
  const note = (text: string): unknown => notes.includes(text) || notes.push(text);
  // The unpatched build's config and hash, kept beside the output folder, where no build or test can write.
  const unpatchedPath = join(dirname(workspace.hostPath("out")), "unpatched.json");
  const unpatched = (): Promise<z.infer<typeof unpatchedRecord> | undefined> =>
    readRecord(unpatchedPath, unpatchedRecord);
  const guest: Guest = openGuest(workspace, {
    target,
    toolchain,
    accelerator,
    confinement,
    cpus,
    readable: kernel.readable,
    note,
  });

  let built: KernelProducts | undefined;
  function products(): KernelProducts {
    if (!built) throw new Error("Nothing is built yet.");
    return built;
  }
  const hashProducts = ({ image, modules, programs }: KernelProducts): Promise<string> =>
    hashFiles([image, ...modules, ...programs]);

  async function run(
    { baseline, attendance, ...options }: RunOptions,
    signal: AbortSignal | undefined,
  ): Promise<ReproducerRun> {
    const slow = reportSeconds(products().config, target.kernelArgs, reported);
    const isAttended = attendance?.shell ?? attendance?.onDebuggable;
    const seconds =
      target.seconds ?? (isAttended ? ATTENDED_SECONDS : Math.max(slow.reported, RUN_SECONDS[accelerator]));
    note(`Each VM had ${counted(cpus, "CPU")} under ${accelerator.toUpperCase()}, for up to ${seconds} s.`);
    // If every baseline crash came while the reproducer was still running, a short wait after it is enough.
    const isPrompt = baseline?.every(({ whileRunning, outcome }) => whileRunning || outcome === "clean");
    const linger = target.linger ?? LINGER_SECONDS[attendance || isPrompt ? "short" : "long"];
    const patience = target.seconds ?? slow.any;
    const ran = await guest.run(products(), { ...options, attendance, seconds, linger, patience, reported }, signal);
    if (ran.outcome === "not-started" && accelerator === "kvm") note("If the guest does not boot, try --accel tcg.");
    return ran;
  }

  const switchedOff = async (): Promise<string[]> => lostOptions((await unpatched())?.config ?? "", products().config);

  async function concerns(paths: string[]): Promise<Concern[]> {
    const found: Concern[] = [];
    const lost = await switchedOff();
    if (lost.length > 0) found.push({ kind: "masking", message: `It switches off ${nameOptions(lost)}.` });
    const sources = paths.filter((path) => path.endsWith(".c") && existsSync(join(workspace.hostPath("src"), path)));
    for (const path of sources) {
      if (!(await kernel.isBuilt(path)))
        found.push({ kind: "not-built", path, message: "This config does not build the file." });
    }
    return found;
  }

  async function voidsRuns(): Promise<string | undefined> {
    const detectors = (await switchedOff()).filter(detectsCrashes);
    if (detectors.length > 0) return `the kernel is built without ${nameOptions(detectors)}`;
    const isSame = (await hashProducts(products())) === (await unpatched())?.hash;
    return isSame ? "the patch changes nothing in this build, so the reproducer is too unreliable to tell" : undefined;
  }

  async function shortcomings(): Promise<string[]> {
    const { config, modules } = products();
    const dropped = lostOptions(target.config, config).filter((name) => !facts.options.off.includes(name));
    const unloaded =
      modules.length > 0 && !/modprobe|insmod|init_module/.test(target.reproducer ?? "") && !target.files;
    return [
      dropped.length > 0 && `With this revision and compiler the config loses ${nameOptions(dropped)}.`,
      unloaded && "The reproducer loads no module, and only the kernel's own requests load one for it.",
    ].filter((sentence) => sentence !== false);
  }

  const asBinary = (path: string): Binary => ({ path: workspace.inside(path), module: moduleName(path) });
  /**
   * The vmlinux, if this tree built it. A prebuilt kernel is not watched: a patch to a module cannot change it, and its
   * functions also run for other callers.
   */
  function ownKernel(): Binary[] {
    const { vmlinux } = products();
    return vmlinux && !target.prebuilt ? [{ path: workspace.inside(vmlinux) }] : [];
  }

  async function binaries(crashes: Crash[]): Promise<Binary[]> {
    const frames = crashes.flatMap(({ stacks }) => stacks.flatMap((stack) => stack.frames));
    const modules = products().modules.map(asBinary);
    return [...ownKernel(), ...modules.filter(({ module }) => frames.some((frame) => frame.module === module))];
  }

  const binutils = openBinutils(workspace, toolchain.crossPrefix, undefined);
  async function binariesWith(words: string[]): Promise<Binary[]> {
    if (words.length === 0) return [];
    const modules = products().modules.map(asBinary);
    const holding = await binutils.filesWith(
      modules.map(({ path }) => path),
      words,
    );
    return [...ownKernel(), ...modules.filter(({ path }) => holding.includes(path)).slice(0, MOST_MODULES)];
  }

  async function crashStops(): Promise<Breakpoint[]> {
    const [binary = { path: "" }] = ownKernel();
    const symbols = binary.path ? await binutils.symbols(binary, REPORTERS) : [];
    return REPORTERS.map((reporter) => {
      const address = symbols.find(({ name }) => name === reporter)?.address ?? 0n;
      return { key: CRASH_KEY, kind: "crash", most: MOST_CRASH_STOPS, reporter, binary, section: "", address };
    });
  }

  return {
    identity: {
      guest: nativeSources("guest"),
      facts,
      toolchain,
      accelerator,
      runSettings,
      cpus,
      parallel,
      kernel: kernel.identity,
      disks: target.disks?.map(versionOf),
    },
    dependsOnHost: target.hostPrograms !== undefined || target.qemuArgs.some((argument) => argument.includes("/")),
    parallel,
    notes,
    crossPrefix: toolchain.crossPrefix,
    async build(step, supervision) {
      // Compile the reproducer first, so that a broken one fails before the long kernel build.
      if (target.reproducer !== undefined) await guest.gather(supervision.signal);
      const result = await kernel.build(step, supervision);
      if (result.status !== 0) return result;
      built = await kernel.products();
      if (step.patched.length === 0)
        await writeRecord(unpatchedPath, { config: built.config, hash: await hashProducts(built) });
      return result;
    },
    compile: kernel.compile,
    reuse: {
      identity: [toolchain.identity, kernel.identity],
      async adopt() {
        built = await kernel.products();
      },
    },
    concerns,
    voidsRuns,
    shortcomings,
    binaries,
    binariesWith,
    binariesNamed(name) {
      const { vmlinux, modules } = products();
      return [...(vmlinux ? [vmlinux] : []), ...modules].filter((path) => nameOf(path) === name).map(workspace.inside);
    },
    crashStops,
    readable: kernel.readable,
    prepare: (signal) => guest.prepare(products(), signal),
    run,
    test: (command, signal) =>
      workspace.run(["sh", "-c", command], {
        cwd: "src",
        writable: [target.prebuilt ? "src" : "out"],
        env: kernel.testEnvironment,
        userText: command,
        readable: kernel.readable,
        devices: accelerator === "kvm" ? ["/dev/kvm"] : [],
        seconds: COMMAND_SECONDS,
        signal,
      }),
  };
}

function versionOf(given: string | number): unknown {
  return typeof given === "string" ? statSync(given, { throwIfNoEntry: false })?.mtimeMs : given;
}

/** How many guests to run at once. vCPUs spin waiting for each other, so only 1-CPU guests may outnumber cores. */
function defaultParallel(cpus: number, memory: number): number {
  const cores = availableParallelism();
  const byCores = cpus === 1 ? cores + 1 : Math.floor(cores / cpus);
  const byMemory = Math.floor((totalmem() * 0.75) / (memory * 2 ** 20));
  return Math.max(1, Math.min(byCores, byMemory, 8));
}
