import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { answerFields, caseField } from "../scope.js";
import { concern, verdict } from "../validation.js";
import { machineOptions, renderConcerns } from "./validation.js";

export const OUTCOMES = ["patch", "already-fixed", "not-this-code"] as const;

/** The conclusion that a person or an agent gives when finishing a case. */
export const conclusion = z.object({
  outcome: z
    .enum(OUTCOMES)
    .default("patch")
    .describe("already-fixed: this revision holds the fix. not-this-code: the fault is in other code or in hardware"),
  subject: z
    .string()
    .trim()
    .min(1)
    .max(200)
    .optional()
    .describe("Imperative, with the prefix that the file's commits use"),
  explanation: z
    .string()
    .trim()
    .min(1)
    .max(10_000)
    .optional()
    .describe(
      "The commit message's body: what goes wrong and why, then what the patch does. No trace, tags or testing",
    ),
  fixes: z
    .string()
    .max(300)
    .optional()
    .describe("The commit that brought the fault, if the evidence shows it; for already-fixed, the one that mended it"),
  findings: z
    .string()
    .max(20_000)
    .optional()
    .describe("For the reviewer: the cause with `path:line`, the siblings checked, and what is unconfirmed"),
});
export type Conclusion = z.infer<typeof conclusion>;

export const mailFields = {
  author: z
    .string()
    .regex(/^[^<>\p{Cc}]+ <[^<>\s]+@[^<>\s]+>$/u, "expected Name <address>")
    .default("Faultline <faultline@localhost>")
    .describe("The patch's From: line"),
  assistedBy: z.boolean().default(false).describe("Add an Assisted-by: trailer"),
};

export const treeChecks = z.object({
  checkpatch: z.string().nullable().describe("What the tree's checkpatch.pl said; null if it did not run"),
  maintainers: z.array(z.string()).describe("From the tree's get_maintainer.pl. Nothing is sent to them"),
});
export type TreeChecks = z.infer<typeof treeChecks>;

export function renderTreeChecks({ checkpatch, maintainers }: TreeChecks, style: Style): string[] {
  return [
    ...(checkpatch ? [`  checkpatch.pl: ${checkpatch.replaceAll("\n", "\n    ")}`] : []),
    ...maintainers.map((maintainer) => style.faint(`  to: ${maintainer}`)),
  ];
}

const finished = z.object({
  case: z.string(),
  outcome: z.enum(OUTCOMES),
  verdict,
  summary: z.string(),
  concerns: z.array(concern),
  patch: z.string().nullable().describe("Text for `git am`; null unless the outcome is a patch"),
  ...treeChecks.shape,
  ...answerFields,
});
export type Finished = z.infer<typeof finished>;

export const finishCase = defineOperation({
  summary: "Conclude a case, and write its patch as a mail",
  description:
    "Where there is a target, the edits must have passed validation as they are. The trace, the Fixes: tag and " +
    "what was tested are added from the case's record. Every cited line and commit is checked.",
  example: "3f9c2a1b --subject 'pipe: check the ring size' --explanation \"$(cat why.txt)\" -o fix.patch",
  positional: ["case"],
  local: ["unsandboxed"],
  input: z.object({
    case: caseField,
    ...conclusion.shape,
    ...mailFields,
    unsandboxed: machineOptions.shape.unsandboxed,
  }),
  output: finished,
  render: (answer, style) =>
    [
      ...(answer.patch ? [answer.patch] : []),
      style.strong(`Verdict: ${answer.verdict}`),
      `  ${answer.summary}`,
      ...renderConcerns(answer.concerns, style),
      ...renderTreeChecks(answer, style),
    ].join("\n"),
});
