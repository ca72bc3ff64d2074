import { z } from "zod";
import { defineOperation } from "../operation.js";
import { commitSummary, gitName, pagedAnswerFields, pageFields, queryScopeFields } from "../scope.js";
import { firstTag } from "./causes.js";
import { renderCommit } from "./history.js";
import { pathFilter } from "./search.js";

export const COPY_EVIDENCE = ["ancestor", "trailer", "patch-id", "author-subject", "lines"] as const;
export type CopyEvidence = (typeof COPY_EVIDENCE)[number];

const HOW_PRESENT: Record<CopyEvidence, string> = {
  ancestor: "it is in the revision's history",
  trailer: "a trailer says so",
  "patch-id": "the same patch",
  "author-subject": "by author and subject",
  lines: "its lines are there",
};

export const missingFixes = defineOperation({
  summary: "List the fixes that a revision lacks",
  description:
    "Commits elsewhere in the repository that fix or revert something this revision contains, and of which it " +
    "holds no copy. Backports count as copies, in both directions. Newest first.",
  example: "--rev v6.1.90 --path net",
  positional: [],
  input: z.object({
    commit: z.array(gitName).optional().describe("Answer for this commit only: it is either a result or `present`"),
    path: pathFilter,
    ...queryScopeFields,
    ...pageFields(50),
  }),
  output: z.object({
    results: z.array(
      commitSummary.extend({
        firstTag,
        fixes: z.array(commitSummary).describe("The commits of this revision that it fixes or reverts"),
      }),
    ),
    present: z
      .array(
        z.object({
          sha: z.string(),
          as: z.string().nullable().describe("The revision's copy; null if only the lines are there"),
          how: z.enum(COPY_EVIDENCE),
        }),
      )
      .describe("Those of `commit` that the revision already holds"),
    ...pagedAnswerFields,
  }),
  render({ results, present }, style) {
    const lines = results.flatMap((fix) => [
      renderCommit(fix, style),
      ...fix.fixes.map((broken) => `    fixes ${renderCommit(broken, style)}`),
    ]);
    for (const { sha, as, how } of present) {
      const copy = as && as !== sha ? ` as ${style.location(as.slice(0, 12))}` : "";
      lines.push(`${style.location(sha.slice(0, 12))} is present${copy} ${style.faint(`(${HOW_PRESENT[how]})`)}`);
    }
    return lines.join("\n") || "No missing fixes are known.";
  },
});
