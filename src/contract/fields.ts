import { z } from "zod";
import { CallerError } from "./errors.js";

/** Describes one input field, so that a front end (CLI, HTTP, MCP) can offer it as an option or a parameter. */
export interface Field {
  name: string;
  type: "string" | "number" | "boolean";
  repeats: boolean;
  required: boolean;
  choices: string[] | undefined;
  defaultValue: unknown;
  description: string;
}

export function fieldsOf(input: z.ZodObject): Field[] {
  return Object.entries(input.shape).map(([name, schema]) => fieldOf(name, schema));
}

function fieldOf(name: string, outermost: z.ZodType): Field {
  const field: Field = {
    name,
    type: "string",
    repeats: false,
    required: true,
    choices: undefined,
    defaultValue: undefined,
    description: "",
  };
  let schema = outermost;
  for (;;) {
    field.description ||= schema.description ?? "";
    if (schema instanceof z.ZodDefault) field.defaultValue = schema.def.defaultValue;
    if (schema instanceof z.ZodArray) field.repeats = true;
    else if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) field.required = false;
    else break;
    schema = schema.unwrap() as z.ZodType;
  }
  if (schema instanceof z.ZodNumber) field.type = "number";
  if (schema instanceof z.ZodBoolean) field.type = "boolean";
  if (schema instanceof z.ZodEnum) field.choices = schema.options.map(String);
  return field;
}

const BOOLEANS = new Map([
  ["", true],
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
]);

/** A field's value from the texts given for it. What does not convert stays as it is, for the schema to refuse. */
export function valueOfText({ type, repeats, choices }: Field, texts: string[]): unknown {
  const convert = (text: string): unknown => {
    if (type === "boolean") return BOOLEANS.get(text) ?? text;
    return type === "number" && /^-?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text;
  };
  if (repeats) return (choices ? texts.flatMap((text) => text.split(",")) : texts).map(convert);
  return texts.length === 1 ? convert(texts[0] as string) : texts;
}

/** How a front end words an input error: how it spells a field's name, and where its help is. */
export interface Wording {
  spell(field: string): string;
  /** What the error calls the input as a whole. */
  whole?: string;
  remedy: string;
}

export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  values: unknown,
  { spell, whole = "The input", remedy }: Wording,
): z.output<Schema> {
  const parsed = schema.safeParse(values, { reportInput: true });
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  const subject = issue.path.length > 0 ? spell(issue.path.filter((key) => typeof key === "string").join(".")) : "";
  throw new CallerError("bad-input", `${subject || whole} ${complaint(issue)}.`, remedy);
}

const TYPE_WORDS: Record<string, string> = {
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys") return `has no field "${issue.keys[0]}"`;
  if (issue.input === undefined) return "is missing";
  if (issue.input === "") return "is empty";
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}`;
  if (issue.code === "invalid_type" && Array.isArray(issue.input)) return "takes only one value";
  if (issue.code === "invalid_type") return `must be ${TYPE_WORDS[issue.expected] ?? `a ${issue.expected}`}`;
  if (issue.code === "too_small" && issue.origin === "number" && issue.inclusive)
    return `must be at least ${issue.minimum}`;
  const reason = issue.message.replace(/^Invalid input: /, "").replace(/\.$/, "");
  return `is not valid: ${reason.charAt(0).toLowerCase()}${reason.slice(1)}`;
}
