import { z } from "zod";
import { defineOperation } from "../operation.js";
import { commitSummary, pagedAnswerFields, pageFields, queryScopeFields } from "../scope.js";
import { firstTag } from "./causes.js";
import { renderCommit } from "./history.js";
import { pathFilter } from "./search.js";

export const missingFixes = defineOperation({
  summary: "List the fixes that a revision lacks",
  description:
    "Commits elsewhere in the repository that fix or revert something this revision contains, and of which it " +
    "holds no copy. Backports count as copies, in both directions. Newest first.",
  example: "--rev v6.1.90 --path net",
  positional: [],
  input: z.object({ path: pathFilter, ...queryScopeFields, ...pageFields(50) }),
  output: z.object({
    results: z.array(
      commitSummary.extend({
        firstTag,
        fixes: z.array(commitSummary).describe("The commits of this revision that it fixes or reverts"),
      }),
    ),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const lines = results.flatMap((fix) => [
      renderCommit(fix, style),
      ...fix.fixes.map((broken) => `    fixes ${renderCommit(broken, style)}`),
    ]);
    return lines.join("\n") || "No missing fixes are known.";
  },
});
