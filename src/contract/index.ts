export type { CaseOutput, CaseRequest, CaseRequestName } from "./cases.js";
export { type CallOptions, type Client, type ClientOptions, createClient, type PageRequest } from "./client.js";
export { CallerError, EnvironmentError, type Failure, type FailureCode, FaultlineError } from "./errors.js";
export type { Job, JobEvent, JobKind, JobOutput, JobPage, JobRequest, JobState, JobSummary } from "./jobs.js";
export type { Run, RunPage, RunSummary } from "./operations/runs.js";
export type { ServerSettings } from "./operations/serving.js";
export type { Problem } from "./problem.js";
export type { QueryName, QueryOutput, QueryRequest } from "./queries.js";
export type { RunEvent } from "./run-events.js";
