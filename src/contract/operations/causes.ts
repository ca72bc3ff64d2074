import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { answerFields, commitSummary, pagedAnswerFields, pageFields, queryScopeFields } from "../scope.js";
import { allField, renderCommit, shaField } from "./history.js";

export const RELATIONS = [
  "fixes",
  "fixed-by",
  "reverts",
  "reverted-by",
  "backport-of",
  "backported-as",
  "cites",
  "cited-by",
] as const;
export type Relation = (typeof RELATIONS)[number];

export const firstTag = z.string().nullable().describe("The oldest tag that holds the commit");

export const links = defineOperation({
  summary: "Show what a commit fixed, and what fixed, reverted or backported it",
  description:
    "A commit's links in both directions, from `Fixes:` tags, reverts, backport marks and hashes in prose; the " +
    "first tag that holds it; and for each indexed revision whether it is affected, fixed or reverted there.",
  example: "8cefc107ca54 --all",
  positional: ["sha"],
  input: z.object({ sha: shaField, all: allField, ...queryScopeFields }),
  output: z.object({
    ...commitSummary.shape,
    firstTag,
    results: z.array(
      commitSummary.extend({
        relation: z.enum(RELATIONS),
        by: z.enum(["hash", "subject"]).describe("How the message named the other commit"),
        firstTag,
      }),
    ),
    mentions: z
      .array(z.object({ hash: z.string(), sha: z.string().nullable() }))
      .describe("Each hash in the message, and the commit that it stands for here; null if there is none"),
    revisions: z.array(
      z.object({
        rev: z.string(),
        status: z
          .enum(["absent", "present", "affected", "fixed", "reverted"])
          .describe(
            "Each but absent holds the commit or a backport. present: no fix is known; affected: one is lacking",
          ),
        missing: z.array(z.string()).describe("Known fixes of the commit that this revision lacks"),
      }),
    ),
    ...answerFields,
  }),
  render(answer, style) {
    const tagged = (tag: string | null): string => (tag ? ` ${style.faint(`[${tag}]`)}` : "");
    return [
      renderCommit(answer, style) + tagged(answer.firstTag),
      ...answer.results.map(
        (link) => `  ${link.relation.padEnd(13)} ${renderCommit(link, style)}${tagged(link.firstTag)}`,
      ),
      ...answer.revisions.map(({ rev, status, missing }) => {
        const lacking = missing.length > 0 ? `, lacks ${missing.map((sha) => sha.slice(0, 12)).join(" ")}` : "";
        return `  in ${rev}: ${status}${lacking}`;
      }),
    ].join("\n");
  },
});

const suspects = z.object({
  results: z.array(commitSummary.extend({ score: z.number(), reasons: z.array(z.string()) })),
  ...pagedAnswerFields,
});

function renderSuspects({ results }: z.infer<typeof suspects>, style: Style): string {
  const lines = results.flatMap((commit) => [
    renderCommit(commit, style),
    ...commit.reasons.map((reason) => `    ${style.faint(reason)}`),
  ]);
  return lines.join("\n") || "No suspect found.";
}

export const introduced = defineOperation({
  summary: "Rank the commits that caused the bug that a commit fixes",
  description:
    "Given a fix, ranks the earlier commits that introduced its bug, from the origin of the lines that it changes " +
    "and of those around them. The fix's own `Fixes:` tag is not read; `links` shows that.",
  example: "189b0ddc2451",
  positional: ["sha"],
  input: z.object({ sha: shaField, all: allField, ...queryScopeFields, ...pageFields(5) }),
  output: suspects,
  render: renderSuspects,
});

export const introducedByDiff = defineOperation({
  summary: "Rank the commits that caused the bug that a diff fixes",
  description: "As `introduced`, for a fix that is not committed: a unified diff against the revision.",
  example: "fix.patch --rev v6.1",
  positional: ["diff"],
  body: "diff",
  input: z.object({
    diff: z.string().min(1).describe("A unified diff or a mailed patch"),
    ...queryScopeFields,
    ...pageFields(5),
  }),
  output: suspects,
  render: renderSuspects,
});
