import { z } from "zod";
import { prompt, quoted } from "../../case/prompts.js";
import { runLoop } from "../loop.js";
import { defineTool, type Tool } from "../tool.js";
import { enter, strategies, type Trajectory } from "./trajectory.js";

/** Analysis stops at this share of the run's tokens or time, so that there is enough left to write a patch. */
const ANALYSIS_SHARE = 0.6;

const findings = z
  .string()
  .default("")
  .describe("The cause with `path:line` and commits, what has to change, and what you could not confirm");
const keep = z
  .array(z.number().int())
  .optional()
  .describe("The numbers of the results that the patch needs, as in [#3]; the others are dropped. If in doubt, keep");

/**
 * The Analysis phase: researches the crash for a later conversation that writes the patch. Returns the findings, and
 * leaves the tool results in the trajectory's memory.
 */
export async function analyse(trajectory: Trajectory, tools: Tool[]): Promise<string> {
  const { run, method, analyst, crash, leads, memory } = trajectory;
  const done = defineTool({
    name: "done",
    description: "End the research.",
    input: z.object(method.filters ? { findings, keep } : { findings }) as z.ZodObject<{
      findings: typeof findings;
      keep: typeof keep;
    }>,
    async answer(input) {
      const held = memory.held().map(({ id }) => id);
      // If `keep` names no result that is still in memory, nothing is dropped.
      if (input.keep?.some((id) => held.includes(id)))
        memory.drop(
          held.filter((id) => !input.keep?.includes(id)),
          "filter",
        );
      return { text: "Noted.", result: input.findings };
    },
  });
  enter(trajectory, "analysis");
  const { result, thought } = await runLoop(analyst, {
    instructions: prompt("analysis", { strategies: strategies(method) }),
    opening: `${crash}\n\n${leads}`,
    tools,
    finish: done,
    steps: run.settings.maxSteps,
    until: ANALYSIS_SHARE,
    memory,
    numbersResults: true,
  });
  return quoted("findings", result || thought);
}
