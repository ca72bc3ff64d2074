import { z } from "zod";
import { crash } from "../contract/crash.js";
import type { Supervision } from "../contract/progress.js";
import type { Concern } from "../contract/validation.js";
import type { ProcessResult } from "./process.js";

export const run = z.object({
  /** Only `clean` is a pass, and it needs proof. `lost` is a hang, silence, or a death that left no report. */
  outcome: z.enum(["clean", "crashed", "not-started", "lost"]),
  /** For `not-started` and `lost`: what happened, as a clause. */
  problem: z.string().optional(),
  crashes: z.array(crash),
  /** The reproducer's exit status; null if it had not ended. */
  status: z.number().nullable(),
  /** For a kernel that `crashed`: the reproducer had neither ended nor been killed. */
  whileRunning: z.boolean().optional(),
  log: z.string(),
});
/** One run of the reproducer. */
export type Run = z.infer<typeof run>;

export interface BuildStep {
  /** The files of the patch; empty for the unpatched build. */
  patched: string[];
  /** Every file that changed since the last build that succeeded; null if there was none. */
  stale: string[] | null;
  /** The last build here was killed, and may have left half-written files. */
  interrupted: boolean;
}

/** What differs between a kernel and a program: how one build tree is built and run. */
export interface Rig {
  /** Whatever decides how a run goes, besides the source. Baselines are remembered by it. */
  identity: unknown;
  /** Whether a run also depends on things that `identity` cannot hold, such as input files. */
  dependsOnHost: boolean;
  parallel: number;
  notes: string[];
  build(step: BuildStep, supervision: Supervision): Promise<ProcessResult>;
  /** What the last build, of a patch to these files, gives reason to doubt. */
  concerns(paths: string[]): Promise<Concern[]>;
  /** Whether the last build is known to be the unpatched one, byte for byte. */
  changedNothing(): Promise<boolean>;
  /** What the last build lacks of what the target asks for, as sentences. It may be why nothing crashes. */
  shortcomings(): Promise<string[]>;
  /** A run of the patched build is given the baseline's runs, to pace itself by. */
  run(baseline: Run[] | undefined, signal: AbortSignal | undefined): Promise<Run>;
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
