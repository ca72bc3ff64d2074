import { once } from "node:events";
import { grep, type Match, renderMatches } from "../contract/operations/search.js";
import { printableCopy, printableJson } from "../contract/printable.js";
import type { QueryInput } from "../contract/queries.js";
import type { Session } from "./session.js";
import { printAnswer, printNotes, styleOf } from "./terminal.js";

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Prints what `printAnswer` would, but as it is found: every line of a large tree would not fit in memory. */
export async function streamMatches(input: QueryInput<"grep">, session: Session): Promise<undefined> {
  const style = styleOf(process.stdout);
  // A match is printed once the next is known, since their context may overlap. `held` is the last two matches.
  let held: Match[] = [];
  const render = (matches: Match[], end: number): string =>
    renderMatches(printableCopy(matches), style, Math.max(0, held.length - 1), end);

  async function emit(results: object[]): Promise<void> {
    const matches = [...held, ...(results as Match[])];
    const text = session.json
      ? (held.length > 0 ? "," : '{"results":[') + printableJson(results).slice(1, -1)
      : render(matches, matches.length - 1);
    held = matches.slice(-2);
    if (text) await write(session.json ? text : `${text}\n`);
  }

  const answer = await (await session.evidence()).ask("grep", input, { emit });
  const { results: _, ...rest } = answer;
  if (held.length === 0) printAnswer(grep, answer, session.json);
  else if (session.json) await write(`],${printableJson(rest).slice(1)}\n`);
  else {
    await write(`${render(held, held.length)}\n`);
    printNotes(answer);
  }
  return undefined;
}
