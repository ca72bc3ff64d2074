import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import { Conversation, type Speaker, type Text } from "../conversation.js";
import type { ToolCall } from "../model/model.js";
import { prompt, quoted } from "../prompts.js";
import { readCall, type Tool, unknownTool } from "../tool.js";
import { type EvidenceTool, evidenceTools, type Focus } from "./evidence-tools.js";
import { Memory } from "./memory.js";

const CALLS_IN_A_STEP = 12;
/** Steps in a row that found nothing new, after which the model is taken to be stuck. */
const IDLE_STEPS = 3;

const closeDefinition = {
  name: "close_definition",
  description: "Drop definitions or other results that turned out not to matter, to make room in memory.",
  input: z.object({ items: z.array(z.number().int()).describe("Their numbers, as in [#3]") }),
} satisfies Tool;

export interface Conclusion<Result> {
  /** The arguments of the finishing tool, if the model called it. */
  result?: Result;
  /** What the model last wrote outside a call. */
  thought: string;
}

export interface Pursuit<Result> {
  finish: Tool<Result>;
  steps: number;
  /** The share of the run's tokens and time after which the model has to conclude. */
  until: number;
}

function labelOf(name: string, input: object): string {
  const fields = Object.entries(input).filter(
    ([field, value]) => value !== false && !(field === "context" && value === 0),
  );
  return [name, ...fields.map(([field, value]) => `${field}=${JSON.stringify(value)}`)].join(" ");
}

/** The loop of Analysis: the model acts on the index, step by step, until it calls the finishing tool. */
export class Investigation {
  readonly memory: Memory;
  private readonly conversation: Conversation;
  private readonly tools: EvidenceTool[];
  private step = 0;

  constructor(
    private readonly speaker: Speaker,
    instructions: string,
    focus: Focus,
  ) {
    const { run, trajectory } = speaker;
    this.memory = new Memory(run.settings.memoryTokens, (change) =>
      run.emit({ type: "memory", trajectory, ...change }),
    );
    this.conversation = new Conversation(speaker, `${instructions}\n\n${prompt("using-tools")}`);
    this.tools = evidenceTools(run, this.memory, focus);
  }

  tell(text: Text): void {
    this.conversation.tell(text);
  }

  /** Takes actions on the model's behalf, and shows it all that memory then holds. */
  async begin(actions: { name: string; input: object }[]): Promise<void> {
    for (const { name, input } of actions) await this.act({ id: "", name, arguments: JSON.stringify(input) }, []);
    this.memory.fitBudget(1);
    const items = this.memory.held();
    if (items.length > 0) this.tell(() => quoted("memory", this.memory.renderAll(items)));
  }

  async pursue<Result>({ finish, steps, until }: Pursuit<Result>): Promise<Conclusion<Result>> {
    const { run, trajectory } = this.speaker;
    const offered = [...this.tools, closeDefinition, finish];
    let [thought, idle, onlyTalked] = ["", 0, false];
    for (let left = steps; left > 0; left--) {
      // A resumed run must hurry where it did before, whatever its limits now, or it would pay for that step again.
      const hurry = ["hurry", this.conversation.position()];
      const hurried = run.spent() >= until || run.isMarked(hurry);
      const last = left === 1 || idle >= IDLE_STEPS || hurried;
      if (last) this.tell(`This is your last step: call ${finish.name} now, with what you know.`);
      else if (left === steps || left === 3)
        this.tell(`From here you have ${left} steps, the last of them for ${finish.name}.`);

      const turn = await this.conversation.next(offered);
      if (hurried) run.mark(hurry);
      run.emit({ type: "step", trajectory, step: ++this.step, thought: turn.thought });
      thought = turn.thought.trim() || thought;
      const unreadFrom = this.memory.all.length + 1;
      const result = await this.answerCalls(turn.calls, finish, offered, last);
      this.memory.fitBudget(unreadFrom);

      const talked = turn.calls.length === 0 && !turn.broken;
      if (result !== undefined || last || (talked && onlyTalked)) return { result, thought };
      if (talked) this.tell(`Call a tool, or ${finish.name} if you have finished.`);
      onlyTalked = talked;
      idle = this.memory.all.length < unreadFrom ? idle + 1 : 0;
    }
    return { thought };
  }

  private async answerCalls<Result>(
    calls: ToolCall[],
    finish: Tool<Result>,
    offered: Tool[],
    last: boolean,
  ): Promise<Result | undefined> {
    let result: Result | undefined;
    const searching = calls.some(({ name }) => this.tools.some((tool) => tool.name === name));
    for (const [index, call] of calls.entries()) {
      if (call.name !== finish.name) {
        const refusal = `Not run: a step takes at most ${CALLS_IN_A_STEP} calls.`;
        this.conversation.answer(call, index < CALLS_IN_A_STEP ? await this.act(call, offered) : refusal);
        continue;
      }
      const early = { problem: `Read the results of your other calls first, then call ${finish.name} alone.` };
      const read = searching && !last ? early : readCall(finish, call);
      if ("problem" in read) this.conversation.reject(call, read.problem);
      else {
        result = read.input;
        this.conversation.answer(call, "Noted.");
      }
    }
    return result;
  }

  /** Whatever the model got wrong comes back to it as the call's result. */
  private async act(call: ToolCall, offered: Tool[]): Promise<Text> {
    const { run, trajectory } = this.speaker;
    const fail = (label: string, result: string): string => {
      run.emit({ type: "action", trajectory, id: null, label, result, failed: true });
      return result;
    };
    if (call.name === closeDefinition.name) {
      const read = readCall(closeDefinition, call);
      if ("problem" in read) return fail(call.name, read.problem);
      return `Dropped ${this.memory.drop(read.input.items, "closed").length} from memory.`;
    }

    const tool = this.tools.find(({ name }) => name === call.name);
    if (!tool) return fail(call.name, unknownTool(call, offered));
    const read = readCall(tool, call);
    if ("problem" in read) return fail(call.name, read.problem);
    const { limit, ...named } = read.input;
    const label = labelOf(tool.name, /"limit"/.test(call.arguments) ? { ...named, limit } : named);
    try {
      const evidence = await tool.find(read.input);
      const same = this.memory
        .held()
        .find((item) => item.label === label || (evidence.excerpts?.length && item.text === evidence.text));
      if (same) return fail(label, `You already have this result: see [#${same.id}].`);
      const item = this.memory.add(label, evidence);
      run.emit({ type: "action", trajectory, id: item.id, label, result: item.text, failed: false });
      return () => this.memory.render(item);
    } catch (error) {
      if (error instanceof CallerError) return fail(label, error.message);
      throw error;
    }
  }
}
