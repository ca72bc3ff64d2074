import { existsSync } from "node:fs";
import { posix, resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import { DISK_SIZE, type TargetOptions } from "../contract/operations/validation.js";
import {
  type Architecture,
  INPUT_VARIABLE,
  type KernelTarget,
  kernelTarget,
  programTarget,
  type Target,
  takesTests,
} from "../contract/validation.js";
import { findDamagedLine, tidyConfig } from "./kernel/config.js";
import { readInput, readLines, readReproducer } from "./read-reproducer.js";

const KERNEL_ONLY = [
  ...["config", "kernel", "module", "reproFlag", "with", "disk", "swap", "linger", "coldBoot", "arch"],
  ...["makeArg", "qemuArg", "kernelArg", "memory", "cpus", "protocol"],
] as (keyof TargetOptions)[];
const PAPER_PROTOCOL = { runs: 4, attempts: 4, parallel: 4, seconds: 600, repeat: true };
const MOST_DISKS = 8;
const FORMS =
  "Give --config FILE --repro PATH for a kernel, --kernel RELEASE --repro PATH for a module, or --build CMD --run CMD " +
  "for a program.";

/** The target that the options describe, with its files read; undefined if they describe none. */
export async function readTarget(options: TargetOptions): Promise<Target | undefined> {
  const { config, kernel, repro, build, run, test } = options;
  const forKernel = KERNEL_ONLY.some((name) => options[name] !== undefined);
  const refuse = (problem: string): CallerError => new CallerError("bad-input", problem, FORMS);

  if (run !== undefined || (build !== undefined && kernel === undefined)) {
    if (forKernel) throw refuse("Options for a kernel and for a program were mixed.");
    if (build === undefined) throw refuse("--run needs --build.");
    const target = programTarget.parse({ kind: "program", build, run, ...planOf(options) });
    if (repro === undefined) return target;
    if (takesTests(target)) return { ...target, input: await readInput(repro) };
    throw refuse(
      `Options for a kernel and for a program were mixed, unless --run reads --repro as $${INPUT_VARIABLE}.`,
    );
  }
  if (config !== undefined && kernel !== undefined) throw refuse("--kernel stands in place of --config.");
  if (options.module !== undefined && kernel === undefined) throw refuse("--module needs --kernel.");
  if (config === undefined && kernel === undefined) {
    if (forKernel || test || repro) throw refuse("Neither --config nor --build was given, nor --kernel.");
    return undefined;
  }

  const configText = config === undefined ? "" : await readConfig(config);
  const { reproducer, files } = repro === undefined ? {} : await readReproducer(repro);
  return { ...kernelTargetOf(options, configText, reproducer), files };
}

function prebuiltOf({ kernel, module = ".", build }: TargetOptions): KernelTarget["prebuilt"] {
  if (kernel === undefined) return undefined;
  const folder = posix.normalize(module).replace(/\/$/, "");
  if (/^(\/|\.\.(\/|$)|$)/.test(folder)) {
    throw new CallerError("bad-input", `--module ${module} is not inside the repository.`, "Give it from the top.");
  }
  return { kernel: nameOrPath(kernel), module: folder, build };
}

/** A path is made absolute, since the target may be built elsewhere. */
const nameOrPath = (given: string): string => (given.includes("/") || existsSync(given) ? resolve(given) : given);

function disksOf({ disk }: TargetOptions): KernelTarget["disks"] {
  if (disk && disk.length > MOST_DISKS)
    throw new CallerError("too-large", `A guest takes at most ${MOST_DISKS} disks.`, "Give fewer --disk options.");
  return disk?.map((given) => {
    const [, number, unit = ""] = DISK_SIZE.exec(given) ?? [];
    return Number(number) > 0 ? Number(number) * 1024 ** (1 + "KMGT".indexOf(unit.toUpperCase())) : resolve(given);
  });
}

function planOf({ runs, confidence, attempts, timeout, parallel, test, failAlloc, waitAt }: TargetOptions): object {
  const given = Object.entries({ runs, confidence, attempts, seconds: timeout, parallel, test, failAlloc, waitAt });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export function kernelTargetOf(
  options: TargetOptions,
  configText: string,
  reproducer: string | undefined,
): KernelTarget {
  const reserved = options.makeArg?.find((argument) => /^(O|KBUILD_OUTPUT|KCONFIG_CONFIG|ARCH)=/.test(argument));
  if (reserved) {
    const remedy = "Leave it out: kernels are built in the cache, from --config and for --arch.";
    throw new CallerError("bad-input", `--make-arg ${reserved} cannot be given.`, remedy);
  }
  const config = tidyConfig(configText);
  return kernelTarget.parse({
    kind: "kernel",
    config,
    reproducer,
    arch: options.arch ?? (options.kernel && process.arch === "arm64" ? "arm64" : architectureOf(config)),
    makeArgs: options.makeArg,
    qemuArgs: options.qemuArg?.flatMap(splitQemuOption),
    kernelArgs: options.kernelArg,
    memory: options.memory,
    cpus: options.cpus,
    prebuilt: prebuiltOf(options),
    compilerFlags: options.reproFlag,
    hostPrograms: options.with?.map((given) => (given.includes("/") ? resolve(given) : given)),
    disks: disksOf(options),
    swap: options.swap,
    linger: options.linger,
    snapshot: options.coldBoot ? false : undefined,
    ...(options.protocol === "paper" ? PAPER_PROTOCOL : {}),
    ...planOf(options),
  });
}

export async function requireTarget(options: TargetOptions): Promise<Target> {
  const target = await readTarget(options);
  if (target) return target;
  throw new CallerError("bad-input", "There is nothing to build and run.", FORMS);
}

/** Splits a text such as "-device edu" into an option and its value. */
function splitQemuOption(text: string): string[] {
  return /^(-\S+)\s+(.+)$/s.exec(text)?.slice(1) ?? [text];
}

function architectureOf(config: string): Architecture {
  if (/^CONFIG_ARM64=y/m.test(config)) return "arm64";
  const other = /^CONFIG_(X86_32|ARM|RISCV|PPC|S390|MIPS|LOONGARCH)=y/m.exec(config);
  if (!other) return "x86_64";
  throw new CallerError("bad-input", `The config is for ${other[1]}.`, "Give one for x86-64 or arm64.");
}

async function readConfig(path: string): Promise<string> {
  const text = tidyConfig(await readLines(path));
  const damaged = findDamagedLine(text);
  if (damaged >= 0) {
    const problem = `Line ${damaged + 1} of ${path} names an option, and Kconfig would pass over it.`;
    throw new CallerError("bad-input", problem, "Write it as in CONFIG_KASAN=y, with nothing before it.");
  }
  if (/^CONFIG_\w+=/m.test(text)) return text;
  throw new CallerError("bad-input", `${path} sets no CONFIG_ option.`, "Give a kernel's .config, as UTF-8 text.");
}
