export { type CallOptions, type Client, type ClientOptions, createClient } from "./client.js";
export { CallerError, EnvironmentError, type Failure, type FailureCode, FaultlineError } from "./errors.js";
export type { Job, JobEvent, JobKind, JobOutput, JobRequest, JobState, JobSummary } from "./jobs.js";
export type { Problem } from "./problem.js";
export type { Progress } from "./progress.js";
export { type QueryName, type QueryOutput, type QueryRequest, queries } from "./queries.js";
