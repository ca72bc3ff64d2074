import { z } from "zod";
import type { Case } from "../case/case.js";
import { CASE_WORK } from "../case/operations.js";
import { READING_TOOLS, type WorkTool } from "../case/tools/index.js";
import { toolText } from "../case/tools/text.js";
import type { Reader, ToolAnswer, ToolDefinition } from "../case/tools/tool.js";
import { caseOperations } from "../contract/cases.js";
import { CallerError } from "../contract/errors.js";
import type { ToolCall, ToolSpecification } from "./model/model.js";

/** A tool's answer. One that has a `result` ends the loop. */
export interface Answer<Result> extends ToolAnswer {
  result?: Result | undefined;
}

/** What a model may call. Arguments are checked here, since servers ignore `strict`. */
export interface Tool<Result = never> extends ToolDefinition {
  /** The tool changes the case or the run, so a resumed run calls it again and does not replay it from the journal. */
  hasEffects?: boolean;
  /** A finishing tool that ends the loop only when it succeeds. It may therefore share a step with other calls. */
  isTrial?: boolean;
  /** A `CallerError` goes back to the model. */
  answer(input: Record<string, unknown>): Promise<Answer<Result>>;
}

export function defineTool<Input extends z.ZodObject, Result = never>(
  tool: Omit<Tool, "input" | "answer"> & { input: Input; answer(input: z.output<Input>): Promise<Answer<Result>> },
): Tool<Result> {
  return tool as Tool<Result>;
}

export function readingTools(reader: Reader, withheld: string[]): Tool[] {
  return READING_TOOLS.filter(({ name }) => !withheld.includes(name)).map((tool) => ({
    ...tool,
    answer: (input) => tool.answer(input, reader),
  }));
}

export function workTool(tool: WorkTool, current: Case): Tool {
  const { operation } = tool;
  const answer: Tool["answer"] = async (input) => ({
    text: toolText(caseOperations[operation], await CASE_WORK[operation](current, input as never)),
  });
  return { ...tool, answer };
}

export function specificationOf({ name, description, input }: ToolDefinition): ToolSpecification {
  const { $schema: _, ...parameters } = z.toJSONSchema(input, {
    io: "input",
    // Bounds cost tokens, and llama.cpp unrolls them into grammars too large to load. They are checked locally.
    override({ jsonSchema }) {
      for (const bound of ["minimum", "maximum", "minLength", "maxLength", "maxItems", "pattern"])
        delete jsonSchema[bound];
    },
  });
  return { name, description, parameters };
}

export function argumentsOf(call: ToolCall): Record<string, unknown> | undefined {
  try {
    const given = z.record(z.string(), z.unknown()).parse(JSON.parse(call.arguments.trim() || "{}"));
    // Many models write null for an argument that they mean to leave out.
    return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  } catch {
    return undefined;
  }
}

/** The tool that a call names, and its checked arguments. */
export function readCall<Result>(
  call: ToolCall,
  tools: Tool<Result>[],
): { tool: Tool<Result>; input: Record<string, unknown> } {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) {
    const remedy = `The tools are: ${tools.map(({ name }) => name).join(", ")}.`;
    throw new CallerError("bad-input", `There is no tool "${call.name.slice(0, 80)}".`, remedy);
  }
  const parsed = tool.input.safeParse(argumentsOf(call));
  if (parsed.success) return { tool, input: parsed.data };
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
  throw new CallerError("bad-input", `Wrong arguments for ${tool.name}.`, issues.slice(0, 5).join("; "));
}

/** The call on one line. */
export function labelOf(call: ToolCall): string {
  const fields = Object.entries(argumentsOf(call) ?? {});
  const brief = (value: unknown): string => JSON.stringify(value).replace(/^(.{100}).{4,}/s, "$1...");
  return [call.name.slice(0, 80), ...fields.map(([field, value]) => `${field}=${brief(value)}`)].join(" ");
}
