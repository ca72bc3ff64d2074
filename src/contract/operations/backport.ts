import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { answerFields, gitName, scopeFields } from "../scope.js";
import { validation } from "../validation.js";
import { researchFields, runFields } from "./research.js";
import { LOCAL_TARGET_FIELDS, renderValidation, targetFields } from "./validation.js";

export const MOST_COMMITS = 500;
const CONFLICT_LINES_SHOWN = 60;

const commit = z.object({ sha: z.string(), subject: z.string() });
export type NamedCommit = z.infer<typeof commit>;

const conflict = z.object({
  path: z.string(),
  line: z
    .number()
    .nullable()
    .describe("In the branch, with the patches before this one; null if there is no such line"),
  definition: z.string().nullable(),
  reason: z.string(),
  text: z.string().describe("The three versions between conflict markers; empty if it is not a conflict of lines"),
  causes: z.array(
    commit.extend({
      side: z.enum(["upstream", "branch"]).describe("The side that has this commit; the other lacks it"),
    }),
  ),
});
export type ShownConflict = z.infer<typeof conflict>;

const result = commit.extend({
  status: z.enum(["present", "clean", "adapted", "conflict"]),
  patch: z.string().nullable().describe("A mail for `git am`; null if the commit is present or conflicts"),
  as: z.string().nullable().describe("If it is present: the branch's copy, where one is known"),
  adaptations: z.array(z.string()).describe("How the patch differs from upstream's"),
  warnings: z.array(z.string()),
  laterFixes: z.array(commit).describe("Commits that fix or revert it, and that neither the branch nor the series has"),
  conflicts: z.array(conflict),
  case: z.string().nullable().describe("The case in which a model worked on it"),
});
export type BackportResult = z.infer<typeof result>;

const { paper: _, without: __, ...modelFields } = researchFields;

const name = ({ sha, subject }: NamedCommit, style: Style): string => `${style.location(sha.slice(0, 12))} ${subject}`;

export function renderConflict(
  { path, line, definition, reason, text, causes }: ShownConflict,
  style: Style,
): string[] {
  const lines = text.split("\n").slice(0, -1);
  const cut = lines.length - CONFLICT_LINES_SHOWN;
  return [
    `  ${style.location(line ? `${path}:${line}` : path)}${definition ? `, in ${definition}` : ""}: ${reason}`,
    ...lines.slice(0, CONFLICT_LINES_SHOWN).map((shown) => `    ${shown}`),
    ...(cut > 0 ? [style.faint(`    [${cut} more lines are in the JSON]`)] : []),
    ...causes.map(
      (cause) => `    only ${cause.side === "branch" ? "the branch" : "upstream"} has ${name(cause, style)}`,
    ),
  ];
}

export const backport = defineOperation({
  summary: "Carry upstream commits over to a branch, as a series for git am",
  description:
    "Skips what the revision holds, follows renamed files and moved functions, and places each hunk by the structure " +
    "of the code. What is left is a conflict, with the commits that caused it and the prerequisites that would end " +
    "it. With a model, the agent resolves conflicts; with a target, the series is built and validated. The " +
    "repository is not written to. It exits 1 if a conflict is left or the series fails.",
  example: "1e1d64d665 --rev zfs-2.3.6 --with-prerequisites -o series.mbox",
  positional: ["sha"],
  local: LOCAL_TARGET_FIELDS,
  input: z.object({
    sha: z.array(gitName).min(1).max(MOST_COMMITS).describe("An upstream commit, or a range FROM..TO"),
    ...scopeFields,
    withPrerequisites: z
      .boolean()
      .default(false)
      .describe("Put the prerequisites in the series, and not only name them"),
    maxPrerequisites: z
      .number()
      .int()
      .min(0)
      .max(50)
      .default(8)
      .describe("The most prerequisites to find for a commit"),
    laterFixes: z.boolean().default(true).describe("Warn of later commits that fix or revert these"),
    report: z.string().optional().describe("With a target: a crash report that the unpatched build's crash must match"),
    ...targetFields,
    ...modelFields,
    fresh: runFields.fresh,
  }),
  output: z.object({
    results: z.array(result).describe("In the order to apply"),
    prerequisites: z
      .array(commit.extend({ for: z.string().describe("The commit that needs it") }))
      .describe("Upstream commits with which one that does not fit does, in the order to apply"),
    patch: z.string().nullable().describe("The results' patches as one mailbox"),
    validation: validation.nullable().describe("Of the whole series; null if it was not built"),
    ...answerFields,
  }),
  render({ results, prerequisites, patch, validation: validated }, style) {
    const lines = results.flatMap((row) => {
      const needed = prerequisites.filter((other) => other.for === row.sha);
      const isOffer = needed.some(({ sha }) => !results.some((other) => other.sha === sha));
      const copy = row.as && row.as !== row.sha ? style.faint(` (as ${row.as.slice(0, 12)})`) : "";
      return [
        `${style.strong(row.status.padEnd(8))} ${name(row, style)}${copy}`,
        ...row.adaptations.map((text) => `  ${text}`),
        ...row.conflicts.flatMap((shown) => renderConflict(shown, style)),
        ...row.warnings.map((text) => style.warning(`  warning: ${text}`)),
        ...needed.map((other) => `  needs ${name(other, style)}`),
        ...(isOffer ? ["  --with-prerequisites adds what it needs to the series."] : []),
        ...(row.case ? [style.faint(`  The model's work is in case ${row.case}.`)] : []),
      ];
    });
    // The mails come first, so that `git am` takes the whole output.
    return [...(patch ? [patch] : []), ...lines, ...(validated ? ["", renderValidation(validated, style)] : [])].join(
      "\n",
    );
  },
});
export type BackportInput = z.output<typeof backport.input>;
export type BackportAnswer = z.output<typeof backport.output>;
