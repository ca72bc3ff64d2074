import { z } from "zod";
import { defineOperation } from "../operation.js";
import { answerFields, scopeFields } from "../scope.js";

const place = z.number().nullable().describe("The rank of the first right answer, from 1; null if none is right");
const ranks = z.object({ file: place, function: place, commit: place.optional() });
export type Ranks = z.infer<typeof ranks>;

const measure = z.object({
  name: z.string(),
  cases: z.number(),
  triage: z.number().describe("Percent of cases"),
  baseline: z.number().nullable(),
});
export type Measure = z.infer<typeof measure>;

export function renderMeasures(measures: Measure[]): string {
  const row = (name: string, ...cells: string[]): string =>
    name.padEnd(44) + cells.map((cell) => cell.padStart(10)).join("");
  const rows = measures.map(({ name, cases, triage, baseline }) =>
    row(name, String(cases), baseline?.toFixed(1) ?? "-", triage.toFixed(1)),
  );
  return [row("Percent of cases", "Cases", "Baseline", "Triage"), ...rows].join("\n");
}

export const evalTriage = defineOperation({
  summary: "Measure triage on a repository's own past crashes",
  description:
    "Finds commits that quote a stack trace and change one to three C files, triages each trace at the commit's " +
    "parent, and scores the answer against what the commit changed and named as its cause. The baseline reads the " +
    "stack in order and blames its files. The parents' code is added to the index, which takes most of the time.",
  example: "--repo ovs --cases 100",
  positional: [],
  input: z.object({
    cases: z.number().int().min(0).default(50).describe("How many of the newest cases; 0 for all"),
    ...scopeFields,
  }),
  output: z.object({
    measures: z.array(measure),
    cases: z.array(
      z.object({
        fix: z.string().describe("The hash of the commit that fixed it"),
        subject: z.string(),
        triage: ranks,
        baseline: ranks,
      }),
    ),
    ...answerFields,
  }),
  render: ({ measures }) =>
    measures.length > 0 ? renderMeasures(measures) : "No commit quotes a stack trace and changes one to three C files.",
});
