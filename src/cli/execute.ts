import type { Command } from "commander";
import { CallerError } from "../contract/errors.js";
import { fieldsOf, parseInput, valueOfText } from "../contract/fields.js";
import { type CommandDefinition, documentsOf, flagOf } from "./command.js";
import { readDocument } from "./read-document.js";
import { createSession } from "./session.js";
import { printAnswer } from "./terminal.js";

/** Runs a command whose arguments commander has parsed, prints its answer and sets the exit code. */
export async function execute(command: Command, definition: CommandDefinition): Promise<void> {
  const input = await readInput(command, definition);
  const session = createSession({ server: definition.defaultServer, ...command.optsWithGlobals() });
  try {
    const output = await definition.run(input, session).finally(session.close);
    if (output !== undefined) printAnswer(definition.operation, output, session.json);
    process.exitCode ??= definition.exitCode?.(output);
  } catch (error) {
    // Interrupted work fails in many ways, so after a signal the error is dropped and only the exit code is set.
    if (!session.interruption()) throw error;
    process.exitCode = session.interruption();
  }
}

async function readInput(command: Command, definition: CommandDefinition): Promise<Record<string, unknown>> {
  const { name, operation } = definition;
  const values: Record<string, unknown> = {};
  for (const field of fieldsOf(operation.input)) {
    const position = operation.positional.indexOf(field.name);
    const given: string | string[] | boolean | undefined =
      position >= 0 ? command.processedArgs[position] : command.getOptionValue(field.name);
    if (given === undefined || (Array.isArray(given) && given.length === 0)) continue;
    values[field.name] = typeof given === "boolean" ? given : valueOfText(field, [given].flat());
  }

  const piped = documentsOf(definition).filter((field) => values[field] === "-");
  if (piped.length > 1) {
    const problem = `Standard input cannot hold both the ${piped.join(" and the ")}.`;
    throw new CallerError("bad-input", problem, "Give one of them as a file.");
  }
  for (const field of documentsOf(definition)) {
    const file = values[field];
    if (typeof file === "string")
      values[field] = await readDocument(file, field, field === "patch" && operation.appliesPatch);
  }

  return parseInput(operation.input, values, {
    spell: (field) => (operation.positional.includes(field) ? `The ${flagOf(field)}` : `--${flagOf(field)}`),
    remedy: `See \`faultline ${name} --help\`.`,
  });
}
