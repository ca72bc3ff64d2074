import type { ToolAnswer } from "../case/tools/tool.js";
import type { RunEvent } from "../contract/run-events.js";
import type { Agent } from "./conversation.js";
import { estimateTokens } from "./model/model.js";

export interface MemoryItem extends ToolAnswer {
  id: number;
  /** The action that found it. */
  label: string;
  tokens: number;
}

type MemoryEvent = Extract<RunEvent, { type: "memory" }>;

const summarise = ({ id, label, tokens }: MemoryItem): MemoryEvent["kept"][number] => ({ id, label, tokens });

export const tokensOf = (items: MemoryItem[]): number => items.reduce((sum, { tokens }) => sum + tokens, 0);
export const numbered = ({ id, label, text }: MemoryItem): string => `[#${id}] ${label}\n${text}`;

/** Every tool's result, numbered. Those that are held are what a new conversation starts with. */
export class Memory {
  readonly all: MemoryItem[] = [];
  private readonly dropped = new Set<number>();

  readonly budget: number;

  /** `given` is what the first message showed. */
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
   * Makes room for a new conversation. Old searches go first, then old source, until half of the budget is free. What
   * the model has not read yet, the items from `unreadFrom` on, goes only if it is over the whole budget.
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

  /** What is held, and what only was. */
  render(): string {
    const lost = this.all.filter(({ id }) => this.dropped.has(id)).map(({ label }) => label);
    const note = lost.length > 0 ? [`No longer held: ${lost.slice(-40).join("; ")}`] : [];
    return [...this.held().map(numbered), ...note].join("\n\n");
  }

  /** The files whose source is held, latest first. */
  openFiles(): string[] {
    const excerpts = this.held().flatMap((item) => item.excerpts ?? []);
    return [...new Set(excerpts.map(({ path }) => path).reverse())];
  }

  /** All that was read, held or not. */
  explored(): { files: string[]; symbols: string[]; commits: string[] } {
    const excerpts = [this.given, ...this.all].flatMap((item) => item?.excerpts ?? []);
    return {
      files: [...new Set(excerpts.map(({ path }) => path))],
      symbols: [...new Set(excerpts.flatMap(({ name }) => name ?? []))],
      commits: [...new Set(this.all.flatMap((item) => item.commits ?? []))],
    };
  }
}
