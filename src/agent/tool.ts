import { z } from "zod";
import type { ToolCall, ToolSpecification } from "./model/model.js";

/** What a model may call. Arguments are checked here, since servers ignore `strict`. */
export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
}

export function specificationOf({ name, description, input }: Tool): ToolSpecification {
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

export function readCall<Input>(tool: Tool<Input>, call: ToolCall): { input: Input } | { problem: string } {
  const parsed = tool.input.safeParse(argumentsOf(call));
  if (parsed.success) return { input: parsed.data };
  const issues = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
  return { problem: `Wrong arguments for ${tool.name}. ${issues.slice(0, 5).join("; ")}` };
}

export function unknownTool(call: ToolCall, tools: Tool[]): string {
  return `There is no tool "${call.name.slice(0, 80)}". The tools are: ${tools.map(({ name }) => name).join(", ")}.`;
}
