import { z } from "zod";
import { defineOperation } from "../operation.js";
import { answerFields, gitName } from "../scope.js";
import { ARCHITECTURES } from "../validation.js";
import { reportField } from "./crash.js";

const chosenOption = z.object({
  name: z.string().describe("With CONFIG_"),
  value: z.string().describe("y, m, n or a number"),
  reason: z.string(),
});
export type ChosenOption = z.infer<typeof chosenOption>;

const stackFile = z.object({
  path: z.string(),
  functions: z.array(z.string()).describe("Those of the report that lie in it"),
  built: z
    .enum(["y", "m", "n", "unknown"])
    .describe("What the makefiles and `#if`s give for these functions, with the options that Kconfig kept"),
});
export type StackFile = z.infer<typeof stackFile>;

export const kernelConfig = defineOperation({
  summary: "Write a small kernel config for a crash report",
  description:
    "Turns on the sanitizer or detector that the crash needs, debug info, and the options that build the functions " +
    "in its stacks, with all that they depend on. The revision's own Kconfig checks the result, and notes say what " +
    "could not be turned on. It needs no index, and builds no kernel.",
  example: "crash.txt --repo ~/src/linux --rev v6.12 --output crash.config",
  positional: ["report"],
  body: "report",
  local: ["output"],
  input: z.object({
    report: reportField,
    repo: gitName.optional().describe("A Linux clone's folder, or an index's name; default: the current one"),
    rev: gitName.default("HEAD").describe("A tag, branch or commit"),
    arch: z.enum(ARCHITECTURES).optional().describe("The architecture; default: the report's, else x86_64"),
    output: z.string().min(1).optional().describe("Write the config to this file, and not to standard output"),
  }),
  output: z.object({
    config: z.string().describe("For `--config`, or for `make olddefconfig` to complete"),
    arch: z.enum(ARCHITECTURES),
    makeArgs: z.array(z.string()).describe("What make needs for the config to hold, such as LLVM=1"),
    options: z.array(chosenOption).describe("Those chosen for this report; the base is left out"),
    files: z.array(stackFile),
    writtenTo: z.string().optional(),
    ...answerFields,
  }),
  render: ({ config, writtenTo }) => (writtenTo ? `Wrote ${writtenTo}.` : config),
});
export type KernelConfig = z.infer<typeof kernelConfig.output>;
