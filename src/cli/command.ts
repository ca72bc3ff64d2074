import { Argument, type Command, Option } from "commander";
import type { z } from "zod";
import { CallerError } from "../contract/errors.js";
import { type Field, fieldsOf, parseInput, valueOfText } from "../contract/fields.js";
import type { AnyOperation, Operation } from "../contract/operation.js";
import { patchFields, researchFields } from "../contract/operations/research.js";
import { targetFields } from "../contract/operations/validation.js";
import { readDocument } from "./read-document.js";
import { createSession, type Session } from "./session.js";
import { printAnswer } from "./terminal.js";

interface TypedCommand<Input extends z.ZodObject, Output extends z.ZodType> {
  /** One word, or two for a subcommand such as `eval triage`. */
  name: string;
  operation: Operation<Input, Output>;
  /** Options that, like the operation's `body`, take a file whose text becomes their value. */
  documents?: readonly string[];
  /** Offers `--server URL`, which `session.client()` then talks to. */
  remote?: boolean;
  defaultServer?: string;
  /** Loads what does the work with `await import()`, so that other commands start without it. */
  run(input: z.output<Input>, session: Session): Promise<z.output<Output>>;
  /** Default 0. */
  exitCode?(output: z.output<Output>): number;
}

export interface CommandDefinition extends Omit<TypedCommand<z.ZodObject, z.ZodType>, "operation"> {
  operation: AnyOperation;
}

export function defineCommand<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: TypedCommand<Input, Output>,
): CommandDefinition {
  return definition as CommandDefinition;
}

const SHORT_FLAGS: Record<string, string> = { ignoreCase: "-i", context: "-C", limit: "-n", output: "-o" };

/** A longer list of options is given headings. */
const SHORT_LIST = 15;
const OPTION_GROUPS: [heading: string, fields: object][] = [
  ["What to build and run:", targetFields],
  ["The model and its limits:", { ...researchFields, ...patchFields }],
];

const flagOf = (name: string): string => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

/** Gives a commander command the arguments, options, help and action of its operation. */
export function describeCommand(command: Command, definition: CommandDefinition): void {
  const { operation } = definition;
  const fields = fieldsOf(operation.input);
  command.description(`${operation.summary}.\n\n${operation.description}`);
  command.addHelpText("after", `\nExample:\n  faultline ${definition.name} ${operation.example}`.trimEnd());

  for (const name of operation.positional) {
    const field = fields.find((candidate) => candidate.name === name) as Field;
    command.addArgument(argumentOf(field, definition));
  }
  for (const field of fields) {
    if (operation.positional.includes(field.name)) continue;
    const [heading = "Options:"] =
      OPTION_GROUPS.find(([, names]) => fields.length > SHORT_LIST && field.name in names) ?? [];
    command.addOption(optionOf(field, definition).helpGroup(heading));
  }
  if (definition.remote) command.option("--server <url>", "Ask this server, with the token in FAULTLINE_TOKEN");
  command.action(() => execute(command, definition, fields));
}

function documentsOf({ operation, documents = [] }: CommandDefinition): string[] {
  return operation.body ? [operation.body, ...documents] : [...documents];
}

function helpOf(
  { name, description, choices, repeats, defaultValue, type }: Field,
  definition: CommandDefinition,
): string {
  const remarks = [
    documentsOf(definition).includes(name) && "a file, or - for standard input",
    choices?.join(repeats ? "," : ", "),
    repeats && !choices && "may repeat",
    defaultValue !== undefined && type !== "boolean" && String(defaultValue) && `default ${defaultValue}`,
  ].filter(Boolean);
  return remarks.length > 0 ? `${description} (${remarks.join("; ")})` : description;
}

function argumentOf(field: Field, definition: CommandDefinition): Argument {
  const label = flagOf(field.name) + (field.repeats ? "..." : "");
  return new Argument(field.required ? `<${label}>` : `[${label}]`, helpOf(field, definition));
}

function optionOf(field: Field, definition: CommandDefinition): Option {
  const short = SHORT_FLAGS[field.name] ? `${SHORT_FLAGS[field.name]}, ` : "";
  const flag = flagOf(field.name);
  const help = helpOf(field, definition);
  if (field.type !== "boolean") {
    const placeholder = documentsOf(definition).includes(field.name) ? "file" : field.type === "number" ? "n" : "value";
    const option = new Option(`${short}--${flag} <${placeholder}>`, help);
    return option.argParser((text, earlier: string[] = []) => [...earlier, text]);
  }
  return field.defaultValue === true
    ? new Option(`--no-${flag}`, `Turn off: ${help}`)
    : new Option(`${short}--${flag}`, help);
}

async function readInput(
  command: Command,
  definition: CommandDefinition,
  fields: Field[],
): Promise<Record<string, unknown>> {
  const { name, operation } = definition;
  const values: Record<string, unknown> = {};
  for (const field of fields) {
    const position = operation.positional.indexOf(field.name);
    const given: string | string[] | boolean | undefined =
      position >= 0 ? command.processedArgs[position] : command.getOptionValue(field.name);
    if (given === undefined || (Array.isArray(given) && given.length === 0)) continue;
    values[field.name] = typeof given === "boolean" ? given : valueOfText(field, [given].flat());
  }
  for (const field of documentsOf(definition)) {
    const file = values[field];
    if (typeof file === "string") values[field] = await readDocument(file, field);
  }

  return parseInput(operation.input, values, {
    spell: (field) => (operation.positional.includes(field) ? `The ${flagOf(field)}` : `--${flagOf(field)}`),
    remedy: `See \`faultline ${name} --help\`.`,
  });
}

async function execute(command: Command, definition: CommandDefinition, fields: Field[]): Promise<void> {
  const input = await readInput(command, definition, fields);
  const session = createSession({ server: definition.defaultServer, ...command.optsWithGlobals() });
  try {
    const output = await definition.run(input, session).finally(session.close);
    if (output !== undefined) printAnswer(definition.operation, output, session.json);
    process.exitCode ??= definition.exitCode?.(output);
  } catch (error) {
    // Interrupted work fails in many ways, none of which is news to the person who pressed Ctrl-C.
    if (!session.interruption()) throw error;
    process.exitCode = session.interruption();
  }
}

/** Refuses the options that name a command or a file of this machine, for a request that goes to a server. */
export function refuseLocalOptions(operation: AnyOperation, input: Record<string, unknown>): void {
  const given = operation.local?.find((name) => input[name] !== undefined);
  if (!given) return;
  const problem = `--${flagOf(given)} applies only on this machine, so a server does not take it.`;
  throw new CallerError("bad-input", problem, "Leave out either it or --server.");
}
