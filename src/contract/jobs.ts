import { z } from "zod";
import { caseJobs } from "./cases.js";
import type { RemoteRequest } from "./operation.js";
import { backport } from "./operations/backport.js";
import { refute, reproduce } from "./operations/experiments.js";
import { index, remove } from "./operations/indexing.js";
import { ask, fix } from "./operations/research.js";
import { bisect, validate } from "./operations/validation.js";
import { failureSchema } from "./problem.js";
import { runEvent } from "./run-events.js";
import { pageEndFields } from "./scope.js";
import { concernCount, verdict } from "./validation.js";

/** The operations that take long or change something. A server runs each as a job. */
export const jobOperations = { index, remove, fix, ask, reproduce, refute, validate, bisect, backport, ...caseJobs };

export type JobKind = keyof typeof jobOperations;
export const JOB_KINDS = Object.keys(jobOperations) as JobKind[];
export type JobRequest<Kind extends JobKind> = RemoteRequest<(typeof jobOperations)[Kind]>;
export type JobInput<Kind extends JobKind> = z.output<(typeof jobOperations)[Kind]["input"]>;
export type JobOutput<Kind extends JobKind> = z.output<(typeof jobOperations)[Kind]["output"]>;

const state = z
  .enum(["queued", "running", "done", "failed", "cancelled"])
  .describe("done: it has a result, whatever the verdict; failed: it has a failure");
export type JobState = z.infer<typeof state>;

export const hasEnded = (jobState: JobState): boolean => jobState !== "queued" && jobState !== "running";

const jobFacts = z.object({
  rev: z
    .string()
    .nullable()
    .describe("The revision as it was named, or its hash once that is known; null for the default"),
  target: z.string().nullable().describe("The name of its target in the config file"),
  model: z.string().nullable(),
  case: z.string().nullable().describe("The case that it works in; `fix` opens one as it starts"),
});
export type JobFacts = z.infer<typeof jobFacts>;

const jobSummary = z.object({
  id: z.string(),
  kind: z.enum(JOB_KINDS),
  repo: z.string(),
  title: z.string().describe("What it works on, such as the crash's title"),
  state,
  verdict: verdict.nullable().describe("The result's verdict, where it has one"),
  concernCount,
  createdAt: z.string(),
  endedAt: z.string().nullable(),
  ...jobFacts.shape,
});
export type JobSummary = z.infer<typeof jobSummary>;

export const job = jobSummary.extend({
  result: z.unknown().describe("The answer of the operation that `kind` names; null until the job is done"),
  failure: failureSchema.nullable(),
});
export type Job<Kind extends JobKind = JobKind> = {
  [Each in Kind]: Omit<z.infer<typeof job>, "kind" | "result"> & { kind: Each; result: JobOutput<Each> | null };
}[Kind];

export const jobPage = z.object({ results: z.array(jobSummary), ...pageEndFields });
export type JobPage = z.infer<typeof jobPage>;

export const jobEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("state"), state }).describe("After a restart, `running` comes again and the work resumes"),
  z.object({
    type: z.literal("progress"),
    stage: z.string(),
    message: z.string().optional(),
    done: z.number().optional(),
    total: z.number().optional(),
  }),
  z.object({ type: z.literal("run"), event: runEvent }).describe("A step of `fix` or `ask`"),
]);
export type JobEvent = z.infer<typeof jobEvent>;
export type WorkEvent = Exclude<JobEvent, { type: "state" }>;
