import type { z } from "zod";
import { CallerError } from "../contract/errors.js";
import type { AnyOperation, Operation } from "../contract/operation.js";
import type { Session } from "./session.js";

interface TypedCommand<Input extends z.ZodObject, Output extends z.ZodType> {
  /** One word, or two for a subcommand such as `eval triage`. */
  name: string;
  operation: Operation<Input, Output>;
  /** Options that, like the operation's `body`, take a file whose text becomes their value. */
  documents?: readonly string[];
  /** Of a long list of options, those that help shows first. */
  mainOptions?: readonly string[];
  /** Offers `--server URL`, which `session.client()` then talks to. */
  remote?: boolean;
  defaultServer?: string;
  /** Runs the command. Load its implementation with `await import()`, so that other commands start without it. */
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

export const flagOf = (field: string): string => field.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

/** The fields whose value is the text of a file. */
export function documentsOf({ operation, documents = [] }: CommandDefinition): string[] {
  return operation.body ? [operation.body, ...documents] : [...documents];
}

/** Refuses the options that name a command or a file of this machine, for a request that goes to a server. */
export function refuseLocalOptions(operation: AnyOperation, input: Record<string, unknown>): void {
  const given = operation.local?.find((name) => input[name] !== undefined);
  if (!given) return;
  const problem = `--${flagOf(given)} applies only on this machine, so a server does not take it.`;
  throw new CallerError("bad-input", problem, "Leave out either it or --server.");
}
