import type { QueryOutput } from "../contract/queries.js";
import { textOf } from "../parse/diff/bytes.js";
import { parseDiff } from "../parse/diff/parse-diff.js";
import type { Case } from "./case.js";

export type Definition = QueryOutput<"def">["results"][number];

/** The functions that the edits change or add, as they are with the edits. */
export async function changedFunctions(current: Case): Promise<Definition[]> {
  const found: Definition[] = [];
  for (const { path, hunks } of parseDiff(textOf(current.saved.diff()))) {
    const changed = hunks.flatMap(({ lines }) => lines.filter(({ kind }) => kind !== "context"));
    for (const { newLine: line } of changed) {
      if (found.some((known) => known.path === path && known.startLine <= line && line <= known.endLine)) continue;
      // The query fails for a file that the edits delete, so a failure counts as no result.
      const { results } = await current.query("at", { location: `${path}:${line}` }).catch(() => ({ results: [] }));
      found.push(...results.filter(({ kind }) => kind === "function").slice(0, 1));
    }
  }
  return found;
}
