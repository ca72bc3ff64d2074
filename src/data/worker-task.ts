import { type Failure, FaultlineError, failureOf } from "../contract/errors.js";

export type TaskReply<Result> = { result: Result } | { failure: Failure };

/** Wraps a worker's function so that its errors keep their type across the thread boundary. */
export function workerTask<Task, Result>(
  work: (task: Task) => Result | Promise<Result>,
): (task: Task) => Promise<TaskReply<Result>> {
  return async (task) => {
    try {
      return { result: await work(task) };
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      return { failure: failureOf(error) };
    }
  };
}
