import { setMaxListeners } from "node:events";
import type { QueryName, QueryOutput, QueryRequest } from "../contract/queries.js";

export type Ask = <Name extends QueryName>(
  name: Name,
  input: QueryRequest<Name>,
  signal: AbortSignal,
) => Promise<QueryOutput<Name>>;

const LOOKUPS = 300;
const LISTS = 60;
const LONGEST_MS = 5000;

/**
 * Asks about some functions of the largest indexed tree, because a thread's first queries are many times slower than
 * its later ones. What is wrong with an index is left for a caller's query to report.
 */
export async function warmUp(ask: Ask): Promise<void> {
  const signal = AbortSignal.timeout(LONGEST_MS);
  setMaxListeners(LOOKUPS + 4 * LISTS + 1, signal);
  try {
    const { results, notes } = await ask("revisions", {}, signal);
    const [largest] = results.toSorted((one, other) => (other.files ?? 0) - (one.files ?? 0));
    if (!largest) return;
    // A note may be of a branch that has moved, and asking for that one would index it.
    const scope = { repo: largest.repo, rev: (notes.length === 0 && largest.names[0]) || largest.commit };
    const found = await ask(
      "grep",
      { ...scope, pattern: "^static int \\w+\\(", path: ["*.c"], limit: LOOKUPS },
      signal,
    );
    const names = found.results.flatMap(({ text }) => /\w+(?=\()/.exec(text)?.[0] ?? []);
    // All at once, so that every thread gets some.
    const lists = names
      .slice(0, LISTS)
      .flatMap((name) => [
        ask("callers", { ...scope, name }, signal),
        ask("refs", { ...scope, name }, signal),
        ask("grep", { ...scope, pattern: `\\b${name}\\(` }, signal),
        ask("commits", { ...scope, pattern: name, limit: 1 }, signal),
      ]);
    await Promise.allSettled([...lists, ...names.map((name) => ask("def", { ...scope, name }, signal))]);
  } catch {}
}
