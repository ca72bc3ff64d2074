import type { Case } from "../../case/case.js";
import { adopt, establish, finding } from "../../case/reproduce.js";
import { canReproduce, canTest } from "../../case/target.js";
import { WORK_TOOLS } from "../../case/tools/index.js";
import { toolText } from "../../case/tools/text.js";
import type { Test } from "../../contract/experiments.js";
import { type Reproduction, reproduceCase } from "../../contract/operations/case-lab.js";
import type { Agent } from "../conversation.js";
import type { Method } from "../method.js";
import type { AgentRun } from "../run.js";
import { type Tool, workTool } from "../tool.js";

/** The tools that run something and change nothing, as far as the target and the method allow them. */
export function experimentTools(current: Case, { experiments }: Pick<Method, "experiments">): Tool[] {
  const [run, probe] = [workTool(WORK_TOOLS.run, current), workTool(WORK_TOOLS.probe, current)];
  if (!experiments) return canReproduce(current) ? [{ ...run, input: run.input.pick({ unedited: true }) }] : [];
  return canTest(current) || canReproduce(current) ? [run, probe] : [];
}

/** Runs the case's `reproduce` through the journal. A resumed run replays the saved result into its case. */
export async function reproduceOnce(run: AgentRun, current: Case, test: Test, author: string): Promise<Reproduction> {
  const origin = `a test that ${author} wrote from the report`;
  const question = ["reproduce", test, current.saved.record.target];
  return adopt(current, await run.once(question, finding, () => establish(current, test, origin)));
}

export function reproduceTool<Result>(
  { run, modelName }: Agent,
  current: Case,
  resultOf: (reproduction: Reproduction) => Result | undefined = () => undefined,
): Tool<Result> {
  return {
    ...WORK_TOOLS.reproduce,
    hasEffects: true,
    isTrial: true,
    async answer(test) {
      const reproduction = await reproduceOnce(run, current, test, modelName);
      return { text: toolText(reproduceCase, reproduction), result: resultOf(reproduction) };
    },
  };
}
