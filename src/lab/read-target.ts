import { CallerError } from "../contract/errors.js";
import type { TargetOptions } from "../contract/operations/validation.js";
import { type Architecture, kernelTarget, programTarget, type Target } from "../contract/validation.js";
import { readText } from "../data/read-text.js";
import { findDamagedLine, tidyConfig } from "./kernel/config.js";

const FILE_LIMIT = { bytes: 32 * 2 ** 20, remedy: "Give a config or a C source file." };
const KERNEL_ONLY = [
  "config",
  "repro",
  "arch",
  "makeArg",
  "qemuArg",
  "kernelArg",
  "memory",
  "cpus",
  "protocol",
] as const;
const PAPER_PROTOCOL = { runs: 4, attempts: 4, parallel: 4, seconds: 600, repeat: true };
const BOTH_FORMS = "Give --config FILE --repro FILE.c for a kernel, or --build CMD --run CMD for a program.";

/** The target that the options describe, with its files read; undefined if they describe none. */
export async function readTarget(options: TargetOptions): Promise<Target | undefined> {
  const { config, repro, build, run, test } = options;
  const forKernel = KERNEL_ONLY.some((name) => options[name] !== undefined);

  if (build !== undefined || run !== undefined) {
    if (forKernel) throw new CallerError("bad-input", "Options for a kernel and for a program were mixed.", BOTH_FORMS);
    if (build === undefined) throw new CallerError("bad-input", "--run needs --build.", BOTH_FORMS);
    return programTarget.parse({ kind: "program", build, run, ...planOf(options) });
  }
  if (config === undefined) {
    if (forKernel || test) throw new CallerError("bad-input", "Neither --config nor --build was given.", BOTH_FORMS);
    return undefined;
  }

  const configText = await readConfig(config);
  return kernelTargetOf(options, configText, repro === undefined ? undefined : await readReproducer(repro));
}

function planOf({ runs, confidence, attempts, timeout, parallel, test }: TargetOptions): object {
  const given = Object.entries({ runs, confidence, attempts, seconds: timeout, parallel, test });
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}

export function kernelTargetOf(options: TargetOptions, configText: string, reproducer: string | undefined): Target {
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
    arch: options.arch ?? architectureOf(config),
    makeArgs: options.makeArg,
    qemuArgs: options.qemuArg?.flatMap(splitQemuOption),
    kernelArgs: options.kernelArg,
    memory: options.memory,
    cpus: options.cpus,
    ...(options.protocol === "paper" ? PAPER_PROTOCOL : {}),
    ...planOf(options),
  });
}

export async function requireTarget(options: TargetOptions): Promise<Target> {
  const target = await readTarget(options);
  if (target) return target;
  throw new CallerError("bad-input", "There is nothing to build and run.", BOTH_FORMS);
}

/** "-device edu" is an option and its value. */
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

async function readReproducer(path: string): Promise<string> {
  const text = await readLines(path);
  const syzCalls = /^(r\d+ = )?[a-z]\w*(\$\w+)?\(.*\)( \(\w+.*\))?$/m;
  if (!/\bmain\s*\(|^\s*#\s*include\b/m.test(text) && syzCalls.test(text)) {
    throw new CallerError(
      "bad-input",
      `${path} is a syz-language program, which only syzkaller's executor can run.`,
      "Give the C reproducer from the same bug, or make one with `syz-prog2c -prog FILE`.",
    );
  }
  return text;
}

async function readLines(path: string): Promise<string> {
  const { text } = await readText(path, FILE_LIMIT);
  return `${text.replaceAll("\r\n", "\n").trimEnd()}\n`;
}
