import { z } from "zod";
import { defineOperation } from "../operation.js";
import { review } from "../run-events.js";
import { scopeFields } from "../scope.js";
import { MAX_PATCH_BYTES, validation } from "../validation.js";
import { challenge, check, renderChallenge, renderReproduction, reproduction } from "./case-lab.js";
import { crashFields } from "./crash.js";
import { outcomeFields, renderCost, researchFields, runFields } from "./research.js";
import { LOCAL_TARGET_FIELDS, renderValidation, targetFields } from "./validation.js";

const { paper: _, ...modelFields } = researchFields;
const input = z.object({ ...crashFields, ...scopeFields, ...targetFields, ...modelFields, ...runFields });

export const reproduce = defineOperation({
  summary: "Find or write a test that shows a reported crash",
  description:
    "Tries the tree's own tests for the code in the report. With a model, it then writes tests until the same bug " +
    "fires on the unchanged tree. The test is shrunk, and its rate is measured. It exits 1 if nothing reproduces.",
  example: "crash.txt --config .config --model MODEL",
  positional: ["report"],
  body: "report",
  local: [...LOCAL_TARGET_FIELDS, "debug"],
  input,
  output: reproduction.extend(outcomeFields),
  render: (answer, style) => `${renderReproduction(answer, style)}\n\n${renderCost(answer, style)}`,
});
export type ReproduceInput = z.output<typeof reproduce.input>;
export type ReproduceAnswer = z.output<typeof reproduce.output>;

export const refute = defineOperation({
  summary: "Look for a test that a patch fails",
  description:
    "Validates the patch, fails each allocation of the functions that it changes, and runs the tree's own tests for " +
    "that code. With a model, it then tries neighbouring inputs and sibling paths. It exits 1 if one refutes it.",
  example: "fix.patch --report crash.txt --config .config --repro repro.c --model MODEL",
  positional: ["patch"],
  body: "patch",
  appliesPatch: true,
  local: [...LOCAL_TARGET_FIELDS, "debug"],
  input: input.extend({ patch: z.string().min(1).max(MAX_PATCH_BYTES).describe("A unified diff, or a mail with one") }),
  output: challenge.extend({
    validation,
    tests: z.array(check).describe("Those that refute it"),
    review: review.nullable(),
    ...outcomeFields,
  }),
  render: (answer, style) =>
    [
      renderValidation(answer.validation, style),
      renderChallenge(answer, style),
      ...answer.tests.flatMap(({ source }) => (source ? ["", source.trimEnd()] : [])),
      ...(answer.review ? ["", `Read, not tested: ${answer.review.judgement}. ${answer.review.reasoning}`] : []),
      renderCost(answer, style),
    ].join("\n"),
});
export type RefuteInput = z.output<typeof refute.input>;
export type RefuteAnswer = z.output<typeof refute.output>;
