import type { z } from "zod";

/** Emphasis for rendered text: colour on a terminal, nothing elsewhere. The front end sanitises untrusted text. */
export interface Style {
  strong(text: string): string;
  faint(text: string): string;
  location(text: string): string;
  warning(text: string): string;
}

const unchanged = (text: string): string => text;
export const PLAIN: Style = { strong: unchanged, faint: unchanged, location: unchanged, warning: unchanged };

type FieldName<Input extends z.ZodObject> = keyof Input["shape"] & string;

/** The one definition from which a route, an OpenAPI entry, an MCP tool, a command and an agent tool are made. */
export interface Operation<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
  Local extends FieldName<Input> = FieldName<Input>,
> {
  /** One line, for lists of commands. */
  summary: string;
  /** What a person or a model needs in order to choose the operation and read its answer. */
  description: string;
  /** The arguments of a typical command line, without `faultline NAME`. */
  example: string;
  /** Fields are strings, numbers, booleans, enums or string arrays, so that each front end can parse them from text. */
  input: Input;
  output: Output;
  /** Fields given by position on the command line, in order. */
  positional: readonly FieldName<Input>[];
  /** The field that holds a document: a file argument on the command line, and the body of a POST over HTTP. */
  body?: FieldName<Input>;
  /** Set if the `patch` field is applied to files, so that its non-UTF-8 bytes have to be preserved. */
  appliesPatch?: boolean;
  /** Fields that name a command or a local file. No remote caller gets them. */
  local?: readonly Local[];
  /** The answer as text, without its `notes`, which each front end prints itself. */
  render(output: z.output<Output>, style: Style): string;
}

export function defineOperation<
  Input extends z.ZodObject,
  Output extends z.ZodType,
  Local extends FieldName<Input> = never,
>(operation: Operation<Input, Output, Local>): Operation<Input, Output, Local> {
  return operation;
}

/** An operation's input as a client writes it: with defaults left out, and no local field. */
export type RemoteRequest<Defined extends AnyOperation> = Defined extends AnyOperation
  ? Omit<z.input<Defined["input"]>, NonNullable<Defined["local"]>[number]>
  : never;

/** An operation of unknown shape, for the front ends that treat all operations alike. */
export interface AnyOperation extends Omit<Operation, "positional" | "body" | "local"> {
  positional: readonly string[];
  body?: string;
  local?: readonly string[];
}

/** The parts of an operation that an HTTP route needs. */
export type Endpoint = Omit<AnyOperation, "example" | "positional" | "render">;
