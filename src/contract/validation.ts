import { z } from "zod";
import { crash, decodedCrash } from "./crash.js";
import { approach, conditionFields, probeResult, probesField } from "./experiments.js";
import type { Supervision } from "./progress.js";

export const ARCHITECTURES = ["x86_64", "arm64"] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

export const MAX_PATCH_BYTES = 16 * 1024 * 1024;

/** How often and for how long the reproducer runs. */
const runPlan = {
  runs: z.number().int().min(1).optional(),
  confidence: z.number().gt(0).lt(1).default(0.95),
  attempts: z.number().int().min(1).default(10),
  seconds: z.number().positive().optional(),
  parallel: z.number().int().min(1).optional(),
  test: z.string().optional(),
  ...conditionFields,
};

const guestFile = z.object({
  path: z.string().regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$))[^\0]+$/),
  mode: z.number().int().describe("As in stat, with the file's type"),
  data: z.base64().describe("The file's bytes, or a link's target"),
});
export type GuestFile = z.infer<typeof guestFile>;

/** A kernel to build and run. It carries its files' contents, not their paths, so that it can be sent to a worker. */
export const kernelTarget = z.object({
  kind: z.literal("kernel"),
  config: z.string().describe("Empty if `prebuilt` is given"),
  reproducer: z.string().optional().describe("C source, or a script with #!; without it a patch is only built"),
  arch: z.enum(ARCHITECTURES).default("x86_64"),
  makeArgs: z.array(z.string()).default([]),
  qemuArgs: z.array(z.string()).default([]),
  kernelArgs: z.array(z.string()).default([]),
  memory: z.number().int().min(64).default(2048),
  cpus: z.number().int().min(1).optional(),
  repeat: z.boolean().default(false).describe("Start the reproducer again whenever it ends, until the time is up"),
  ...runPlan,
  prebuilt: z
    .object({ kernel: z.string(), module: z.string(), build: z.string().optional() })
    .optional()
    .describe("A kernel that is already built. The repository is then an out-of-tree module"),
  files: z.array(guestFile).optional().describe("Put in the reproducer's working folder"),
  compilerFlags: z.array(z.string()).optional().describe("For a reproducer in C"),
  hostPrograms: z.array(z.string()).optional(),
  disks: z
    .array(z.union([z.number().positive(), z.string()]))
    .optional()
    .describe("Bytes, or an image's path"),
  swap: z.number().int().positive().optional().describe("Megabytes"),
  snapshot: z.boolean().optional(),
  linger: z.number().min(0).optional(),
});
export type KernelTarget = z.infer<typeof kernelTarget>;

export const programTarget = z.object({
  kind: z.literal("program"),
  build: z.string(),
  run: z.string().optional().describe("Without it a patch is only built"),
  input: z.base64().optional().describe("The file that `run` reads as $FAULTLINE_REPRO"),
  ...runPlan,
});
export type ProgramTarget = z.infer<typeof programTarget>;

export const target = z.discriminatedUnion("kind", [kernelTarget, programTarget]);
export type Target = z.infer<typeof target>;

export const INPUT_VARIABLE = "FAULTLINE_REPRO";

/** Whether a test can replace the reproducer: always in a guest, and for a program if its command takes an input. */
export function takesTests(subject: Target): boolean {
  return subject.kind === "kernel" || (subject.run?.includes(INPUT_VARIABLE) ?? false);
}

export function hasReproducer(subject: Target): boolean {
  if (subject.kind === "kernel") return subject.reproducer !== undefined;
  return (takesTests(subject) ? subject.input : subject.run) !== undefined;
}

export const verdict = z.enum([
  "not-reproduced",
  "does-not-apply",
  "build-failed",
  "boot-failed",
  "still-crashes",
  "different-crash",
  "tests-failed",
  "crash-gone",
  "unvalidated",
  "no-patch",
]);
export type Verdict = z.infer<typeof verdict>;

/** Whether nothing that was tried speaks against the patch. */
export const passes = (judged: { verdict: Verdict }): boolean =>
  judged.verdict === "crash-gone" || judged.verdict === "unvalidated";

export const concern = z.object({
  kind: z.enum([
    "masking",
    "reproducer-fails",
    "reproducer-timeout",
    "new-warning",
    "low-confidence",
    "not-built",
    "unconfirmed-crash",
    "tests-already-fail",
    "path-not-reached",
    "refuted",
  ]),
  message: z.string(),
  path: z.string().optional(),
  line: z.number().optional(),
});
/** A reason to doubt a patch, whatever its verdict. */
export type Concern = z.infer<typeof concern>;

export const concernCount = z.number().describe("How many concerns the result has");

const tallyFields = {
  runs: z.number(),
  crashes: z.number().describe("Runs that crashed in the reported way"),
  crash: crash.nullable().describe("The crash that was seen, whether or not it is the reported one"),
};

export const baseline = z.object({
  reproduced: z.boolean(),
  summary: z.string(),
  ...tallyFields,
  cleanRuns: z.number().optional().describe("Runs that ended well; the rest hung or crashed in another way"),
  log: z.string().describe("The end of the output of a typical run"),
  cached: z.boolean().describe("Remembered from an earlier validation"),
});
/** What the reproducer does to the unpatched build. */
export type Baseline = z.infer<typeof baseline>;

export const reach = z.object({
  summary: z.string(),
  reached: z.array(z.string()).describe("Functions of the crash's stacks that the patched build still enters"),
  notReached: z.array(z.string()).describe("Those that only the unpatched build entered"),
  unobserved: z.array(z.string()).describe("Those that could not be watched"),
  runs: z.array(z.array(z.string())).describe("The functions that each watched run of the patched build entered"),
});
/** How much of the crash's path the reproducer still takes. */
export type Reach = z.infer<typeof reach>;

export const validation = z.object({
  verdict,
  summary: z.string().describe("Why, in a sentence"),
  concerns: z.array(concern),
  commit: z.string(),
  log: z.string().describe("What explains a failure: git's refusal, compiler errors, a crash or the tests' output"),
  baseline: baseline.nullable().describe("null if the patch did not apply, or there is no reproducer"),
  patched: z.object(tallyFields).nullable().describe("null if the reproducer never ran on the patched build"),
  confidence: z
    .number()
    .nullable()
    .describe("For crash-gone: 1 minus the chance of these counts if the patch changed nothing"),
  tests: z.enum(["passed", "failed"]).nullable(),
  sandboxed: z.boolean(),
  seconds: z.number(),
  notes: z.array(z.string()),
  reach: reach.optional().describe("Present if every run of the patched build was clean"),
  conditions: z.array(z.string()).optional().describe("What was forced in every run, of both builds"),
  furtherTests: z.number().optional().describe("In a case: how many tests besides the reproducer the patch passed"),
});
export type Validation = z.infer<typeof validation>;

export const baselineRequest = z.object({
  repo: z.string().describe("A git repository's folder"),
  commit: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/),
  target,
  crash: crash.optional().describe("The reported crash; without it, any crash of the unpatched build counts"),
  /**
   * True only for a patch from the user's own command line or from the repository's history. Any other (a model's, or
   * one that came by HTTP or MCP) may touch only source files, and needs the bubblewrap sandbox. A queue worker treats
   * every patch as untrusted.
   */
  trusted: z.boolean(),
});
export type BaselineRequest = z.infer<typeof baselineRequest>;

export const validationRequest = baselineRequest.extend({ patch: z.string().describe("A unified diff or a mail") });
export type ValidationRequest = z.infer<typeof validationRequest>;

export const runRequest = baselineRequest.extend({
  patches: z.array(z.string()).describe("Applied in order"),
  probes: probesField,
  explainsMiss: z.boolean().optional().describe("If `crash` does not come, run again to see where the run turns away"),
});
export type RunRequest = z.infer<typeof runRequest>;

export const runResult = z.object({
  outcome: z.enum(["clean", "crashed", "not-started", "lost"]).describe("lost: a hang, or a death with no report"),
  summary: z.string(),
  console: z.string().describe("The guest's console from its boot on, with the reproducer's output in its place"),
  output: z.string().describe("The reproducer's standard output and standard error"),
  exitStatus: z.number().nullable().describe("null if the reproducer had not ended"),
  crashes: z.array(decodedCrash),
  commit: z.string(),
  seconds: z.number(),
  notes: z.array(z.string()),
  startsAt: z.number().optional().describe("Where in `console` the boot ends"),
  approach: approach.optional().describe("Present if there is a report to compare with"),
  probes: z.array(probeResult).optional(),
  unmet: z.array(z.string()).optional().describe("The conditions that the run never came to"),
});
export type RunResult = z.infer<typeof runResult>;

export const compilation = z.object({
  compiles: z.boolean(),
  summary: z.string(),
  log: z.string().describe("The compiler's errors"),
  warnings: z.array(concern).describe("Those that the unpatched build does not give"),
  commit: z.string(),
  seconds: z.number(),
  notes: z.array(z.string()),
});
export type Compilation = z.infer<typeof compilation>;

/** Callbacks for an interactive run of a guest, with a shell or a debugger. */
export interface Attendance {
  /** A shell in place of the reproducer: `show` prints the guest's output, and `listen` forwards keystrokes. */
  shell?: { show(text: string): void; listen(type: (keys: Uint8Array) => void): void } | undefined;
  /** If set, the guest waits for a debugger, and this is called with the command that attaches one. */
  onDebuggable?: ((command: string) => void) | undefined;
}

/**
 * Builds and runs targets. Calls may overlap, also across processes. They throw `broken-baseline` if the unpatched tree
 * does not build or boot, and `missing-tool` if a request is untrusted and the bubblewrap sandbox is unavailable.
 */
export interface Validator {
  /** Runs the reproducer, which the target must have, on the unpatched build. Call it before paying for patches. */
  baseline(request: BaselineRequest, supervision?: Supervision): Promise<Baseline>;
  /** Judges a patch, getting the baseline itself. With no reproducer it only builds, and at best says `unvalidated`. */
  validate(request: ValidationRequest, supervision?: Supervision): Promise<Validation>;
  /** One run, with no baseline and no verdict. */
  run(request: RunRequest, supervision?: Supervision, attendance?: Attendance): Promise<RunResult>;
  /** Compiles only what is needed to find errors in the patch. Nothing is run. */
  compile(request: ValidationRequest, supervision?: Supervision): Promise<Compilation>;
  close(): Promise<void>;
}
