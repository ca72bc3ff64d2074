import type { Run } from "./rig.js";
import type { Session } from "./session.js";

export interface RunOrder {
  stage: string;
  count: number;
  /** For one batch of many: the runs that came before it. The total is then unknown. */
  before?: number;
  baseline?: Run[];
  /** A run that settles the matter. Those still going are then dropped. */
  stopAt(run: Run): boolean;
}

/** Runs the reproducer on the current build, several at once. Nothing is still running when it returns or throws. */
export async function runMany({ rig, supervision }: Session, order: RunOrder): Promise<Run[]> {
  const { stage, count, before, baseline, stopAt } = order;
  const settled = new AbortController();
  const signal = AbortSignal.any([settled.signal, ...(supervision.signal ? [supervision.signal] : [])]);
  const runs: Run[] = [];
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
        const run = await rig.run(baseline, signal);
        runs.push(run);
        report();
        if (stopAt(run)) settled.abort();
      }
    } catch (error) {
      if (!settled.signal.aborted) errors.push(error);
      settled.abort();
    }
  }

  report();
  await Promise.all(Array.from({ length: Math.min(rig.parallel, count) }, lane));
  supervision.signal?.throwIfAborted();
  if (errors.length > 0) throw errors[0];
  return runs;
}
