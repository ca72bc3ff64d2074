import type { z } from "zod";
import type { AnyOperation, Operation } from "../contract/operation.js";
import { runs, showRun } from "../contract/operations/runs.js";
import { listJobs, settings } from "../contract/operations/serving.js";
import { listRuns, readRun } from "../data/runs/read-runs.js";
import type { Backend } from "./backend.js";

interface ServerRead {
  name: string;
  operation: AnyOperation;
  read(input: Record<string, unknown>, backend: Backend, signal: AbortSignal): unknown;
}

function serverRead<Input extends z.ZodObject, Output extends z.ZodType>(
  name: string,
  operation: Operation<Input, Output>,
  read: (input: z.output<Input>, backend: Backend, signal: AbortSignal) => z.output<Output> | Promise<z.output<Output>>,
): ServerRead {
  return { name, operation, read } as ServerRead;
}

/** The operations that read the server's own state, and not an index. */
export const SERVER_READS = [
  serverRead("settings", settings, (_input, backend, signal) => backend.settings(signal)),
  serverRead("jobs", listJobs, (input, { jobs }) => jobs.list(input)),
  serverRead("runs", runs, (input, { home }) => listRuns(home, input)),
  serverRead("run", showRun, (input, { home }) => readRun(home, input)),
];
