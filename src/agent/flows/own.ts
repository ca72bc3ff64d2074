import { prompt, quoted } from "../../case/prompts.js";
import { canReproduce, canTest } from "../../case/target.js";
import { WORK_TOOLS } from "../../case/tools/index.js";
import { textOf } from "../../parse/diff/bytes.js";
import { runLoop } from "../loop.js";
import { readingTools } from "../tool.js";
import { analyse } from "./analysis.js";
import { type Result, Work } from "./own-tools.js";
import { enter, strategies, type Trajectory, type TrajectoryResult } from "./trajectory.js";

/** A try takes three steps: to edit, to read the verdict, and to finish. */
const STEPS_OF_A_TRY = 3;
const STEPS_TO_REPRODUCE = 8;
/** The share of the run's tokens and time for writing the patch. The rest is for the review. */
const SHARE = 0.85;

/** Our flow: one conversation reads, edits, validates and finishes, and a second one reviews its patch. */
export async function ownFlow(trajectory: Trajectory): Promise<TrajectoryResult> {
  const { run, current, method, analyst, author, crash, leads, memory } = trajectory;
  const reading = readingTools(current, method.withheld);
  const work = new Work(trajectory);
  const tries = method.repairs + 1;
  const reproducing = method.experiments && canTest(current) && !canReproduce(current);
  const validation = [
    reproducing && `There is no reproducer. Write one before you edit.\n\n${prompt("writing-tests")}`,
    method.experiments && (reproducing || canReproduce(current)) && prompt("experiments"),
    current.saved.record.target && prompt("validation", { tries }),
  ]
    .filter(Boolean)
    .join("\n\n");

  const ending = await run.withinLimits(async () => {
    const findings = analyst.modelName === author.modelName ? "" : await analyse(trajectory, reading);
    enter(trajectory, findings ? "synthesis" : "analysis");
    return runLoop<Result>(author, {
      instructions: prompt("fix", { strategies: strategies(method), validation }),
      opening: [crash, leads, findings].filter(Boolean).join("\n\n"),
      tools: [...reading, ...work.tools()],
      finish: { ...WORK_TOOLS.finish, answer: (input) => work.finish(input) },
      steps: run.settings.maxSteps + STEPS_OF_A_TRY * tries + (reproducing ? STEPS_TO_REPRODUCE : 0),
      until: SHARE,
      memory,
      state: () => quoted("your-edits", textOf(current.saved.diff())),
    });
  });
  return ending?.result ?? work.salvage();
}
