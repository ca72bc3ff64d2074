import { z } from "zod";
import { errorOf } from "../errors.js";
import { type JobSummary, job, jobOperations, jobPage } from "../jobs.js";
import { type AnyOperation, defineOperation, type Endpoint, type Style } from "../operation.js";
import { caseField, pageFields } from "../scope.js";
import { minuteOf } from "../wording.js";
import { renderOutcome } from "./validation.js";

function renderJob(
  { id, kind, repo, title, state, verdict, concernCount, createdAt }: JobSummary,
  style: Style,
): string {
  const outcome = renderOutcome(verdict ?? state, concernCount, style);
  return `${style.location(id)} ${style.faint(minuteOf(createdAt))} ${kind} ${repo} ${outcome} ${title}`;
}

export const listJobs = defineOperation({
  summary: "List the server's jobs",
  description: "Queued, running and finished jobs, newest first.",
  example: "--server http://build-host:7421",
  positional: [],
  input: z.object({
    case: caseField.optional().describe("Only those of this case, by its whole id"),
    ...pageFields(50),
  }),
  output: jobPage,
  render: ({ results }, style) => results.map((listed) => renderJob(listed, style)).join("\n") || "No jobs.",
});

const jobInput = z.object({ id: z.string().min(1).describe("The job's id") });

export const showJob = defineOperation({
  summary: "Show a server's job",
  description: "Its state, and its result or its failure once it has ended. It does not wait.",
  example: "5f0c81d2a9e4 --json",
  positional: ["id"],
  input: jobInput,
  output: job,
  render(shown, style) {
    const operation: AnyOperation = jobOperations[shown.kind];
    const outcome = shown.failure
      ? errorOf(shown.failure).message
      : shown.result && operation.render(shown.result, style);
    return [renderJob(shown, style), outcome].filter(Boolean).join("\n\n");
  },
});

export const showJobInput = {
  summary: "Show what a job was started with",
  description: "Post it to the route of the job's kind to start the job again. Only the newest jobs keep theirs.",
  input: jobInput,
  output: z.object({ input: z.record(z.string(), z.unknown()) }),
} satisfies Endpoint;

export const followJob = defineOperation({
  summary: "Watch a server's job, and print its result",
  description: "Shows the job's progress from its start, then ends as its own command would have.",
  example: "5f0c81d2a9e4",
  positional: ["id"],
  input: jobInput,
  output: z.undefined(),
  render: () => "",
});

export const cancelJob = defineOperation({
  summary: "Stop a server's job",
  description: "A job that has already ended is left as it is.",
  example: "5f0c81d2a9e4",
  positional: ["id"],
  input: jobInput,
  output: job,
  render: renderJob,
});
