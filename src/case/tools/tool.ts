import type { z } from "zod";
import type { Crash } from "../../contract/crash.js";
import type { Revision } from "../../patch/revision.js";

/** Lines of a file that were shown. */
export interface Excerpt {
  path: string;
  name?: string;
}

/** A tool's answer, and what it showed. */
export interface ToolAnswer {
  text: string;
  excerpts?: Excerpt[] | undefined;
  commits?: string[] | undefined;
}

/** What the reading tools read: a case, or for `ask` a bare revision. */
export interface Reader extends Revision {
  /** Whether commits that the revision lacks may be shown. */
  laterFixes: boolean;
  /** The files nearest to the crash, which searches try first. */
  nearFiles: string[];
  /** The crash, if its line numbers are valid for this file. */
  crashToMark(path: string): Crash | undefined;
  /** A diff that turns the revision's file into that of another commit. */
  otherVersion(path: string, rev: string): Promise<{ commit: string; patch: string | undefined }>;
}

/** A tool as our agent and MCP both offer it. MCP adds the case's id to its input. */
export interface ToolDefinition {
  name: string;
  description: string;
  input: z.ZodObject;
}

export interface ReadingTool<Input extends z.ZodObject = z.ZodObject> extends ToolDefinition {
  input: Input;
  answer(input: z.output<Input>, reader: Reader): Promise<ToolAnswer>;
}

export const defineReadingTool = <Input extends z.ZodObject>(tool: ReadingTool<Input>): ReadingTool<Input> => tool;
