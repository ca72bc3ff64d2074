import { type AnyOperation, PLAIN } from "../../contract/operation.js";
import { printable, printableCopy } from "../../contract/printable.js";

/** About 6,000 tokens of source: a small part of a model's context, and below where common MCP clients truncate. */
export const TOOL_TEXT_LIMIT = 20_000;
const LONGEST_LINE = 1000;

interface Answer {
  repo?: string;
  commit?: string;
  notes?: string[];
  next?: string | null;
  results?: unknown[];
}

function render(operation: AnyOperation, answer: Answer): string {
  return operation
    .render(answer, PLAIN)
    .split("\n")
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)} [line cut]` : line))
    .join("\n");
}

/** An answer as text for a model: its revision, its rendering cut to the limit, and notes on what was left out. */
export function toolText(operation: AnyOperation, output: unknown): string {
  return framedText(render(operation, printableCopy(output) as Answer), output as Answer);
}

export function framedText(text: string, output: Answer): string {
  const answer = printableCopy({ ...output, results: [] });
  const body = printable(text);
  const cut = body.length > TOOL_TEXT_LIMIT;
  return [
    answer.repo && answer.commit && `[${answer.repo} at ${answer.commit.slice(0, 12)}]`,
    cut ? body.slice(0, body.lastIndexOf("\n", TOOL_TEXT_LIMIT)) : body,
    cut && "[Cut for length. Ask for less, or for a range of lines.]",
    ...(answer.notes ?? []).map((note) => `Note: ${note}`),
    answer.next && `[There is more: call again with cursor "${answer.next}".]`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Asks for smaller pages until one fits, so that a long answer ends at a cursor and not in the middle. */
export async function fittedToolText(
  operation: AnyOperation,
  input: Record<string, unknown>,
  ask: (input: Record<string, unknown>) => Promise<Answer>,
): Promise<string> {
  let limit = input.limit as number | undefined;
  for (;;) {
    const answer = await ask({ ...input, limit });
    const { length } = render(operation, answer);
    const shown = answer.results?.length ?? limit ?? 1;
    if (length <= TOOL_TEXT_LIMIT || limit === undefined || Math.min(shown, limit) <= 1) {
      return toolText(operation, answer);
    }
    limit = Math.max(1, Math.floor((0.8 * Math.min(shown, limit) * TOOL_TEXT_LIMIT) / length));
  }
}
