import type { z } from "zod";
import { type CaseRequestName, caseRequests, onlyReads } from "../contract/cases.js";
import type { Endpoint } from "../contract/operation.js";
import { cancelJob, listJobs, showJob, showJobInput } from "../contract/operations/jobs.js";
import { runs, showRun } from "../contract/operations/runs.js";
import { settings } from "../contract/operations/serving.js";
import { listRuns, readRun } from "../data/runs/read-runs.js";
import type { Backend } from "./backend.js";
import type { Address } from "./operation-route.js";

export interface StateRoute extends Address {
  operationId: string;
  operation: Endpoint;
  answer(input: Record<string, unknown>, backend: Backend, signal: AbortSignal): unknown;
}

function stateRoute<Input extends z.ZodObject, Output extends z.ZodType>(
  operationId: string,
  [method, path]: [Address["method"], string],
  operation: Endpoint & { input: Input; output: Output },
  answer: (
    input: z.output<Input>,
    backend: Backend,
    signal: AbortSignal,
  ) => z.output<Output> | Promise<z.output<Output>>,
): StateRoute {
  return { operationId, method, path, operation, answer } as StateRoute;
}

/** The operations on the server's own state, and not on an index. */
export const STATE_ROUTES = [
  stateRoute("settings", ["GET", "settings"], settings, (_input, backend, signal) => backend.settings(signal)),
  stateRoute("list-jobs", ["GET", "jobs"], listJobs, (page, { jobs }) => jobs.list(page)),
  stateRoute("show-job", ["GET", "jobs/:id"], showJob, ({ id }, { jobs }) => jobs.get(id)),
  stateRoute("job-input", ["GET", "jobs/:id/input"], showJobInput, ({ id }, { jobs }) => ({ input: jobs.input(id) })),
  stateRoute("cancel-job", ["POST", "jobs/:id/cancel"], cancelJob, ({ id }, { jobs }) => jobs.cancel(id)),
  stateRoute("list-runs", ["GET", "runs"], runs, (page, { home }) => listRuns(home, page)),
  stateRoute("show-run", ["GET", "runs/:id"], showRun, (input, { home }) => readRun(home, input)),
];

export const CASE_ROUTES = (Object.keys(caseRequests) as CaseRequestName[]).map(
  (name): StateRoute => ({
    operationId: name,
    path: name,
    method: onlyReads(name) ? "GET" : "POST",
    operation: caseRequests[name],
    answer: (input, backend, signal) => backend.onCase(name, input, signal),
  }),
);
