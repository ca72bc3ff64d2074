import { type Failure, FaultlineError } from "../contract/errors.js";

/** Wraps a worker's function so that its errors keep their type across the thread boundary. */
export function workerTask<Task, Result>(
  work: (task: Task) => Promise<Result>,
): (task: Task) => Promise<{ result: Result } | { failure: Failure }> {
  return async (task) => {
    try {
      return { result: await work(task) };
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      return { failure: { code: error.code, problem: error.problem, remedy: error.remedy } };
    }
  };
}
