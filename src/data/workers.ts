import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import { errorOf } from "../contract/errors.js";
import { packageFile } from "./package-file.js";
import type { TaskReply } from "./worker-task.js";

/** Each worker has tasks queued ahead, since the thread that hands them out is often busy storing results. */
const TASKS_PER_WORKER = 4;

/** One worker thread for each core, running the `workerTask` that a module under `dist/` exports. */
export class Workers<Task, Result> {
  readonly #pool: Piscina;
  readonly #signal: AbortSignal | undefined;

  constructor(file: string, signal: AbortSignal | undefined, workerData?: unknown) {
    this.#signal = signal;
    this.#pool = new Piscina({
      filename: packageFile(file),
      workerData,
      minThreads: 0,
      maxThreads: availableParallelism(),
      concurrentTasksPerWorker: TASKS_PER_WORKER,
      idleTimeout: 60_000,
      // A worker that blocks in `Atomics.wait` between tasks would never run the finalizers that free native buffers.
      atomics: "disabled",
    });
  }

  async run(task: Task): Promise<Result> {
    const reply: TaskReply<Result> = await this.#pool.run(task);
    if ("failure" in reply) throw errorOf(reply.failure);
    return reply.result;
  }

  /** The results in the order of the tasks, with only a few running ahead, so that memory stays bounded. */
  async *map(tasks: Iterable<Task> | AsyncIterable<Task>): AsyncGenerator<Result> {
    const running: Promise<Result>[] = [];
    for await (const task of tasks) {
      this.#signal?.throwIfAborted();
      const result = this.run(task);
      // It is awaited in its turn; until then a failure must not count as unhandled.
      result.catch(() => {});
      running.push(result);
      if (running.length >= TASKS_PER_WORKER * this.#pool.maxThreads) yield* running.splice(0, 1);
    }
    yield* running;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
