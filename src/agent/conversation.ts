import type { Message, Model, ModelReply, ToolCall, ToolSpecification } from "./model/model.js";
import type { AgentRun } from "./run.js";
import { argumentsOf } from "./tool.js";

export interface Agent {
  run: AgentRun;
  model: Model;
  modelName: string;
  trajectory: number;
}

export interface Turn {
  thought: string;
  calls: ToolCall[];
  /** The reply was unusable, and the model has been told. */
  broken: boolean;
}

function flawOf(reply: ModelReply): string | undefined {
  const unreadable = reply.calls.some((call) => !argumentsOf(call) || (reply.cutOff && !call.arguments.trim()));
  if (reply.cutOff && (unreadable || reply.calls.length === 0)) {
    return "Your reply was cut off before it ended, and was discarded. Send a shorter one.";
  }
  if (unreadable)
    return "The arguments of a tool call were not a JSON object, so your reply was discarded. Send it again.";
  if (reply.calls.length === 0 && !reply.text.trim()) return "Your reply was empty. Call a tool.";
  return undefined;
}

/** It only grows: providers cache what was sent before, and Claude's thinking is signed over it. */
export class Conversation {
  private readonly messages: Message[] = [];

  constructor(
    private readonly agent: Agent,
    private readonly instructions: string,
    private readonly tools: ToolSpecification[],
  ) {}

  tell(text: string): void {
    const last = this.messages.at(-1);
    // Some chat templates refuse a user's turn that does not follow the assistant's. What follows it is still unsent.
    if (last && last.role !== "assistant") last.text += `\n\n${text.toWellFormed()}`;
    else this.messages.push({ role: "user", text: text.toWellFormed() });
  }

  /** Every call must be answered before the next turn. */
  answer(call: ToolCall, text: string): void {
    // A cut may have split a surrogate pair, and OpenAI refuses half of one as bad JSON.
    this.messages.push({ role: "tool", call, text: text.toWellFormed() });
  }

  /** What tells this point of this conversation from any other. */
  position(): unknown {
    return [this.agent.modelName, this.agent.trajectory, this.instructions, this.messages];
  }

  async next(): Promise<Turn> {
    const { run, model, modelName, trajectory } = this.agent;
    const request = { instructions: this.instructions, messages: [...this.messages], tools: this.tools };
    const reply = await run.complete(model, [modelName, trajectory], request);
    const flaw = flawOf(reply);
    // Servers refuse a history that holds a call they cannot parse.
    const kept = flaw
      ? { ...reply, text: "[discarded]", calls: [], original: { ...reply.original, items: [] } }
      : reply;
    this.messages.push({ role: "assistant", reply: kept });
    if (!flaw) return { thought: reply.text.trim(), calls: reply.calls, broken: false };
    this.tell(flaw);
    run.emit({ type: "rejected", trajectory, reason: flaw });
    return { thought: "", calls: [], broken: true };
  }
}
