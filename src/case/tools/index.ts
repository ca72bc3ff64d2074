import { z } from "zod";
import { caseOperations } from "../../contract/cases.js";
import { test } from "../../contract/experiments.js";
import type { AnyOperation } from "../../contract/operation.js";
import { conclusion } from "../../contract/operations/case-finish.js";
import type { WorkName } from "../operations.js";
import { grep, read, uses } from "./code-tools.js";
import { blame, commits, show } from "./history-tools.js";
import type { ReadingTool, ToolDefinition } from "./tool.js";

export const READING_TOOLS: ReadingTool[] = [read, grep, uses, commits, show, blame];

/** An operation on a case, with the fields that a model has a use for. */
export interface WorkTool extends ToolDefinition {
  operation: WorkName;
}

function workTool(operation: WorkName, fields: string[] = []): WorkTool {
  const { summary, description, input }: AnyOperation = caseOperations[operation];
  return {
    name: operation.replace("case-", ""),
    description: `${summary}. ${description}`,
    input: z.strictObject(Object.fromEntries(fields.map((field) => [field, input.shape[field]]))),
    operation,
  };
}

const TEST = Object.keys(test.shape);

export const WORK_TOOLS = {
  edit: workTool("case-edit", ["action", "path", "old", "name", "text", "line"]),
  diff: workTool("case-diff"),
  compile: workTool("case-compile"),
  run: workTool("case-run", [...TEST, "unedited"]),
  probe: workTool("case-probe", ["probe", ...TEST, "unedited"]),
  reproduce: workTool("case-reproduce", TEST),
  validate: workTool("case-validate"),
  refute: workTool("case-refute", [...TEST, "expect", "claim"]),
  finish: workTool("case-finish", Object.keys(conclusion.shape)),
};
