import type { z } from "zod";
import type { AskAnswer, AskInput, FixAnswer } from "../contract/operations/research.js";
import type { RunEvent, Usage } from "../contract/run-events.js";
import { digest } from "../data/digest.js";
import type { SavedRun } from "../data/runs/saved-run.js";
import { estimateTokens, type Model, type ModelReply, type ModelRequest, modelReply } from "./model/model.js";
import type { ResearchParts } from "./parts.js";

export type ResearchSettings = Omit<AskInput, "question">;
type Limit = NonNullable<AskAnswer["stopped"]>;
type RunTotals = Pick<AskAnswer & FixAnswer, "run" | "stopped" | "usage" | "seconds" | "repo" | "commit" | "notes">;

class LimitReached extends Error {}

/**
 * One run of a command such as `fix` or `ask`. Model replies and tool results are saved in a journal, under the hash of
 * their request. An interrupted run resumes by starting over: it makes the same requests, and the journal answers them
 * at no cost.
 */
export class AgentRun {
  readonly usage: Usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  /** Aborted by the caller, by the time limit, or when a trajectory fails. */
  readonly signal: AbortSignal;
  private readonly deadline: AbortSignal;
  private readonly failure = new AbortController();
  private firstCall: Promise<unknown> | undefined;
  private readonly started = performance.now();
  private readonly notes = new Set<string>();
  private stopped: Limit | null = null;

  constructor(
    readonly settings: ResearchSettings,
    readonly scope: { repo: string; commit: string },
    private readonly saved: SavedRun,
    private readonly parts: ResearchParts,
  ) {
    this.deadline = AbortSignal.timeout(Math.ceil(settings.maxMinutes * 60_000));
    this.signal = AbortSignal.any([this.deadline, this.failure.signal, ...(parts.signal ? [parts.signal] : [])]);
  }

  get id(): string {
    return this.saved.id;
  }

  emit(event: RunEvent): void {
    this.saved.record(event);
    this.parts.onEvent?.(event);
  }

  /** Adds a caveat to the answer's notes. */
  note(text: string): void {
    this.notes.add(text);
  }

  async once<Value>(question: unknown, schema: z.ZodType<Value>, work: () => Promise<Value>): Promise<Value> {
    const key = digest(question);
    const known = schema.safeParse(this.saved.recall(key));
    if (known.success) return known.data;
    // Parsing orders the keys as a replay will, so that requests built from the value hash the same on resuming.
    const value = schema.parse(await work());
    this.saved.remember(key, value);
    return value;
  }

  /**
   * Whether `share` of the tokens or time is spent, so that the model must finish at this step. A resumed run has to
   * decide as it did before, whatever its limits now, or it would pay for the step again. So `settle` saves the
   * decision in the journal once the step is paid for.
   */
  hurry(position: unknown, share: number): { applies: boolean; settle(): void } {
    const key = digest(["hurry", position]);
    const known = this.saved.recall(key);
    const applies = typeof known === "boolean" ? known : this.spent() >= share;
    return { applies, settle: () => known === undefined && this.saved.remember(key, applies) };
  }

  /** Runs the jobs concurrently. The first failure aborts the others, and is thrown once they have ended. */
  async sideBySide<Value>(jobs: (() => Promise<Value>)[]): Promise<Value[]> {
    const started = jobs.map((job) => job().catch((error: unknown) => this.failure.abort(error)));
    const values = await Promise.all(started);
    this.failure.signal.throwIfAborted();
    return values as Value[];
  }

  /** Calls the model through the journal. `agent` is part of the key, so that trajectories never share replies. */
  async complete(model: Model, agent: unknown, request: ModelRequest): Promise<ModelReply> {
    const reply = await this.once([agent, request], modelReply, async () => {
      // Other calls wait for the first: it fills the provider's cache, and a request that is refused is sent only once.
      const sending = this.firstCall?.then(() => this.send(model, request)) ?? this.send(model, request);
      this.firstCall ??= sending;
      return sending;
    });
    // If the server reports no usage, tokens are estimated, so that the token limit still applies.
    if (reply.inputTokens === 0) this.note("The endpoint did not count every call's tokens, so some are estimated.");
    this.usage.calls++;
    this.usage.inputTokens += reply.inputTokens || estimateTokens(JSON.stringify(request));
    this.usage.outputTokens += reply.outputTokens || estimateTokens(reply.text + JSON.stringify(reply.calls));
    for (const part of ["cachedTokens", "reasoningTokens"] as const) {
      if (reply[part]) this.usage[part] = (this.usage[part] ?? 0) + reply[part];
    }
    this.emit({ type: "usage", ...this.usage });
    return reply;
  }

  private async send(model: Model, request: ModelRequest): Promise<ModelReply> {
    this.signal.throwIfAborted();
    if (this.tokensUsed() >= this.settings.maxTokens) throw new LimitReached();
    const onRetry = (text: string): void => this.emit({ type: "note", text });
    return model.complete(request, { signal: this.signal, onRetry });
  }

  private tokensUsed(): number {
    return this.usage.inputTokens + this.usage.outputTokens;
  }

  /** The share of the token limit or of the time limit that is spent, whichever is greater. */
  private spent(): number {
    const minutes = (performance.now() - this.started) / 60_000;
    return Math.max(this.tokensUsed() / this.settings.maxTokens, minutes / this.settings.maxMinutes);
  }

  /** Runs `work`, and returns undefined if the token or time limit ends it, so the caller can give a partial answer. */
  async withinLimits<Value>(work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      if (this.parts.signal?.aborted || !(error instanceof LimitReached || this.deadline.aborted)) throw error;
      this.stopped = error instanceof LimitReached ? "tokens" : "time";
      const option = this.stopped === "tokens" ? "--max-tokens" : "--max-minutes";
      this.note(`The run reached its limit on ${this.stopped}. The same command with a higher ${option} resumes it.`);
      return undefined;
    }
  }

  outcome(): RunTotals {
    const seconds = (performance.now() - this.started) / 1000;
    const { stopped, usage, scope, notes } = this;
    return { run: this.saved.id, stopped, usage, seconds, ...scope, notes: [...notes] };
  }
}
