import { z } from "zod";
import { type Crash, crash } from "../contract/crash.js";
import type { Supervision } from "../contract/progress.js";
import { type Attendance, type Concern, runResult } from "../contract/validation.js";
import type { ProcessResult } from "../data/process.js";
import type { Stop } from "../debug/remote.js";

export const run = z.object({
  /** Only `clean` is a pass. It takes positive evidence that the run completed, not just the absence of a report. */
  outcome: runResult.shape.outcome,
  /** For `not-started` and `lost`: what happened, as a clause. */
  problem: z.string().optional(),
  /** A command that the reproducer called and that the guest lacks. */
  missingCommand: z.string().optional(),
  crashes: z.array(crash),
  /** Fatal signals that a program caught, and then went on as if nothing had happened. */
  caught: z.array(crash).optional(),
  /** The reproducer's exit status; null if it had not ended. */
  status: z.number().nullable(),
  /** For a kernel that `crashed`: the reproducer had neither ended nor been killed. */
  whileRunning: z.boolean().optional(),
  /** The reproducer had to be killed because it was waiting on its own FUSE server, which is not the kernel's fault. */
  waitedForItself: z.boolean().optional(),
  log: z.string(),
  /** A program's own binaries that ran. */
  binaries: z.array(z.string()).optional(),
  /** The data files in a program's tree that the run opened, by path. */
  inputs: z.record(z.string(), z.object({ hash: z.string(), read: z.boolean() })).optional(),
});

/** One run of the reproducer. The fields added here are not saved with a baseline. */
export interface ReproducerRun extends z.infer<typeof run> {
  console: string;
  /** The text to which the crashes' `firstLine` and `lastLine` refer. */
  report?: string | undefined;
  /** Where in `console` the boot ends. */
  startsAt?: number | undefined;
  output: string;
  /** The breakpoints that were hit; absent if the run had none, or they could not be set. */
  hits?: Hit[] | undefined;
  /** The target's --fail-alloc and --wait-at conditions that the run never triggered. */
  unmet?: string[] | undefined;
}
export type PastRun = z.infer<typeof run>;

export interface Binary {
  /** The path as commands in the workspace see it, which in the sandbox is not the host path. */
  path: string;
  /** A kernel module's name. Its addresses count from the start of their section. */
  module?: string | undefined;
}

/** The location of an instruction. */
export interface Place {
  binary: Binary;
  section: string;
  address: bigint;
}

/** What a breakpoint does. Breakpoints with the same key share one hit count, limited to `most`. */
type Action =
  /** `once` records only its first hit. `return` records repeated hits, for the values returned. */
  | { kind: "once" | "return" }
  /** Each hit is passed to `onStop`. */
  | { kind: "probe"; most: number }
  /** The start of a crash report, also passed to `onStop`. If the address is 0, the harness finds it. */
  | { kind: "crash"; most: number; reporter?: string }
  | { kind: "wait"; most: number; milliseconds: number }
  /**
   * Hit number `most` skips the call and returns NULL. `length` is the size of the call instruction, or 0 for a tail
   * call. `flags` is the index of the GFP flags argument.
   */
  | { kind: "fail"; most: number; length: number; flags: number | undefined };

export type Breakpoint = Place & Action & { key: string };

export const CRASH_KEY = "the crash";
/** A `crash` breakpoint may fire this often, since a kernel may print other stacks before its report. */
export const MOST_CRASH_STOPS = 12;

export interface Hit {
  key: string;
  /** The value of the return register, as an int. */
  result: number;
  /** The exit status of a program's process that ran the instruction, if it was not 0. */
  status?: number | undefined;
  /** True if that process was killed by a signal, as under `timeout`. */
  killed?: boolean;
}

export interface BuildStep {
  /** The files of the patch; empty for the unpatched build. */
  patched: string[];
  /** Every file that changed since the last build that succeeded; null if there was none. */
  stale: string[] | null;
  /** The files in `stale` that were added or deleted. */
  moved: string[];
  /** The last build here was killed, and may have left half-written files. */
  interrupted: boolean;
}

export interface Compiled extends ProcessResult {
  objects: string[];
}

export interface RunOptions {
  /** For a run of the patched build: the baseline's runs, which decide how long to wait for a late crash. */
  baseline?: PastRun[] | undefined;
  breakpoints?: Breakpoint[] | undefined;
  /** Called at `probe` and `crash` breakpoints. The run resumes once the promise settles. */
  onStop?: ((stop: Stop) => Promise<void>) | undefined;
  /** A guest boots for this run, instead of starting from the snapshot. */
  ownBoot?: boolean | undefined;
  /** For `faultline run`, which keeps all output. */
  attendance?: Attendance | undefined;
}

/** What differs between a kernel and a program: how one build tree is built and run. */
export interface Harness {
  /** Everything besides the source that decides how a run goes. It is part of the baseline's cache key. */
  identity: unknown;
  /** Whether a run also depends on things that `identity` cannot capture, such as input files. */
  dependsOnHost: boolean;
  parallel: number;
  notes: string[];
  build(step: BuildStep, supervision: Supervision): Promise<ProcessResult>;
  /** Compiles only what the patched files go into, and says which; undefined if that takes a whole build. */
  compile?(patched: string[], supervision: Supervision): Promise<Compiled | undefined>;
  /**
   * Present if runs do not modify the build, so that it can be reused. `identity` is what the build depends on besides
   * the source, and `adopt` picks up its existing products.
   */
  reuse?: { identity: unknown; adopt(): Promise<void> };
  /** Concerns that arise from the last build, whose patch changed these files. */
  concerns(paths: string[]): Promise<Concern[]>;
  /** Why clean runs of the last build would prove nothing, as a clause; undefined if they would. */
  voidsRuns(): Promise<string | undefined>;
  /** Sentences on what the last build lacks that the target asks for, which may explain why nothing crashes. */
  shortcomings(): Promise<string[]>;
  /** The last build's binaries that may contain the functions of these crashes. `runs` may be of any build. */
  binaries(crashes: Crash[], runs: PastRun[]): Promise<Binary[]>;
  /** The last build's binaries that may contain any of these function or file names. */
  binariesWith(words: string[]): Promise<Binary[]>;
  /** The last build's files that a report calls by this name: a module's, or `vmlinux`. */
  binariesNamed(name: string): string[];
  /** The breakpoints at which a run stops when a crash is about to be reported. */
  crashStops(): Promise<Breakpoint[]>;
  /** Host paths outside the build tree that contain binaries used by the runs. */
  readable: string[];
  /** The binutils prefix for the target's architecture, such as `aarch64-linux-gnu-`. */
  crossPrefix: string;
  /** Does now what the first run would have to wait for, and says whether runs start from a snapshot. */
  prepare(signal: AbortSignal | undefined): Promise<boolean>;
  run(options: RunOptions, signal: AbortSignal | undefined): Promise<ReproducerRun>;
  test(command: string, signal: AbortSignal | undefined): Promise<ProcessResult>;
}

/** Long enough for any real build or test suite; it only ends one that would never end. */
export const COMMAND_SECONDS = 6 * 3600;

export function lastLines(text: string, count = 40): string {
  return text
    .slice(-200 * count)
    .replaceAll("\r", "")
    .trimEnd()
    .split("\n")
    .slice(-count)
    .join("\n");
}
