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
 * Runs sample queries on the largest indexed tree, because a thread's first queries are many times slower than its
 * later ones. Errors are ignored: a real query will report any problem with the index.
 */
export async function warmUp(ask: Ask): Promise<void> {
  const signal = AbortSignal.timeout(LONGEST_MS);
  setMaxListeners(LOOKUPS + 4 * LISTS + 1, signal);
  try {
    const { results, notes } = await ask("revisions", {}, signal);
    const [largest] = results.toSorted((one, other) => (other.files ?? 0) - (one.files ?? 0));
    if (!largest) return;
    // If there are notes, a branch may have moved, and querying it by name would index it. So the hash is used then.
    const scope = { repo: largest.repo, rev: (notes.length === 0 && largest.names[0]) || largest.commit };
    const found = await ask(
      "grep",
      { ...scope, pattern: "^static int \\w+\\(", path: ["*.c"], limit: LOOKUPS },
      signal,
    );
    const names = found.results.flatMap(({ text }) => /\w+(?=\()/.exec(text)?.[0] ?? []);
    // The queries are sent all at once, so that every thread gets some.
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
