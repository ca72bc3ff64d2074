import type { ReproducerRun, RunOptions } from "./harness.js";
import type { Session } from "./session.js";

export interface RunOrder extends RunOptions {
  stage: string;
  count: number;
  /** The number of runs before these. Given where `count` is not the total to expect, so that progress shows none. */
  before?: number;
  /** One at a time, where the first will probably settle the matter. */
  serial?: boolean;
  /** Returns true once a run settles the matter, given all runs so far. Runs still in progress are then aborted. */
  stopAt(run: ReproducerRun, runs: ReproducerRun[]): boolean;
}

/** Runs the reproducer on the current build, several at once. Nothing is still running when it returns or throws. */
export async function runMany({ harness, supervision }: Session, order: RunOrder): Promise<ReproducerRun[]> {
  const { stage, count, before, serial, stopAt, ...options } = order;
  const settled = new AbortController();
  const signal = AbortSignal.any([settled.signal, ...(supervision.signal ? [supervision.signal] : [])]);
  const runs: ReproducerRun[] = [];
  const errors: unknown[] = [];
  let started = 0;
  const report = (): void =>
    supervision.onProgress?.({
      stage,
      done: (before ?? 0) + runs.length,
      ...(before === undefined && { total: count }),
    });

  async function lane(): Promise<void> {
    try {
      while (started < count && !signal.aborted) {
        started++;
        const run = await harness.run(options, signal);
        runs.push(run);
        report();
        if (stopAt(run, runs)) settled.abort();
      }
    } catch (error) {
      if (!settled.signal.aborted) errors.push(error);
      settled.abort();
    }
  }

  report();
  await Promise.all(Array.from({ length: serial ? 1 : Math.min(harness.parallel, count) }, lane));
  supervision.signal?.throwIfAborted();
  if (errors.length > 0) throw errors[0];
  return runs;
}
