import { setImmediate } from "node:timers/promises";
import { type Failure, FaultlineError, failureOf } from "../contract/errors.js";

export type TaskReply<Result> = { result: Result } | { failure: Failure };

/** Wraps a worker's function so that it gets one task at a time, and its errors keep their type across threads. */
export function workerTask<Task, Result>(
  work: (task: Task) => Result | Promise<Result>,
): (task: Task) => Promise<TaskReply<Result>> {
  let previous: Promise<unknown> = Promise.resolve();
  return async (task) => {
    const result = previous.then(() => work(task));
    // The pause lets the reply leave, and native buffers be freed, before the next task blocks the thread.
    previous = result.catch(() => {}).then(() => setImmediate());
    try {
      return { result: await result };
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      return { failure: failureOf(error) };
    }
  };
}
