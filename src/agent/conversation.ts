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

/**
 * The messages exchanged with a model. They are append-only, since providers cache the prefix that was already sent,
 * and the signatures on Claude's thinking cover it.
 */
export class Conversation {
  private readonly messages: Message[] = [];

  constructor(
    private readonly agent: Agent,
    private readonly instructions: string,
    private readonly tools: ToolSpecification[],
  ) {}

  tell(text: string): void {
    const last = this.messages.at(-1);
    // Some chat templates accept a user message only right after the assistant's, so the text is appended to the last
    // user or tool message, which has not been sent yet.
    if (last && last.role !== "assistant") last.text += `\n\n${text.toWellFormed()}`;
    else this.messages.push({ role: "user", text: text.toWellFormed() });
  }

  /** Every call must be answered before the next turn. */
  answer(call: ToolCall, text: string): void {
    // Truncation may have split a surrogate pair, and OpenAI rejects a lone surrogate as bad JSON.
    this.messages.push({ role: "tool", call, text: text.toWellFormed() });
  }

  /** A value that identifies this point in this conversation, for use in journal keys. */
  position(): unknown {
    return [this.agent.modelName, this.agent.trajectory, this.instructions, this.messages];
  }

  async next(): Promise<Turn> {
    const { run, model, modelName, trajectory } = this.agent;
    const request = { instructions: this.instructions, messages: [...this.messages], tools: this.tools };
    const reply = await run.complete(model, [modelName, trajectory], request);
    const flaw = flawOf(reply);
    // A broken reply is replaced, since servers reject a history with a tool call that they cannot parse.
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
