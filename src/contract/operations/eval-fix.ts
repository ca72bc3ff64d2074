import { z } from "zod";
import { defineOperation } from "../operation.js";
import { describeUsage, usage } from "../run-events.js";
import { scopeFields } from "../scope.js";
import { concernCount, verdict } from "../validation.js";
import { counted } from "../wording.js";
import { patchFields, researchFields } from "./research.js";
import { LOCAL_TARGET_FIELDS, renderOutcome, targetOptions } from "./validation.js";

const share = z.number().nullable();

export const taskResult = z.object({
  id: z.string(),
  run: z.string().nullable(),
  verdict: verdict.nullable().describe("null if the task could not be run"),
  concernCount,
  problem: z.string().nullable().describe("Why it could not"),
  diff: z.string().nullable().describe("The best patch that built, if any"),
  attempts: z.number(),
  resolved: z.number().describe("The attempts that ended in crash-gone"),
  matches: z.boolean().optional().describe("Model-labelled: the best patch has the developer's cause and place"),
  filesExplored: share.describe("The mean for a trajectory"),
  fileRecall: share.describe("The mean share of the developer's files that an attempt's patch edits"),
  symbolOverlap: share.describe("The mean share of the definitions in the developer's message that a trajectory read"),
  commitOverlap: share.describe("The same for the commits in that message"),
  usage,
  seconds: z.number(),
});
export type TaskResult = z.infer<typeof taskResult>;

const evaluation = z.object({
  tasks: z.number(),
  passAtK: z.array(z.number()).describe("The share of all tasks resolved within 1, 2, ... attempts"),
  ...taskResult.pick({ filesExplored: true, fileRecall: true, symbolOverlap: true, commitOverlap: true }).shape,
  usage,
  seconds: z.number(),
  predictions: z.string(),
  results: z.array(taskResult),
  notes: z.array(z.string()),
});
export type FixEvaluation = z.infer<typeof evaluation>;

export const evalFix = defineOperation({
  summary: "Measure the agent on mined tasks, or on kBench's",
  description:
    "Indexes each task's revision and runs `fix` there, with the answer and all later commits hidden. Writes the " +
    "predictions file after each task, and resumes where it stopped. A task's own config and reproducer are used; " +
    "for one with none, the target given here.",
  example: "kbench.json --repo ~/src/linux --model MODEL --trajectories 5 --predictions out.json",
  positional: ["tasks"],
  local: ["tasks", "predictions", ...LOCAL_TARGET_FIELDS],
  input: z.object({
    tasks: z.array(z.string().min(1)).min(1).describe("Task files, or folders of them"),
    predictions: z.string().min(1).default("predictions.json").describe("The file to write: a map from id to diff"),
    only: z.array(z.string().min(1)).optional().describe("Only the tasks with these ids"),
    withholdTest: z
      .boolean()
      .default(false)
      .describe("Give the agent no reproducer, and judge its patch with it afterwards"),
    matchModel: z
      .string()
      .min(1)
      .optional()
      .describe("A model that says whether each patch mends what the developer's does"),
    repo: scopeFields.repo,
    ...researchFields,
    ...patchFields,
    ...targetOptions.shape,
  }),
  output: evaluation,
  render(answer, style) {
    const percent = (value: number | null): string => (value === null ? "n/a" : `${(value * 100).toFixed(1)}%`);
    const labelled = answer.results.filter(({ matches }) => matches !== undefined);
    const matching = labelled.filter(({ matches, verdict: outcome }) => matches && outcome === "crash-gone");
    const rows = [
      ...answer.passAtK.map((rate, index) => [`Crash resolved, pass@${index + 1}`, percent(rate)]),
      ...(labelled.length > 0 ? [["Resolved and matching", percent(matching.length / answer.tasks)]] : []),
      ["Files explored", answer.filesExplored?.toFixed(1) ?? "n/a"],
      ["Developer's files edited", percent(answer.fileRecall)],
      ["Developer's symbols read", percent(answer.symbolOverlap)],
      ["Developer's commits seen", percent(answer.commitOverlap)],
      ["Cost", describeUsage(answer.usage)],
      ["Time", `${answer.seconds.toFixed(0)} s`],
    ];
    return [
      ...answer.results.map(({ id, verdict: outcome, concernCount: concerns, problem, run }) =>
        outcome
          ? `${id} ${renderOutcome(outcome, concerns, style)} ${style.faint(`(run ${run})`)}`
          : `${id} ${style.warning(`not run: ${problem}`)}`,
      ),
      "",
      style.strong(`${counted(answer.tasks, "task")}; predictions in ${answer.predictions}`),
      ...rows.map(([name = "", value]) => `  ${name.padEnd(26)} ${value}`),
    ].join("\n");
  },
});
export type EvalFixInput = z.output<typeof evalFix.input>;
