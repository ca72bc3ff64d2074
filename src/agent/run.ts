import { createHash } from "node:crypto";
import type { z } from "zod";
import {
  ADDITIONS,
  type AskAnswer,
  type AskInput,
  type Feature,
  type FixAnswer,
} from "../contract/operations/research.js";
import { type QueryName, type QueryOutput, type QueryRequest, queries } from "../contract/queries.js";
import type { RunEvent, Usage } from "../contract/run-events.js";
import type { SavedRun } from "../data/runs/saved-run.js";
import { estimateTokens, type Model, type ModelReply, type ModelRequest, modelReply } from "./model/model.js";
import type { ResearchParts } from "./parts.js";

export type ResearchSettings = Omit<AskInput, "question">;
type Limit = NonNullable<AskAnswer["stopped"]>;
type Outcome = Pick<AskAnswer & FixAnswer, "run" | "stopped" | "usage" | "seconds" | "repo" | "commit" | "notes">;

class LimitReached extends Error {}

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/**
 * One run of `fix` or `ask`. Every answer from the index, the model and the validator passes through its journal, keyed
 * by the question. So a stopped run resumes by starting over: it asks the same questions and pays for none of them.
 */
export class Run {
  readonly usage: Usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  /** Aborted by the caller or by the time limit. */
  readonly signal: AbortSignal;
  private readonly deadline: AbortSignal;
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
    this.signal = AbortSignal.any([this.deadline, ...(parts.signal ? [parts.signal] : [])]);
  }

  uses(feature: Feature): boolean {
    const added = ADDITIONS.some((addition) => addition === feature);
    return !this.settings.without.includes(feature) && !(added && this.settings.paper);
  }

  emit(event: RunEvent): void {
    this.saved.record(event);
    this.parts.onEvent?.(event);
  }

  /** Something that the answer has to own up to. */
  note(text: string): void {
    this.notes.add(text);
  }

  async once<Value>(question: unknown, schema: z.ZodType<Value>, work: () => Promise<Value>): Promise<Value> {
    const key = digest(question);
    const known = schema.safeParse(this.saved.recall(key));
    if (known.success) return known.data;
    // Parsing orders the keys as a replay will, so that what is built from the value is the same then.
    const value = schema.parse(await work());
    this.saved.remember(key, value);
    return value;
  }

  /** Whether `mark` was given this, here or before the run was resumed. */
  isMarked(fact: unknown): boolean {
    return this.saved.recall(digest(fact)) === true;
  }

  mark(fact: unknown): void {
    if (!this.isMarked(fact)) this.saved.remember(digest(fact), true);
  }

  /** Asks the index about this run's revision, whatever the input says. It still works past the time limit. */
  query<Name extends QueryName>(name: Name, input: QueryRequest<Name>): Promise<QueryOutput<Name>> {
    const pinned = { ...input, repo: this.scope.repo, rev: this.scope.commit };
    const schema = queries[name].output as z.ZodType as z.ZodType<QueryOutput<Name>>;
    return this.once([name, pinned], schema, () =>
      this.parts.client.query(name, pinned, { signal: this.parts.signal }),
    );
  }

  /** `speaker` keeps equal requests apart: trajectories must not share replies. */
  async complete(model: Model, speaker: unknown, request: ModelRequest): Promise<ModelReply> {
    const reply = await this.once([speaker, request], modelReply, async () => {
      this.signal.throwIfAborted();
      if (this.tokensUsed() >= this.settings.maxTokens) throw new LimitReached();
      const onRetry = (text: string): void => this.emit({ type: "note", text });
      return model.complete(request, { signal: this.signal, onRetry });
    });
    // The limit must hold on a server that counts nothing.
    if (reply.inputTokens === 0) this.note("The endpoint did not count every call's tokens, so some are estimated.");
    this.usage.calls++;
    this.usage.inputTokens += reply.inputTokens || estimateTokens(JSON.stringify(request));
    this.usage.outputTokens += reply.outputTokens || estimateTokens(reply.text + JSON.stringify(reply.calls));
    this.emit({ type: "usage", ...this.usage });
    return reply;
  }

  private tokensUsed(): number {
    return this.usage.inputTokens + this.usage.outputTokens;
  }

  /** The share of the nearer limit that is spent, from 0 to 1. */
  spent(): number {
    const minutes = (performance.now() - this.started) / 60_000;
    return Math.max(this.tokensUsed() / this.settings.maxTokens, minutes / this.settings.maxMinutes);
  }

  /** Does the work until it ends or a limit does, so that the caller can answer with what there is. */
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

  outcome(): Outcome {
    const seconds = (performance.now() - this.started) / 1000;
    const { stopped, usage, scope, notes } = this;
    return { run: this.saved.id, stopped, usage, seconds, ...scope, notes: [...notes] };
  }
}
