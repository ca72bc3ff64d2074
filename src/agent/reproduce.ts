import { z } from "zod";
import { crashOf, leadsOf, reproducerOf } from "../case/briefing.js";
import type { Case } from "../case/case.js";
import { prompt } from "../case/prompts.js";
import { canTest } from "../case/target.js";
import { CallerError } from "../contract/errors.js";
import type { Reproduction } from "../contract/operations/case-lab.js";
import type { ReproduceAnswer, ReproduceInput } from "../contract/operations/experiments.js";
import { INPUT_VARIABLE } from "../contract/validation.js";
import { checkModels, inCaseRun } from "./case-run.js";
import type { Agent } from "./conversation.js";
import { experimentTools, reproduceOnce, reproduceTool } from "./flows/experiment-tools.js";
import { runLoop } from "./loop.js";
import { Memory } from "./memory.js";
import { methodOf } from "./method.js";
import type { FixParts } from "./parts.js";
import { modelNamed } from "./start-run.js";
import { defineTool, readingTools } from "./tool.js";

const giveUp = defineTool({
  name: "give_up",
  hasEffects: true,
  description: "End without a test, if this target cannot show the crash.",
  input: z.object({ reason: z.string().describe("What it lacks, such as a device or a config option") }),
  answer: async ({ reason }) => ({ text: "Noted.", result: reason }),
});

/** Lets a model write a test. Returns the reproduction, or the model's reason if it gave up. */
async function writeTest(author: Agent, current: Case): Promise<Reproduction | string | undefined> {
  const { settings } = author.run;
  const method = methodOf(settings);
  const leads = await leadsOf(current, method.leads);
  author.run.emit({ type: "phase", trajectory: author.trajectory, phase: "analysis" });
  const { result } = await runLoop<Reproduction | string>(author, {
    instructions: prompt("reproduce", { tests: prompt("writing-tests"), experiments: prompt("experiments") }),
    opening: [crashOf(current), reproducerOf(current), leads.text].filter(Boolean).join("\n\n"),
    tools: [...readingTools(current, method.withheld), ...experimentTools(current, { experiments: true }), giveUp],
    finish: reproduceTool(author, current, (reproduction) => (reproduction.reproduced ? reproduction : undefined)),
    steps: settings.maxSteps,
    until: 0.95,
    memory: new Memory(author, leads),
  });
  return result;
}

export function requireTarget({ target }: FixParts): void {
  if (target) return;
  const remedy = `Give --config or --kernel, or --build and a --run that reads $${INPUT_VARIABLE}.`;
  throw new CallerError("bad-input", "There is nothing to build and run.", remedy);
}

/** Tries the reproducer that was given, or else the tree's own tests, and then lets a model write one. */
export function runReproduce(input: ReproduceInput, parts: FixParts): Promise<ReproduceAnswer> {
  requireTarget(parts);
  return inCaseRun({ kind: "reproduce" }, input, parts, async (run, current) => {
    const modelName = input.model;
    const author = modelName && { run, modelName, model: modelNamed(modelName, run.settings, parts), trajectory: 1 };
    await checkModels(run, author ? [author] : []);
    const known = await reproduceOnce(run, current, {}, "");
    if (known.reproduced) return { ...known, ...run.outcome() };

    if (!canTest(current)) run.note(`No test can be written, as --run does not read $${INPUT_VARIABLE}.`);
    else if (!author) run.note("With --model, the agent writes a test.");
    const written = author && canTest(current) ? await run.withinLimits(() => writeTest(author, current)) : undefined;
    if (typeof written === "object") return { ...written, ...run.outcome() };
    const failure =
      author && canTest(current) ? ` No test of the model's showed it${written ? `. It says: ${written}` : "."}` : "";
    return { ...known, summary: known.summary + failure, ...run.outcome() };
  });
}
