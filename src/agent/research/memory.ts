import type { RunEvent } from "../../contract/run-events.js";
import { estimateTokens } from "../model/model.js";

/** Lines of a file that the model has been shown. */
export interface Excerpt {
  path: string;
  startLine: number;
  endLine: number;
  name?: string;
}

export interface Evidence {
  text: string;
  excerpts?: Excerpt[];
  commits?: string[];
}

export interface MemoryItem extends Evidence {
  id: number;
  /** The action that found it. */
  label: string;
  tokens: number;
}

type MemoryEvent = Extract<RunEvent, { type: "memory" }>;
export type MemoryChange = Pick<MemoryEvent, "reason" | "kept" | "dropped">;

const summarise = ({ id, label, tokens }: MemoryItem): MemoryEvent["kept"][number] => ({ id, label, tokens });

/** Every action's result, numbered, of which as many are held as fit a budget of tokens. */
export class Memory {
  readonly all: MemoryItem[] = [];
  private readonly dropped = new Set<number>();

  constructor(
    readonly budget: number,
    private readonly onChange: (change: MemoryChange) => void,
  ) {}

  held(): MemoryItem[] {
    return this.all.filter(({ id }) => !this.dropped.has(id));
  }

  add(label: string, evidence: Evidence): MemoryItem {
    const item = { ...evidence, id: this.all.length + 1, label, tokens: estimateTokens(label + evidence.text) };
    this.all.push(item);
    return item;
  }

  drop(ids: number[], reason: MemoryChange["reason"]): MemoryItem[] {
    const going = this.held().filter(({ id }) => ids.includes(id));
    for (const { id } of going) this.dropped.add(id);
    if (going.length > 0 || reason === "filter") {
      this.onChange({ reason, kept: this.held().map(summarise), dropped: going.map(summarise) });
    }
    return going;
  }

  /** Old searches go first, then old source, and last what the model has not read yet: the items from `unreadFrom` on. */
  fitBudget(unreadFrom: number): void {
    const priority = (item: MemoryItem): number => (item.id >= unreadFrom ? 2 : item.excerpts?.length ? 1 : 0);
    let excess = this.held().reduce((sum, { tokens }) => sum + tokens, 0) - this.budget;
    const going: number[] = [];
    for (const item of this.held().sort((a, b) => priority(a) - priority(b))) {
      if (excess <= 0) break;
      going.push(item.id);
      excess -= item.tokens;
    }
    this.drop(going, "budget");
  }

  render({ id, label, text }: MemoryItem): string {
    return this.dropped.has(id) ? `[#${id} ${label}: dropped from memory]` : `[#${id}] ${label}\n${text}`;
  }

  renderAll(items: MemoryItem[]): string {
    return items.map((item) => this.render(item)).join("\n\n");
  }

  /** The files whose source is held, latest first. */
  openFiles(): string[] {
    const excerpts = this.held().flatMap((item) => item.excerpts ?? []);
    return [...new Set(excerpts.map(({ path }) => path).reverse())];
  }

  /** All that was read, held or not. */
  explored(): { files: string[]; symbols: string[]; commits: string[] } {
    const excerpts = this.all.flatMap((item) => item.excerpts ?? []);
    return {
      files: [...new Set(excerpts.map(({ path }) => path))],
      symbols: [...new Set(excerpts.flatMap(({ name }) => name ?? []))],
      commits: [...new Set(this.all.flatMap((item) => item.commits ?? []))],
    };
  }
}
