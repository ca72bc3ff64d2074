import { z } from "zod";
import { defineOperation } from "../operation.js";
import { caseField } from "../scope.js";
import { compilation, runResult, validation } from "../validation.js";
import { LOCAL_TARGET_FIELDS, renderConcerns, renderValidation, targetFields } from "./validation.js";

const common = { example: "3f9c2a1b", positional: ["case"], local: LOCAL_TARGET_FIELDS } as const;
const input = z.object({
  case: caseField,
  ...targetFields,
  target: targetFields.target.describe("For a case that has no target yet: the name of one in the config file"),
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

const lastOf = (text: string, lines: number): string => text.trimEnd().split("\n").slice(-lines).join("\n");

export const runCase = defineOperation({
  summary: "Build a case's edits and run its reproducer once",
  description:
    "Gives the crash, or else the end of the console, so a print statement that was edited in can be read. It is " +
    "an experiment, and gives no verdict.",
  ...common,
  input: input.extend({ unedited: z.boolean().default(false).describe("Leave the edits out") }),
  output: runResult,
  render({ outcome, summary, console: text, crashes: [crash] }, style) {
    const start = text.indexOf(crash?.headline ?? "");
    const before = lastOf(crash ? text.slice(0, text.lastIndexOf("\n", start) + 1) : text, 40);
    const report = crash?.text.split("\n").slice(0, 120) ?? [];
    return [`${style.strong(outcome)}: ${summary}`, before, ...report].join("\n");
  },
});

export const validateCase = defineOperation({
  summary: "Get the verdict on a case's edits",
  description:
    "Builds them and runs the reproducer often enough to tell. `crash-gone` says that the crash stopped, not that " +
    "the patch is right: read the concerns. Each further patch needs more clean runs, and the same edits get the " +
    "same verdict again.",
  ...common,
  input,
  output: validation,
  render: renderValidation,
});
