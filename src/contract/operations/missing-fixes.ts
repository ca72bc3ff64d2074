import { z } from "zod";
import { BODY_LIMIT_BYTES } from "../limits.js";
import { defineOperation } from "../operation.js";
import { commitSummary, gitName, pagedAnswerFields, pageFields, queryScopeFields } from "../scope.js";
import { firstTag } from "./causes.js";
import { renderCommit } from "./history.js";
import { pathFilter } from "./search.js";

export const COPY_MATCHES = ["ancestor", "trailer", "patch-id", "author-subject", "lines"] as const;
export type CopyMatch = (typeof COPY_MATCHES)[number];

export const HOW_PRESENT: Record<CopyMatch, string> = {
  ancestor: "it is in the revision's history",
  trailer: "a trailer says so",
  "patch-id": "the same patch",
  "author-subject": "by author and subject",
  lines: "its lines are there",
};

export const missingFixes = defineOperation({
  summary: "List the fixes that a revision lacks",
  description:
    "With `upstream`, every commit of it that this revision lacks, the most needed first, with reasons. Without, " +
    "the commits of any branch that say they fix or revert something here, newest first. A commit is not listed if " +
    "the revision holds a copy that was not reverted, or already has its lines. With `commit`, whether it does.",
  example: "--rev v6.1.90 --upstream master --config .config",
  positional: [],
  input: z.object({
    upstream: gitName.optional().describe("The branch, tag or commit to take fixes from"),
    commit: z.array(gitName).optional().describe("Answer for this commit only: it is either a result or `present`"),
    path: pathFilter,
    config: z
      .string()
      .min(1)
      .max(BODY_LIMIT_BYTES)
      .optional()
      .describe("A kernel's .config: only commits to what it builds"),
    ...queryScopeFields,
    ...pageFields(50),
  }),
  output: z.object({
    results: z.array(
      commitSummary.extend({
        branch: z.string().nullable().describe("A branch that holds the commit; null if only a tag does"),
        firstTag,
        reasons: z.array(z.string()).describe("Why the revision needs it, and what speaks against it"),
        fixes: z.array(commitSummary).describe("The commits of this revision that it fixes or reverts"),
      }),
    ),
    present: z
      .array(
        z.object({
          sha: z.string(),
          as: z.string().nullable().describe("The revision's copy; null if only the lines are there"),
          how: z.enum(COPY_MATCHES),
        }),
      )
      .describe("Those of `commit` that the revision already holds"),
    ...pagedAnswerFields,
  }),
  render({ results, present }, style) {
    const lines = results.flatMap((fix) => [
      `${renderCommit(fix, style)} ${style.faint(`[${fix.branch ?? fix.firstTag ?? "no branch"}]`)}`,
      ...fix.reasons.map((reason) => `    ${reason}`),
    ]);
    for (const { sha, as, how } of present) {
      const copy = as && as !== sha ? ` as ${style.location(as.slice(0, 12))}` : "";
      lines.push(`${style.location(sha.slice(0, 12))} is present${copy} ${style.faint(`(${HOW_PRESENT[how]})`)}`);
    }
    return lines.join("\n") || "No missing fixes are known.";
  },
});
