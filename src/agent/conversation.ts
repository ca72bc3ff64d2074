import type { Message, Model, ModelReply, ToolCall } from "./model/model.js";
import type { Run } from "./run.js";
import { argumentsOf, readCall, specificationOf, type Tool, unknownTool } from "./tool.js";

export interface Speaker {
  run: Run;
  model: Model;
  modelName: string;
  trajectory: number;
}

/** A function is called anew for each request, so that what memory has dropped leaves the conversation. */
export type Text = string | (() => string);
type Entry = { reply: ModelReply } | { text: Text; callId?: string };

export interface Turn {
  thought: string;
  calls: ToolCall[];
  /** Why the reply was unusable. The model has been told. */
  broken?: string;
}

const ATTEMPTS = 3;

function flawOf(reply: ModelReply): string | undefined {
  if (reply.declined) return "Your reply was a refusal, or was filtered, so it was discarded.";
  const unreadable = reply.calls.some((call) => !argumentsOf(call) || (reply.cutOff && !call.arguments.trim()));
  if (reply.cutOff && (unreadable || reply.calls.length === 0)) {
    return "Your reply was cut off before it ended, and was discarded. Send a shorter one.";
  }
  if (unreadable)
    return "The arguments of a tool call were not a JSON object, so your reply was discarded. Send it again.";
  if (reply.calls.length === 0 && !reply.text.trim()) return "Your reply was empty. Call a tool.";
  return undefined;
}

export class Conversation {
  private readonly entries: Entry[] = [];

  constructor(
    private readonly speaker: Speaker,
    private readonly instructions: string,
  ) {}

  tell(text: Text): void {
    this.entries.push({ text });
  }

  /** Every call must be answered before the next turn. */
  answer(call: ToolCall, text: Text): void {
    this.entries.push({ text, callId: call.id });
  }

  reject(call: ToolCall, reason: string): void {
    this.answer(call, reason);
    this.report(reason);
  }

  private report(reason: string): void {
    this.speaker.run.emit({ type: "rejected", trajectory: this.speaker.trajectory, reason });
  }

  private messages(): Message[] {
    const messages: Message[] = [];
    for (const entry of this.entries) {
      if ("reply" in entry) {
        messages.push({ role: "assistant", reply: entry.reply });
        continue;
      }
      // A cut may have split a surrogate pair, and OpenAI refuses half of one as bad JSON.
      const text = (typeof entry.text === "string" ? entry.text : entry.text()).toWellFormed();
      const last = messages.at(-1);
      if (entry.callId !== undefined) messages.push({ role: "tool", callId: entry.callId, text });
      // Some chat templates refuse a user's turn that does not follow the assistant's.
      else if (last && last.role !== "assistant") last.text += `\n\n${text}`;
      else messages.push({ role: "user", text });
    }
    return messages;
  }

  /** What tells this point of this conversation from any other. */
  position(): unknown {
    return [this.speaker.modelName, this.speaker.trajectory, this.instructions, this.messages()];
  }

  async next(tools: Tool[]): Promise<Turn> {
    const { run, model, modelName, trajectory } = this.speaker;
    const request = { instructions: this.instructions, messages: this.messages(), tools: tools.map(specificationOf) };
    const reply = await run.complete(model, [modelName, trajectory], request);
    if (reply.declined)
      run.note(`${modelName}, or its server's filter, declined to answer: ${reply.declined.slice(0, 300)}`);
    const broken = flawOf(reply);
    if (!broken) {
      this.entries.push({ reply });
      return { thought: reply.text, calls: reply.calls };
    }
    // It stays out of the history: servers refuse one that holds a call they cannot parse.
    this.tell(broken);
    this.report(broken);
    return { thought: "", calls: [], broken };
  }

  /** One well-formed call of one of the tools, which the caller has to answer; undefined if three replies held none. */
  async requireCall<Input>(tools: Tool<Input>[]): Promise<{ call: ToolCall; input: Input } | undefined> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { calls, broken } = await this.next(tools);
      if (calls.length === 0 && !broken) {
        const reason = `Reply by calling ${tools.map(({ name }) => name).join(" or ")}.`;
        this.tell(reason);
        this.report(reason);
      }
      // Taking one of several would silently lose the others, which may be half of a patch.
      const [call, second] = calls;
      if (second) for (const each of calls) this.reject(each, "Make exactly one call, with everything in it.");
      if (!call || second) continue;
      const tool = tools.find(({ name }) => name === call.name);
      const read = tool ? readCall(tool, call) : { problem: unknownTool(call, tools) };
      if ("input" in read) return { call, input: read.input };
      this.reject(call, read.problem);
    }
    return undefined;
  }
}
