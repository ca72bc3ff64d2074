import { z } from "zod";
import { type Crash, crash } from "../contract/crash.js";
import type { Supervision } from "../contract/progress.js";
import { type Attendance, type Concern, runResult } from "../contract/validation.js";
import type { ProcessResult } from "../data/process.js";
import type { Stop } from "../debug/remote.js";

export const run = z.object({
  /** Only `clean` is a pass, and it needs proof. */
  outcome: runResult.shape.outcome,
  /** For `not-started` and `lost`: what happened, as a clause. */
  problem: z.string().optional(),
  /** The reproducer called this command, and there is none. */
  missingCommand: z.string().optional(),
  crashes: z.array(crash),
  /** Fatal signals that a program caught, and then went on as if nothing had happened. */
  caught: z.array(crash).optional(),
  /** The reproducer's exit status; null if it had not ended. */
  status: z.number().nullable(),
  /** For a kernel that `crashed`: the reproducer had neither ended nor been killed. */
  whileRunning: z.boolean().optional(),
  /** It had to be killed, for a reason that is not the kernel's. */
  waitedForItself: z.boolean().optional(),
  log: z.string(),
  /** A program's own binaries that ran. */
  binaries: z.array(z.string()).optional(),
  /** The data files of a program's tree that it used, by path. */
  inputs: z.record(z.string(), z.object({ hash: z.string(), read: z.boolean() })).optional(),
});

/** One run of the reproducer. What the schema lacks is not remembered. */
export interface ReproducerRun extends z.infer<typeof run> {
  console: string;
  /** The text whose lines the crashes' numbers count. */
  report?: string | undefined;
  /** Where in `console` the boot ends. */
  startsAt?: number | undefined;
  output: string;
  /** Absent if the run was not watched. */
  hits?: Hit[] | undefined;
  /** The target's conditions that the run never came to. */
  unmet?: string[] | undefined;
}
export type PastRun = z.infer<typeof run>;

export interface Binary {
  /** As commands see it. */
  path: string;
  /** A kernel module's name. Its addresses count from the start of their section. */
  module?: string | undefined;
}

/** An instruction. */
export interface Place {
  binary: Binary;
  section: string;
  address: bigint;
}

/** Breakpoints that have one key count their hits together, up to `most`. */
type Action =
  /** A `return` is watched more than once, for the value that it returns. */
  | { kind: "once" | "return" }
  /** It is handed to `onStop`. */
  | { kind: "probe"; most: number }
  /** So is the start of a report. Without an address, the harness knows where that is. */
  | { kind: "crash"; most: number; reporter?: string }
  | { kind: "wait"; most: number; milliseconds: number }
  /** On its last hit the call is skipped, and gives NULL. `length` is 0 for a tail call, and `flags` is an argument. */
  | { kind: "fail"; most: number; length: number; flags: number | undefined };

export type Breakpoint = Place & Action & { key: string };

export const CRASH_KEY = "the crash";
/** A kernel may print other stacks before its report. */
export const MOST_CRASH_STOPS = 12;

export interface Hit {
  key: string;
  /** The register that holds a function's result, as an int. */
  result: number;
  /** The exit status of a program's process that ran the instruction, if it was not 0. */
  status?: number | undefined;
  /** That process did not end by itself, as under `timeout`. */
  killed?: boolean;
}

export interface BuildStep {
  /** The files of the patch; empty for the unpatched build. */
  patched: string[];
  /** Every file that changed since the last build that succeeded; null if there was none. */
  stale: string[] | null;
  /** Those of them that were added or deleted. */
  moved: string[];
  /** The last build here was killed, and may have left half-written files. */
  interrupted: boolean;
}

export interface Compiled extends ProcessResult {
  objects: string[];
}

export interface RunOptions {
  /** A run of the patched build is given the baseline's runs, to pace itself by. */
  baseline?: PastRun[] | undefined;
  breakpoints?: Breakpoint[] | undefined;
  /** The run goes on once this has settled. */
  onStop?: ((stop: Stop) => Promise<void>) | undefined;
  /** A guest boots for this run, instead of starting from the snapshot. */
  ownBoot?: boolean | undefined;
  /** For `faultline run`, which keeps all output. */
  attendance?: Attendance | undefined;
}

/** What differs between a kernel and a program: how one build tree is built and run. */
export interface Harness {
  /** Whatever decides how a run goes, besides the source. Baselines are remembered by it. */
  identity: unknown;
  /** Whether a run also depends on things that `identity` cannot hold, such as input files. */
  dependsOnHost: boolean;
  parallel: number;
  notes: string[];
  build(step: BuildStep, supervision: Supervision): Promise<ProcessResult>;
  /** Compiles only what the patched files go into, and says which; undefined if that takes a whole build. */
  compile?(patched: string[], supervision: Supervision): Promise<Compiled | undefined>;
  /** Where runs leave a build as it is: what it depends on besides the source, and how to take it up again. */
  reuse?: { identity: unknown; adopt(): Promise<void> };
  /** What the last build, of a patch to these files, gives reason to doubt. */
  concerns(paths: string[]): Promise<Concern[]>;
  /** Why clean runs of the last build would prove nothing, as a clause; undefined if they would. */
  voidsRuns(): Promise<string | undefined>;
  /** What the last build lacks of what the target asks for, as sentences. It may be why nothing crashes. */
  shortcomings(): Promise<string[]>;
  /** The last build's binaries that may hold the functions of these crashes, given some runs of any build. */
  binaries(crashes: Crash[], runs: PastRun[]): Promise<Binary[]>;
  /** The last build's binaries that may hold any of these names of functions or files. */
  binariesWith(words: string[]): Promise<Binary[]>;
  /** The last build's files that a report calls by this name: a module's, or `vmlinux`. */
  binariesNamed(name: string): string[];
  /** The breakpoints at which a run stops when a crash is about to be reported. */
  crashStops(): Promise<Breakpoint[]>;
  /** Host paths outside the tree that hold binaries of its runs. */
  readable: string[];
  /** What the names of the binutils for those binaries start with. */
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
