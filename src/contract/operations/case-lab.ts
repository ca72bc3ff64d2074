import { z } from "zod";
import { crash, fromDecoded } from "../crash.js";
import { probesField, test } from "../experiments.js";
import { defineOperation, type Style } from "../operation.js";
import { answerFields, caseField } from "../scope.js";
import { compilation, type RunResult, runResult, validation, verdict } from "../validation.js";
import { endOf } from "../wording.js";
import { renderDecoded } from "./crash-text.js";
import { renderProbes } from "./run.js";
import { LOCAL_TARGET_FIELDS, renderConcerns, renderValidation, targetFields } from "./validation.js";

/** In a case, injected faults are set for each experiment and not on the target, and remote callers may set them. */
const { failAlloc: _, waitAt: __, ...fieldsOfTarget } = targetFields;
const local = LOCAL_TARGET_FIELDS.filter((name) => name !== "failAlloc" && name !== "waitAt");
const common = { example: "3f9c2a1b", positional: ["case"], local } as const;
const input = z.object({
  case: caseField,
  ...fieldsOfTarget,
  target: targetFields.target.describe("For a case that has no target yet: the name of one in the config file"),
});
const experiment = input.extend({
  ...test.shape,
  unedited: z.boolean().default(false).describe("Leave the edits out"),
});

export const compileCase = defineOperation({
  summary: "Compile the files that a case changes",
  description: "Gives errors and new warnings, in seconds once the target has been built. Nothing is run.",
  ...common,
  input,
  output: compilation,
  render: ({ summary, warnings, log }, style) =>
    [summary, ...renderConcerns(warnings, style), log].filter(Boolean).join("\n"),
});

const headOf = ({ outcome, summary, approach }: RunResult, style: Style): string =>
  `${style.strong(outcome)}: ${summary} ${approach?.summary ?? ""}`.trimEnd();

export const runCase = defineOperation({
  summary: "Build a case's edits, and run its reproducer or your test once",
  description:
    "Gives the output and any crash. If the reported bug does not fire, it says which of the report's functions " +
    "were reached, and which lines and results the deepest had. It is an experiment, and gives no verdict.",
  ...common,
  input: experiment,
  output: runResult,
  render(result, style) {
    const { outcome, console: whole, output, crashes, approach } = result;
    const [first] = crashes;
    // A guest's boot log is skipped unless the run hung or never started. Below, the reported crash is cut short too,
    // since the caller already has it.
    const text = outcome === "not-started" || outcome === "lost" ? whole : whole.slice(result.startsAt ?? 0);
    const start = text.lastIndexOf("\n", text.indexOf(first?.headline ?? ""));
    const before = endOf(first ? (start < 0 ? output : text.slice(0, start + 1)) : text, 40);
    const report = first?.text.split("\n").slice(0, approach?.sameBug ? 6 : 100) ?? [];
    return [headOf(result, style), before, ...report, ...(first ? renderDecoded(fromDecoded(first), style) : [])]
      .filter(Boolean)
      .join("\n");
  },
});

export const probeCase = defineOperation({
  summary: "Print values and stacks during a run, or at its crash",
  description: "A debugger stops the run at each probe, so no source changes. Equal records are shown once.",
  ...common,
  example: "3f9c2a1b 'pipe_write print count; pipe->ring_size if pipe->head > 1' 'crash print *pipe'",
  positional: ["case", "probe"],
  input: experiment.extend({
    probe: probesField
      .unwrap()
      .min(1)
      .describe(probesField.description ?? ""),
  }),
  output: runResult,
  render: (result, style) =>
    [headOf(result, style), ...renderProbes(result, style), result.crashes[0] ? "" : endOf(result.output, 10)]
      .join("\n")
      .trimEnd(),
});

export const reproduction = z.object({
  reproduced: z.boolean(),
  summary: z.string(),
  reproducer: z.string().nullable().describe("Its text, after shrinking"),
  origin: z.string().nullable().describe("Who wrote it, or where in the tree it is"),
  ...test.omit({ source: true }).shape,
  crashes: z.number().describe("Runs of the unchanged tree that crashed in the reported way"),
  runs: z.number(),
  crash: crash.nullable().describe("The crash that was seen, whether or not it is the reported one"),
  output: z.string().optional().describe("Some of what a test printed that did not show the bug"),
  case: z.string(),
  ...answerFields,
});
export type Reproduction = z.infer<typeof reproduction>;

export function renderReproduction({ reproduced, summary, reproducer, output }: Reproduction, style: Style): string {
  return [`${style.strong(reproduced ? "reproduced" : "not-reproduced")}: ${summary}`, reproducer?.trimEnd() ?? output]
    .filter(Boolean)
    .join("\n\n");
}

export const reproduceCase = defineOperation({
  summary: "Make a test the case's reproducer",
  description:
    "It succeeds only if the reported bug fires on the unedited tree. The test is then shrunk, and its rate is " +
    "measured. Its conditions hold for every later verdict. With no `source`, the tree's own tests are tried.",
  ...common,
  example: "3f9c2a1b --source test.c --fail-alloc pipe_resize_ring",
  input: input.extend(test.shape),
  output: reproduction,
  render: renderReproduction,
});

export const refutation = z.object({
  message: z.string(),
  verdict: verdict.optional().describe("Absent where it rests on the test's own idea of what is right"),
});
export type Refutation = z.infer<typeof refutation>;

/** A test that a patch has to pass. */
export const check = test.extend({
  expect: z
    .string()
    .min(1)
    .max(2000)
    .optional()
    .describe("Exact text that a right run prints somewhere; without it, it must exit 0"),
  claim: z
    .string()
    .min(1)
    .max(300)
    .optional()
    .describe(
      "What the test checks, in a few words. To correct a test that failed its check by mistake, give the same claim again",
    ),
});
export type Check = z.infer<typeof check>;

export const challenge = z.object({
  refuted: z.boolean(),
  results: z.array(
    z.object({
      test: z.string(),
      summary: z.string(),
      refutation: refutation.nullable(),
      output: z.string().optional().describe("The end of what a written test printed"),
    }),
  ),
  case: z.string(),
  ...answerFields,
});
export type Challenge = z.infer<typeof challenge>;

export function renderChallenge({ refuted, results }: Pick<Challenge, "refuted" | "results">, style: Style): string {
  const rows = results.flatMap(({ test: name, summary, refutation: found, output }) => [
    found ? style.warning(`  ${found.message}`) : `  ${name}: ${summary}`,
    ...(output ? [`  It printed:\n${output.replace(/^/gm, "    ")}`] : []),
  ]);
  return [style.strong(refuted ? "refuted" : "not refuted"), ...(rows.length > 0 ? rows : ["  No test applies."])].join(
    "\n",
  );
}

export const refuteCase = defineOperation({
  summary: "Run a test that the edits should pass",
  description:
    "It refutes them if it crashes, hangs or fails its check. It is then kept, counts against their verdict, and " +
    "runs on every later patch. With no `source` or condition, it fails each allocation of the changed functions " +
    "in turn, and runs the tree's own tests for that code.",
  ...common,
  example: "3f9c2a1b --source neighbour.c --claim 'a ring that shrinks twice'",
  input: input.extend(check.shape),
  output: challenge,
  render: renderChallenge,
});

export const validateCase = defineOperation({
  summary: "Get the verdict on a case's edits",
  description:
    "Builds them, runs the reproducer often enough to tell, and then the kept tests. `crash-gone` says that the " +
    "crash stopped, not that the patch is right: read the concerns. Each further patch needs more clean runs, and " +
    "the same edits get the same verdict again.",
  ...common,
  input,
  output: validation,
  render: renderValidation,
});
