import { existsSync } from "node:fs";
import type { LineEdit } from "../../contract/history-facts.js";
import type { QueryOutput } from "../../contract/queries.js";
import { ObjectReader } from "../../data/git/object-reader.js";
import type { Change } from "../../data/index/history/reader.js";
import { editAtOrBefore } from "./versions.js";

type Hunk = QueryOutput<"show">["hunks"][number];

export interface ContextRequest {
  repositoryPath: string;
  sha: string;
  changes: Change[];
  /** The number of context lines on each side of a hunk. */
  width: number;
}

/** Adds context lines to the hunks. They are read from the repository, since the index stores only changed lines. */
export async function withContext(hunks: Hunk[], request: ContextRequest): Promise<{ hunks: Hunk[]; notes: string[] }> {
  const { repositoryPath, sha, changes, width } = request;
  if (width === 0) return { hunks, notes: [] };
  const objects = existsSync(repositoryPath) ? new ObjectReader(repositoryPath, "contents") : undefined;
  const shown = [...hunks];
  const notes = new Set<string>();
  try {
    for (const { path, blob, oldBlob, edits = [] } of changes) {
      if (blob === 0 || oldBlob === 0 || !hunks.some((hunk) => hunk.path === path)) continue;
      const file = await objects?.read(`${sha}:${path}`).catch(() => undefined);
      if (!file) notes.add("Unchanged lines are missing where the repository is gone, or lacks the file.");
      const lines = file?.content.toString().replace(/\n$/, "").split("\n");
      for (const [at, hunk] of hunks.entries()) {
        if (lines && hunk.path === path) shown[at] = { ...hunk, ...linesAround(hunk, edits, lines, width) };
      }
    }
  } finally {
    await objects?.finish();
  }
  return { hunks: shown, notes: [...notes] };
}

/** The context lines of a hunk. A long edit is split into several hunks, and only its two ends get context. */
function linesAround(hunk: Hunk, edits: LineEdit[], lines: string[], width: number): Pick<Hunk, "before" | "after"> {
  const at = editAtOrBefore(edits, hunk.newStart);
  const [previous, edit, next] = [edits[at - 1], edits[at], edits[at + 1]];
  if (!edit) return {};
  const endOf = ({ newStart, newCount }: LineEdit): number => newStart + newCount;
  const between = (first: number, end: number): string[] => lines.slice(first - 1, end - 1);
  const opens = hunk.newStart === edit.newStart && hunk.oldStart === edit.oldStart;
  const closes =
    hunk.newStart + hunk.added.length === endOf(edit) &&
    hunk.oldStart + hunk.removed.length === edit.oldStart + edit.oldCount;
  const first = Math.max(edit.newStart - width, previous ? endOf(previous) + width : 1);
  return {
    before: opens ? between(first, edit.newStart) : [],
    after: closes ? between(endOf(edit), Math.min(endOf(edit) + width, next?.newStart ?? Infinity)) : [],
  };
}
