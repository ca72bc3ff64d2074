import { z } from "zod";
import { CallerError } from "./errors.js";
import { BODY_LIMIT_BYTES } from "./limits.js";

/** A repository, a revision or a commit. It becomes an argument of git, whose length the system limits. */
export const gitName = z.string().min(1).max(4096);

/** The fields that say which tree a question is about. */
export const scopeFields = {
  repo: gitName.optional().describe("An indexed repository; default: the current or the only one"),
  rev: gitName.optional().describe("An indexed tag, branch or commit; default: HEAD, or the newest indexed"),
};

export const caseField = z
  .string()
  .regex(/^[0-9a-f]{1,32}(\.[1-9]\d?)?$/, "expected an id such as 3f9c2a1b")
  .describe("The case's id");

/** The scope of a query, which may name a case in place of `repo` and `rev`. */
export const queryScopeFields = {
  ...scopeFields,
  case: caseField.optional().describe("A case: its revision is asked, and its edits are seen"),
};

/** The scope of a code query, which can also see the working tree or a patch. History queries cannot. */
export const codeScopeFields = {
  ...queryScopeFields,
  worktree: z.boolean().optional().describe("Lay the uncommitted and untracked files over HEAD"),
  patch: z.string().min(1).max(BODY_LIMIT_BYTES).optional().describe("A diff to lay over the revision"),
};

export interface Scope {
  repo?: string | undefined;
  rev?: string | undefined;
  patch?: string | undefined;
}

export interface CodeScope extends Scope {
  worktree?: boolean | undefined;
}

/** Whether a `repo` can only be a folder, and not the name of an index. */
export const isPath = (repo: string): boolean => /\/|^\.\.?$/.test(repo);

export const nameField = z.string().min(1).max(500);
export const pathField = z.string().min(1).max(4096);

export function pageFields(defaultLimit: number) {
  return {
    limit: z.number().int().min(0).default(defaultLimit).describe("Results to return; 0 for all"),
    cursor: z.string().optional().describe("The `next` of the page before"),
  };
}

export function foreignCursor(): CallerError {
  return new CallerError("bad-input", "The cursor is not one of ours.", "Pass the `next` of the page before.");
}

/** The metadata that every answer carries. */
export const answerFields = {
  repo: z.string(),
  commit: z.string().describe("The full hash of the revision that was asked"),
  notes: z.array(z.string()).describe("What was cut, skipped, unparsed or ambiguous"),
};

export const pageEndFields = {
  truncated: z.boolean().describe("More results exist"),
  next: z.string().nullable().describe("Pass as `cursor` for the next page"),
};

export const pagedAnswerFields = { ...answerFields, ...pageEndFields };

export const commitSummary = z.object({
  sha: z.string(),
  subject: z.string(),
  date: z.string().describe("The commit date, ISO 8601 in UTC"),
  author: z.string(),
});
export type CommitSummary = z.infer<typeof commitSummary>;
