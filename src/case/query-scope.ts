import { CallerError } from "../contract/errors.js";
import { type QueryName, takesPatch } from "../contract/queries.js";
import type { CodeScope } from "../contract/scope.js";
import { findCase } from "../data/cases/find-case.js";
import { textOf } from "../parse/diff/bytes.js";
import { pathsOf } from "../patch/changes.js";

/** A query's input with the case's revision and edits in place of its id, and what the answer has to say of that. */
export function scopeByCase<Input extends object>(
  home: string,
  name: QueryName,
  input: Input,
  id: string,
): { input: Input; remarks: string[] } {
  const { rev, patch, worktree }: CodeScope = input;
  if (rev || patch || worktree) {
    throw new CallerError(
      "bad-input",
      "A case has its own revision and edits.",
      "Leave out `rev`, `patch` and `worktree`, or `case`.",
    );
  }
  const saved = findCase(home, id);
  const { repo, commit } = saved.record.triage;
  const { laterFixes } = saved.record;
  const { all, range } = input as { all?: boolean; range?: string };
  if (!laterFixes && (all || range || name === "missing-fixes" || name === "compare")) {
    throw new CallerError("forbidden", "This case hides the commits that its revision lacks.", "Ask without the case.");
  }
  const scoped = { ...input, ...(!laterFixes && { laterFixes }), repo, rev: commit };
  const diff = saved.diff();
  if (!diff) return { input: scoped, remarks: [] };
  const edits = `the case's edits to ${pathsOf(diff).join(", ")}`;
  if (!takesPatch(name)) return { input: scoped, remarks: [`This is without ${edits}, which no commit holds.`] };
  return { input: { ...scoped, patch: textOf(diff) }, remarks: [`This is with ${edits}.`] };
}
