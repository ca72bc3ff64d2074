import { z } from "zod";
import { abridge } from "../case/prompts.js";
import { CallerError } from "../contract/errors.js";
import { digest } from "../data/digest.js";
import type { Agent, Conversation } from "./conversation.js";
import type { Task } from "./loop.js";
import { numbered } from "./memory.js";
import { CHARACTERS_IN_A_TOKEN, type ToolCall } from "./model/model.js";
import { type Answer, labelOf, readCall } from "./tool.js";

export const CALLS_IN_A_STEP = 12;

const toolAnswer = z.object({
  text: z.string(),
  excerpts: z.array(z.object({ path: z.string(), name: z.string().exactOptional() })).optional(),
  commits: z.array(z.string()).optional(),
});

/** Answers the tool calls of one step, in order. A mistake by the model is returned to it as the call's result. */
export async function answerCalls<Result>(
  { run, trajectory }: Agent,
  conversation: Conversation,
  { tools, finish, memory, numbersResults }: Task<Result>,
  calls: ToolCall[],
  isLastStep: boolean,
): Promise<Result | undefined> {
  const position = digest(conversation.position());
  let [result, anyFailed] = [undefined as Result | undefined, false];

  /**
   * Throws if the call may not run. The finishing tool is refused until the model has read the results of its other
   * calls, unless this is its last step.
   */
  function requireTurn(call: ToolCall, index: number): void {
    const refuse = (remedy: string): CallerError => new CallerError("bad-input", "Not run.", remedy);
    if (result !== undefined) throw refuse("The work has ended.");
    if (index >= CALLS_IN_A_STEP) throw refuse(`A step takes at most ${CALLS_IN_A_STEP} calls.`);
    if (call.name !== finish.name || finish.isTrial || calls.length === 1) return;
    if (calls.filter(({ name }) => name === finish.name).length > 1)
      throw refuse("Make exactly one call, with everything in it.");
    if (!isLastStep || anyFailed || index < calls.length - 1)
      throw refuse(`Read the results of your other calls first, then call ${finish.name} alone.`);
  }

  async function perform(call: ToolCall, index: number): Promise<Answer<Result>> {
    requireTurn(call, index);
    const { tool, input } = readCall(call, [...tools, finish]);
    if (tool === finish || tool.hasEffects) return tool.answer(input);
    return run.once([position, index], toolAnswer, () => tool.answer(input));
  }

  for (const [index, call] of calls.entries()) {
    const label = labelOf(call);
    try {
      const answer = await perform(call, index);
      result = answer.result;
      if (result !== undefined) {
        conversation.answer(call, answer.text);
        continue;
      }
      // A single result may take at most half of the memory's token budget.
      const text = abridge(answer.text, (memory.budget * CHARACTERS_IN_A_TOKEN) / 2);
      if (memory.held().some((item) => item.label === label && item.text === text)) {
        conversation.answer(call, "The answer is the same as that of your earlier call.");
        continue;
      }
      const item = memory.add(label, { ...answer, text });
      run.emit({ type: "action", trajectory, id: item.id, label, result: text, failed: false });
      conversation.answer(call, numbersResults ? numbered(item) : text);
    } catch (error) {
      if (!(error instanceof CallerError)) throw error;
      anyFailed = true;
      conversation.answer(call, error.message);
      if (call.name === finish.name) run.emit({ type: "rejected", trajectory, reason: error.message });
      else run.emit({ type: "action", trajectory, id: null, label, result: error.message, failed: true });
    }
  }
  return result;
}
