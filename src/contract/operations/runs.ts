import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { describeEvent, runEvent } from "../run-events.js";
import { pageEndFields, pageFields } from "../scope.js";
import { concernCount, verdict } from "../validation.js";
import { minuteOf } from "../wording.js";
import { refute, reproduce } from "./experiments.js";
import { ask, fix } from "./research.js";
import { renderOutcome } from "./validation.js";

/** These fields are stored in `run.json`, so changing them changes that file's format. */
export const runRecord = z.object({
  id: z.string(),
  kind: z.enum(["fix", "ask", "reproduce", "refute", "backport"]),
  title: z.string().describe("The crash or the question"),
  repo: z.string(),
  commit: z.string(),
  model: z.string().nullable(),
  startedAt: z.string(),
  status: z.enum(["running", "unfinished", "finished"]).describe("The same command resumes an unfinished run"),
  verdict: verdict.nullable(),
});
const runSummary = runRecord.extend({ concernCount });
export type RunSummary = z.infer<typeof runSummary>;

function renderSummary(saved: RunSummary, style: Style): string {
  const { id, kind, title, repo, startedAt, status } = saved;
  const outcome = status === "finished" ? (saved.verdict ?? status) : status;
  const when = style.faint(minuteOf(startedAt));
  return `${style.location(id)} ${when} ${kind} ${repo} ${renderOutcome(outcome, saved.concernCount, style)} ${title}`;
}

export const runs = defineOperation({
  summary: "List the saved runs of fix, ask, reproduce, refute and backport",
  description: "Every saved run, newest first, with its status and verdict.",
  example: "--limit 5",
  positional: [],
  input: z.object(pageFields(20)),
  output: z.object({ results: z.array(runSummary), ...pageEndFields, notes: z.array(z.string()) }),
  render: ({ results }, style) =>
    results.map((saved) => renderSummary(saved, style)).join("\n") || "No runs are saved.",
});

export type RunPage = z.infer<typeof runs.output>;

const runAnswer = z.union([fix.output, ask.output, reproduce.output, refute.output]);
export type RunAnswer = z.infer<typeof runAnswer>;

function renderAnswer(answer: RunAnswer, style: Style): string {
  if ("verdict" in answer) return `${answer.findings}\n${fix.render(answer, style)}`;
  if ("answer" in answer) return ask.render(answer, style);
  return "refuted" in answer ? refute.render(answer, style) : reproduce.render(answer, style);
}

export const showRun = defineOperation({
  summary: "Show a saved run: its steps, its findings and its patch",
  description: "Everything that a run has done so far. With `--json`, each action comes with its full result.",
  example: "3f9c2a1b",
  positional: ["id"],
  input: z.object({ id: z.string().min(1).describe("A run's id, or the start of one") }),
  output: runSummary.extend({
    events: z.array(runEvent),
    result: runAnswer.nullable(),
    notes: z.array(z.string()),
  }),
  render({ events, result, ...summary }, style) {
    const steps = events.flatMap((event) => describeEvent(event) ?? []);
    const outcome = result && renderAnswer(result, style);
    return [renderSummary(summary, style), ...steps, ...(outcome ? ["", outcome] : [])].join("\n");
  },
});
export type Run = z.infer<typeof showRun.output>;
