import { z } from "zod";
import { approach, probeResult } from "../experiments.js";
import { defineOperation, type Style } from "../operation.js";
import { answerFields, caseField, nameField, pageEndFields, pageFields, pathField, scopeFields } from "../scope.js";
import { concernCount, validation, verdict } from "../validation.js";
import { minuteOf } from "../wording.js";
import { OUTCOMES } from "./case-finish.js";
import { crashFields, triage } from "./crash.js";
import { renderProbes } from "./run.js";
import { LOCAL_TARGET_FIELDS, renderOutcome, renderValidation, targetFields } from "./validation.js";

const caseSummary = z.object({
  case: z.string().describe("Its id"),
  title: z.string().describe("The crash"),
  repo: z.string(),
  commit: z.string(),
  openedAt: z.string(),
  edited: z.array(z.string()).describe("The files that its edits change"),
  verdict: verdict.nullable().describe("Of the edits as they are now; null if those were not validated"),
  concernCount,
  outcome: z.enum(OUTCOMES).nullable().describe("null unless it was finished, and not edited since"),
});
export type CaseSummary = z.infer<typeof caseSummary>;

function renderSummary(summary: CaseSummary, style: Style): string {
  const { repo, title, openedAt, outcome, edited } = summary;
  const judged = summary.verdict ?? (edited.length > 0 ? "edited" : "open");
  const state = !outcome ? judged : outcome === "patch" ? `finished, ${judged}` : outcome;
  const when = style.faint(minuteOf(openedAt));
  return `${style.location(summary.case)} ${when} ${repo} ${renderOutcome(state, summary.concernCount, style)} ${title}`;
}

const briefing = z.string().describe("What can be built and run, triage's suspects, and where to start");

export const openCase = defineOperation({
  summary: "Start work on a crash",
  description:
    "Triages the report and saves it as a case, with the revision and the target. Gives the case's id, the first " +
    "suspects and their source. Nothing is built yet, and the repository is never written to.",
  example: "crash.txt --config .config --repro repro.c",
  positional: ["report"],
  body: "report",
  local: [...LOCAL_TARGET_FIELDS, "debug"],
  input: z.object({
    ...crashFields,
    ...scopeFields,
    laterFixes: z.boolean().default(true).describe("Use commits that the revision lacks"),
    ...targetFields,
  }),
  output: caseSummary.extend({ briefing, notes: answerFields.notes }),
  render: (opened, style) => `Opened case ${style.strong(opened.case)}.\n\n${opened.briefing}`,
});

export const listCases = defineOperation({
  summary: "List the cases",
  description: "Newest first, each with the verdict on its edits.",
  example: "--limit 5",
  positional: [],
  input: z.object(pageFields(20)),
  output: z.object({ results: z.array(caseSummary), ...pageEndFields, notes: answerFields.notes }),
  render: ({ results }, style) => results.map((listed) => renderSummary(listed, style)).join("\n") || "No cases.",
});

const caseStep = z.object({
  number: z.number(),
  at: z.string(),
  type: z.string().describe("Such as edit, experiment, trial, verdict or finish"),
  trajectory: z.number().describe("The attempt of `fix` that made it; 0 for the case's own"),
  text: z.string(),
});
export type CaseStep = z.infer<typeof caseStep>;

const stepDetail = z.object({
  diff: z.string().optional().describe("All the edits after an edit, or those that a verdict is on"),
  source: z.string().optional().describe("The test"),
  approach: approach.optional(),
  probes: z.array(probeResult).optional(),
  validation: validation.optional(),
  explanation: z.string().optional(),
  console: z.string().optional().describe("What the run or the build printed"),
  startsAt: z.number().optional().describe("Where in `console` the boot ends"),
});
export type StepDetail = z.infer<typeof stepDetail>;

function renderDetail(detail: StepDetail, style: Style): string {
  const { diff, source, explanation, console: printed, startsAt } = detail;
  const judged = detail.validation && renderValidation(detail.validation, style);
  const probes = renderProbes(detail, style).join("\n");
  const parts = [diff, source, judged, detail.approach?.summary, probes, explanation, printed?.slice(startsAt)];
  return parts.flatMap((part) => part?.trimEnd() || []).join("\n\n") || "Nothing more was kept of this step.";
}

export const showCase = defineOperation({
  summary: "Show what was done in a case",
  description: "Every edit, experiment and verdict so far. The id of a saved run of `fix` is a case's id too.",
  example: "3f9c2a1b",
  positional: ["case"],
  input: z.object({
    case: caseField,
    briefing: z.boolean().default(false).describe("Also the crash, and what opening the case gave"),
    step: z.number().int().min(1).optional().describe("A step's number: its console, its test or its diff"),
    triage: z.boolean().default(false).describe("In JSON, also the triage that the case was opened with"),
  }),
  output: caseSummary.extend({
    target: z
      .object({
        name: z.string().nullable().describe("In the config file"),
        kind: z.enum(["kernel", "program"]),
        hasReproducer: z.boolean(),
        takesTests: z.boolean(),
      })
      .nullable(),
    steps: z.array(caseStep),
    diff: z.string().describe("The edits as they are now"),
    validation: validation.nullable().describe("Of those edits"),
    explanation: z.string().nullable().describe("What the case was finished with"),
    patch: z.string().nullable().describe("The mail, if the case is finished with one"),
    briefing: briefing.optional(),
    detail: stepDetail.optional().describe("Of `step`"),
    triage: triage.output.optional(),
    notes: answerFields.notes,
  }),
  render: (shown, style) =>
    shown.detail
      ? renderDetail(shown.detail, style)
      : [
          renderSummary(shown, style),
          ...shown.steps.map(
            ({ number, at, text }) => `${String(number).padStart(3)} ${style.faint(minuteOf(at))} ${text}`,
          ),
          ...[shown.briefing, shown.patch].flatMap((text) => (text ? ["", text] : [])),
        ].join("\n"),
});

const sourceText = z.string().max(1_000_000);

export const editCase = defineOperation({
  summary: "Change the source in a case",
  description:
    "`replace` puts `text` in place of `old`. `rewrite` puts it in place of the definition `name`, or deletes that " +
    "if it is empty. `add` and `delete` are for a whole file. `undo` takes back the last edit. Edits add up, and " +
    "later reading sees them.",
  example: "3f9c2a1b replace fs/pipe.c --old 'n > max' --text 'n >= max'",
  positional: ["case", "action", "path"],
  input: z.object({
    case: caseField,
    action: z.enum(["replace", "rewrite", "add", "delete", "undo"]).describe("What to do"),
    path: pathField.optional().describe("A C or assembly file, from the top of the tree"),
    old: sourceText.min(1).optional().describe("Exact text that occurs once in the file, without line numbers"),
    name: nameField.optional().describe("A definition in the file"),
    text: sourceText.optional().describe("The new text"),
    line: z.number().int().min(1).optional().describe("A line of `old` or `name`, if that occurs twice"),
  }),
  output: z.object({ case: z.string(), diff: z.string().describe("Of this edit alone"), ...answerFields }),
  render: ({ diff }) => diff.replace(/^(diff --git|index|--- a\/).*\n/gm, ""),
});
export type Edit = Omit<z.output<typeof editCase.input>, "case">;

export const diffCase = defineOperation({
  summary: "Show a case's edits as one diff",
  description: "The diff is against the case's revision.",
  example: "3f9c2a1b",
  positional: ["case"],
  input: z.object({ case: caseField }),
  output: z.object({
    case: z.string(),
    diff: z.string(),
    patch: z.string().describe("The same, but as a quoted-printable mail if it holds bytes that are not UTF-8"),
    ...answerFields,
  }),
  render: ({ diff }) => diff || "There are no edits.",
});
