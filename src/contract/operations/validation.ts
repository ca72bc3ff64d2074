import { z } from "zod";
import { conditionFields } from "../experiments.js";
import { defineOperation, type Style } from "../operation.js";
import { gitName } from "../scope.js";
import { ARCHITECTURES, type Concern, MAX_PATCH_BYTES, type Validation, validation } from "../validation.js";
import { counted } from "../wording.js";

const count = z.number().int().min(1);
const words = z.array(z.string().min(1)).optional();

export const DISK_SIZE = /^(\d{1,9})([KMGT])(?:i?B)?$/i;

/** How this machine builds and runs, whatever the target. */
export const machineOptions = z.object({
  jobs: count.max(4096).optional().describe("Parallel compiler jobs; default: one for each core"),
  accel: z.enum(["auto", "kvm", "tcg"]).optional().describe("QEMU's accelerator; default: KVM where it works"),
  unsandboxed: z.boolean().optional().describe("Build and run without bubblewrap, even a patch that is not yours"),
  expose: words.describe("A file or folder that the sandbox may read, such as a toolchain or test data"),
  cacheLimit: z.number().positive().optional().describe("Gigabytes of build trees and compiler cache; default 40"),
});
export type MachineOptions = z.infer<typeof machineOptions>;

/** What to build and run. No option has a default here, so that only those given override the config file's target. */
export const targetOptions = z.object({
  config: z.string().min(1).optional().describe("Kernel: the .config file"),
  kernel: z
    .string()
    .min(1)
    .optional()
    .describe("Kernel: in place of --config, an installed release or a build folder; the repository is then a module"),
  module: z
    .string()
    .min(1)
    .optional()
    .describe("With --kernel: the module's folder in the repository; default: its top"),
  repro: z
    .string()
    .min(1)
    .optional()
    .describe(
      "Kernel: a C file, a script with #!, a folder with an executable `run`, or a kselftest. Program: its input",
    ),
  reproFlag: words.describe("Kernel: one more flag for compiling the reproducer, such as -m32"),
  with: words.describe("Kernel: a program, file or folder of the host to put in the guest, such as ip"),
  disk: words.describe(
    "Kernel: one more disk, from /dev/vda on: a size such as 512M, or an image, which is never written",
  ),
  swap: count.max(1_000_000).optional().describe("Kernel: megabytes of swap"),
  linger: z
    .number()
    .min(0)
    .max(86_400)
    .optional()
    .describe("Kernel: seconds to wait after the reproducer, for a late crash"),
  coldBoot: z.boolean().optional().describe("Kernel: boot for every run, instead of restoring a snapshot"),
  arch: z.enum(ARCHITECTURES).optional().describe("Kernel: the architecture; default: the config's, else x86_64"),
  makeArg: words.describe("Kernel: one more argument for make, such as LLVM=1"),
  qemuArg: words.describe("Kernel: more arguments for QEMU, such as '-device edu'"),
  kernelArg: words.describe("Kernel: more for its command line, such as slub_debug=FZ"),
  memory: z.number().int().min(64).optional().describe("Kernel: megabytes for each VM; default 2048"),
  cpus: count
    .max(255)
    .optional()
    .describe("Kernel: processors for each VM; default 2, or 1 for a lone thread under TCG"),
  protocol: z.enum(["paper"]).optional().describe("Kernel: the paper's protocol, 4 VMs for 10 minutes"),
  build: z
    .string()
    .min(1)
    .optional()
    .describe("Program, or module with --kernel: the shell command that builds it, at the top of the tree"),
  run: z
    .string()
    .min(1)
    .optional()
    .describe("Program: the shell command that crashes it; $FAULTLINE_REPRO names its input"),
  test: z.string().min(1).optional().describe("A shell command that must succeed on the patched build"),
  ...conditionFields,
  runs: count.max(1000).optional().describe("Runs of the patched build; default: what --confidence needs"),
  confidence: z.number().gt(0).lt(1).optional().describe("The confidence to reach for crash-gone; default 0.95"),
  attempts: count.max(1000).optional().describe("Runs without the crash before it is not-reproduced; default 10"),
  timeout: z.number().positive().max(86_400).optional().describe("Seconds that one run may take"),
  parallel: count.max(256).optional().describe("Runs at once; default: by cores for a kernel, 1 for a program"),
  ...machineOptions.shape,
  queue: z.string().min(1).optional().describe("A redis:// URL: hand the work to `faultline worker` processes"),
  remote: z.string().min(1).optional().describe("With --queue: the git URL that workers fetch; default: --repo"),
});
export type TargetOptions = z.infer<typeof targetOptions>;

/** The target options of `validate`, `bisect`, `fix` and others that build. A remote caller gets only `target`. */
export const targetFields = {
  target: z.string().min(1).optional().describe("The name of a target in the config file"),
  ...targetOptions.shape,
};
export const LOCAL_TARGET_FIELDS = targetOptions.keyof().options;

export const repoField = gitName.optional().describe("A repository; default: the current or the only one");
const reportField = z.string().optional().describe("A crash report that the unpatched build's crash must match");

export function renderConcerns(concerns: Concern[], style: Style): string[] {
  return concerns.map(({ kind, message, path, line }) => {
    const place = path ? `${path}${line ? `:${line}` : ""}: ` : "";
    return style.warning(`  concern (${kind}): ${place}${message}`);
  });
}

/** A verdict or a state in a list, where there is no room for the concerns themselves. */
export function renderOutcome(outcome: string, concerns: number, style: Style): string {
  return style.strong(outcome) + (concerns > 0 ? style.warning(" with concerns") : "");
}

export function renderValidation(result: Validation, style: Style): string {
  const { baseline, patched, reach, tests, log } = result;
  const tally = (crashes: number, runs: number): string => `the crash in ${crashes} of ${runs} runs`;
  return [
    `${style.strong(result.verdict)}: ${result.summary}`,
    ...renderConcerns(result.concerns, style),
    baseline && `  unpatched  ${tally(baseline.crashes, baseline.runs)}${baseline.cached ? " (remembered)" : ""}`,
    patched && `  patched    ${tally(patched.crashes, patched.runs)}`,
    result.conditions && `  both with  ${result.conditions.join("; ")}`,
    reach && `  ${reach.summary}`,
    result.furtherTests && `  passed     ${counted(result.furtherTests, "further test")}`,
    tests && `  tests      ${tests}`,
    style.faint(`  at ${result.commit.slice(0, 12)}, in ${result.seconds.toFixed(1)} s`),
    log && `\n${log}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const validate = defineOperation({
  summary: "Build a patch and see whether it stops a crash",
  description:
    "Runs the reproducer on the unpatched build, which must crash, then on the patched one. `crash-gone` says that " +
    "the crash stopped, not that the patch is right: read `concerns` too.",
  example: "fix.patch --config kasan.config --repro repro.c --report report.txt",
  positional: ["patch"],
  body: "patch",
  appliesPatch: true,
  local: LOCAL_TARGET_FIELDS,
  input: z.object({
    patch: z.string().min(1).max(MAX_PATCH_BYTES).describe("A unified diff, or a mail or series that holds one"),
    report: reportField,
    repo: repoField,
    rev: gitName.optional().describe("The revision to patch; default HEAD"),
    ...targetFields,
  }),
  output: validation,
  render: renderValidation,
});

const bisectCommit = z.object({ sha: z.string(), subject: z.string() });

export const bisection = z.object({
  culprit: bisectCommit.nullable().describe("It crashes and its parents do not; null if that could not be shown"),
  candidates: z.array(bisectCommit).describe("With no culprit: the commits that could not be told apart"),
  summary: z.string(),
  steps: z.array(
    bisectCommit.extend({
      outcome: z.enum(["good", "bad", "skipped"]),
      reason: z.enum(["end", "suspect", "parent", "halving"]).describe("Why this commit was tried"),
      detail: z.string(),
    }),
  ),
  builds: z.number().describe("Commits tried, the two ends included"),
  commits: z.number().describe("Commits in GOOD..BAD"),
  seconds: z.number(),
  notes: z.array(z.string()),
});
export type Bisection = z.infer<typeof bisection>;

export const bisect = defineOperation({
  summary: "Find the commit that introduced a crash, by experiment",
  description:
    "Builds and runs commits between a good and a bad revision: first the suspects and their parents, then by " +
    "halving. Commits that do not build are stepped over. With a report and an index, triage names the suspects.",
  example: "--good v6.1 --bad HEAD --report report.txt --config kasan.config --repro repro.c",
  positional: [],
  local: LOCAL_TARGET_FIELDS,
  input: z.object({
    good: gitName.describe("A revision that does not crash"),
    bad: gitName.default("HEAD").describe("A later revision that does"),
    report: reportField,
    suspect: words.describe("A commit to try first; default: triage's suspects for the report"),
    repo: repoField,
    ...targetFields,
  }),
  output: bisection,
  render({ culprit, candidates, summary, steps }, style) {
    const name = ({ sha, subject }: z.infer<typeof bisectCommit>): string =>
      `${style.location(sha.slice(0, 12))} ${subject}`;
    return [
      ...steps.map(
        (step) =>
          `${step.outcome.padEnd(7)} ${name(step)} ${style.faint(`(${step.reason === "end" ? "end of the range" : step.reason})`)}`,
      ),
      "",
      style.strong(summary),
      ...(culprit ? [culprit] : candidates).map((commit) => `  ${name(commit)}`),
    ].join("\n");
  },
});
