import type { ToolAnswer } from "../case/tools/tool.js";
import type { RunEvent } from "../contract/run-events.js";
import type { Agent } from "./conversation.js";
import { estimateTokens } from "./model/model.js";

export interface MemoryItem extends ToolAnswer {
  id: number;
  /** The tool call that produced this item, on one line. */
  label: string;
  tokens: number;
}

type MemoryEvent = Extract<RunEvent, { type: "memory" }>;

const summarise = ({ id, label, tokens }: MemoryItem): MemoryEvent["kept"][number] => ({ id, label, tokens });

export const tokensOf = (items: MemoryItem[]): number => items.reduce((sum, { tokens }) => sum + tokens, 0);
export const numbered = ({ id, label, text }: MemoryItem): string => `[#${id}] ${label}\n${text}`;

/**
 * Every tool result, numbered. A result is "held" until it is dropped, and a new conversation starts with those held.
 */
export class Memory {
  readonly all: MemoryItem[] = [];
  private readonly dropped = new Set<number>();

  readonly budget: number;

  /** `given` is the source that the opening message showed, which counts as read. */
  constructor(
    private readonly agent: Pick<Agent, "run" | "trajectory">,
    private readonly given?: ToolAnswer,
  ) {
    this.budget = agent.run.settings.memoryTokens;
  }

  held(): MemoryItem[] {
    return this.all.filter(({ id }) => !this.dropped.has(id));
  }

  add(label: string, toolAnswer: ToolAnswer): MemoryItem {
    const item = { ...toolAnswer, id: this.all.length + 1, label, tokens: estimateTokens(label + toolAnswer.text) };
    this.all.push(item);
    return item;
  }

  drop(ids: number[], reason: MemoryEvent["reason"]): MemoryItem[] {
    const going = this.held().filter(({ id }) => ids.includes(id));
    for (const { id } of going) this.dropped.add(id);
    if (going.length > 0 || reason === "filter") {
      const { run, trajectory } = this.agent;
      run.emit({ type: "memory", trajectory, reason, kept: this.held().map(summarise), dropped: going.map(summarise) });
    }
    return going;
  }

  /**
   * Makes room for a new conversation. Old searches are dropped first, then old source, until half of the budget is
   * free. Items from `unreadFrom` on, which the model has not seen, are dropped only if they exceed the whole budget.
   */
  makeRoom(unreadFrom: number): void {
    const priority = (item: MemoryItem): number => (item.id >= unreadFrom ? 2 : item.excerpts?.length ? 1 : 0);
    let tokens = tokensOf(this.held());
    const going: number[] = [];
    for (const item of this.held().sort((a, b) => priority(a) - priority(b))) {
      if (tokens <= (item.id >= unreadFrom ? this.budget : this.budget / 2)) break;
      going.push(item.id);
      tokens -= item.tokens;
    }
    this.drop(going, "budget");
  }

  /** The held results as text, followed by the labels of the dropped ones. */
  render(): string {
    const lost = this.all.filter(({ id }) => this.dropped.has(id)).map(({ label }) => label);
    const note = lost.length > 0 ? [`No longer held: ${lost.slice(-40).join("; ")}`] : [];
    return [...this.held().map(numbered), ...note].join("\n\n");
  }

  /** The files whose source is in memory, most recently read first. */
  openFiles(): string[] {
    const excerpts = this.held().flatMap((item) => item.excerpts ?? []);
    return [...new Set(excerpts.map(({ path }) => path).reverse())];
  }

  /** Everything that the model has read, including results that were dropped. */
  explored(): { files: string[]; symbols: string[]; commits: string[] } {
    const excerpts = [this.given, ...this.all].flatMap((item) => item?.excerpts ?? []);
    return {
      files: [...new Set(excerpts.map(({ path }) => path))],
      symbols: [...new Set(excerpts.flatMap(({ name }) => name ?? []))],
      commits: [...new Set(this.all.flatMap((item) => item.commits ?? []))],
    };
  }
}
