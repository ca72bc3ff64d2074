import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { codeScopeFields, commitSummary, gitName, pagedAnswerFields, pageFields } from "../scope.js";
import { renderCommit } from "./history.js";
import { callSite, definitionSummary, renderCallSite, renderHeading } from "./symbols.js";

const sibling = z.object({
  name: z.string(),
  path: z.string(),
  line: z.number().describe("Of the code that is like what was changed, or else of the definition"),
  text: z.string(),
  reasons: z.array(z.string()),
});
export type Sibling = z.infer<typeof sibling>;

const earlierFix = commitSummary.extend({
  kind: z.enum(["fix", "revert"]),
  touched: z
    .enum(["removed-lines", "near-lines", "definition"])
    .describe(
      "It wrote lines that the change removes, changed lines beside the change, or changed the definition elsewhere",
    ),
});
export type EarlierFix = z.infer<typeof earlierFix>;

const reviewedDefinition = definitionSummary.extend({
  change: z.enum(["added", "modified", "moved", "removed"]).describe("One that was removed has its old lines"),
  signatureChanged: z.boolean(),
  callers: z.array(callSite.extend({ changed: z.boolean().describe("The change touches the caller too") })),
  moreCallers: z.boolean(),
  siblings: z.array(sibling).describe("Functions like it that were not changed alike"),
  moreSiblings: z.boolean(),
  earlierFixes: z.array(earlierFix),
  moreFixes: z.boolean(),
});
export type ReviewedDefinition = z.infer<typeof reviewedDefinition>;

const TOUCHED: Record<EarlierFix["touched"], string> = {
  "removed-lines": "wrote lines that this removes",
  "near-lines": "of these lines",
  definition: "elsewhere in it",
};

function renderReviewed(definition: ReviewedDefinition, style: Style): string {
  const { change, signatureChanged, callers, siblings, earlierFixes } = definition;
  const section = (heading: string, rows: string[], more: boolean): string[] =>
    rows.length === 0
      ? []
      : [`  ${heading}${more ? `, the first ${rows.length}` : ""}:`, ...rows.map((row) => row.replace(/^/gm, "    "))];
  const calls = callers.map((site) =>
    renderCallSite({ ...site, name: site.changed ? `${site.name} (changed)` : site.name }, style),
  );
  const alike = siblings.map(
    ({ name, path, line, text, reasons }) =>
      `${style.location(`${path}:${line}`)}: ${style.strong(name)}  ${style.faint(text.trim())}\n    ${reasons.join("; ")}`,
  );
  const fixes = earlierFixes.map(
    (fix) => `${renderCommit(fix, style)} ${style.warning(`[${fix.kind}, ${TOUCHED[fix.touched]}]`)}`,
  );
  return [
    `${renderHeading(definition, style)} ${style.warning(change + (signatureChanged ? ", with a new signature" : ""))}`,
    ...section(change === "removed" ? "Still called by" : "Callers", calls, definition.moreCallers),
    ...section("Siblings that were not changed alike", alike, definition.moreSiblings),
    ...section("Earlier fixes and reverts", fixes, definition.moreFixes),
  ].join("\n");
}

export const review = defineOperation({
  summary: "Gather what a reviewer asks of a patch or a range of commits",
  description:
    "Each definition that is changed, with its callers and how they call it, the siblings that were not changed " +
    "alike, and the earlier fixes and reverts of its lines. It judges nothing, and calls no model.",
  example: "main..topic",
  positional: ["range"],
  input: z.object({
    range: gitName
      .optional()
      .describe("A commit or FROM..TO; on the command line also a patch file, or - for standard input"),
    each: z
      .number()
      .int()
      .min(1)
      .max(1000)
      .default(8)
      .describe("The most callers, siblings and fixes of one definition"),
    ...codeScopeFields,
    patch: codeScopeFields.patch.describe("A diff or a mailed series against the revision, in place of `range`"),
    ...pageFields(20),
  }),
  output: z.object({
    baseCommit: z.string().nullable().describe("What the change starts from; null for a first commit"),
    results: z.array(reviewedDefinition),
    otherFiles: z.array(z.string()).describe("Changed files in which no definition changed"),
    ...pagedAnswerFields,
  }),
  render({ results, otherFiles }, style) {
    const others = otherFiles.length > 0 ? [`Also changed, in no definition: ${otherFiles.join(", ")}`] : [];
    return [...results.map((one) => renderReviewed(one, style)), ...others].join("\n\n") || "Nothing is changed.";
  },
});
