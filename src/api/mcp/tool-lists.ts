import { z } from "zod";
import { inCase } from "../../case/operations.js";
import { READING_TOOLS, WORK_TOOLS } from "../../case/tools/index.js";
import { fittedToolText, toolText } from "../../case/tools/text.js";
import type { ToolDefinition } from "../../case/tools/tool.js";
import {
  type CaseOperationName,
  type CaseRequestName,
  caseOperations,
  caseRequests,
  onlyReads,
} from "../../contract/cases.js";
import type { JobKind } from "../../contract/jobs.js";
import type { AnyOperation } from "../../contract/operation.js";
import { backport } from "../../contract/operations/backport.js";
import type { ToolList } from "../../contract/operations/serving.js";
import { validate } from "../../contract/operations/validation.js";
import { type QueryName, queries } from "../../contract/queries.js";
import { caseField } from "../../contract/scope.js";
import { NONE } from "../../data/user-config.js";
import { remoteInput } from "../remote-input.js";
import { jobTool, verdictTool } from "./job-tools.js";
import type { McpTool } from "./tool.js";

const [USUAL_PAGE, LARGEST_PAGE] = [100, 1000];

function definitionOf(name: string, operation: AnyOperation): ToolDefinition {
  return { name, description: `${operation.summary}. ${operation.description}`, input: remoteInput(operation) };
}

function queryTool(name: QueryName): McpTool {
  const operation: AnyOperation = queries[name];
  const { input, ...definition } = definitionOf(name, operation);
  // Only `review` keeps its `patch` field. To query patched code, a model opens a case instead.
  const { patch, ...shape } = input.shape;
  if (name === "review") shape.patch = patch;
  if (shape.limit) {
    const usual = shape.limit.parse(undefined) || USUAL_PAGE;
    shape.limit = z.number().int().min(1).max(LARGEST_PAGE).default(usual).describe("The most results to return");
  }
  return {
    ...definition,
    input: z.strictObject(shape),
    onlyReads: true,
    answer: (values, { backend, signal }) =>
      fittedToolText(operation, values, async (page) => JSON.parse(await backend.answer(name, page, signal))),
  };
}

function caseTool(name: CaseOperationName, definition = definitionOf(name, caseOperations[name])): McpTool {
  if (!(name in caseRequests)) return jobTool(name as JobKind, definition);
  const operation: AnyOperation = caseOperations[name];
  return {
    ...definition,
    onlyReads: onlyReads(name),
    answer: async (input, { backend, signal }) =>
      toolText(operation, await backend.onCase(name as CaseRequestName, operation.input.parse(input), signal)),
  };
}

const inACase = ({ name, description, input }: ToolDefinition): ToolDefinition => ({
  name,
  description,
  input: z.strictObject({ case: caseField, ...input.shape }),
});

const [listing, showing] = [caseTool("case-list"), caseTool("case-show")];
const casesTool: McpTool = {
  name: "cases",
  description: "List the cases, or with `case` show the crash and all that was done in one.",
  input: z.strictObject({ case: caseField.optional(), cursor: z.string().optional() }),
  onlyReads: true,
  answer: (input, call) =>
    input.case ? showing.answer({ ...input, briefing: true }, call) : listing.answer(input, call),
};

const readingTools = READING_TOOLS.map(
  (tool): McpTool => ({
    ...inACase(tool),
    onlyReads: true,
    answer: ({ case: id, ...input }, { backend, signal }) =>
      inCase(String(id), backend.context(signal), async (current) => (await tool.answer(input, current)).text),
  }),
);

const validateTool = jobTool("validate", {
  ...definitionOf("validate", validate),
  description: `${validate.summary}. ${validate.description} The build and the reproducer come from a target in the user's config file.`,
});

const backportTool = jobTool("backport", {
  ...definitionOf("backport", backport),
  // The model options are left out: the caller is itself a model, and running ours would spend the user's money.
  input: remoteInput(backport).pick({
    sha: true,
    repo: true,
    rev: true,
    withPrerequisites: true,
    maxPrerequisites: true,
    laterFixes: true,
    report: true,
    target: true,
  }),
  fixed: { model: NONE },
});

/** Each tool's schema is made once, though a server is made for every HTTP request. */
export const TOOL_LISTS: Record<ToolList, McpTool[]> = {
  all: [
    ...(Object.keys(queries) as QueryName[]).map(queryTool),
    validateTool,
    backportTool,
    verdictTool,
    ...(Object.keys(caseOperations) as CaseOperationName[]).map((name) => caseTool(name)),
  ],
  case: [
    { ...caseTool("case-open"), name: "open" },
    casesTool,
    ...readingTools,
    ...Object.values(WORK_TOOLS).map((tool) => caseTool(tool.operation, inACase(tool))),
    verdictTool,
  ],
};
