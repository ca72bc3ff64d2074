import { z } from "zod";
import { type JobSummary, job, jobPage } from "../jobs.js";
import { DEFAULT_PORT } from "../limits.js";
import { defineOperation, type Style } from "../operation.js";
import { pageFields } from "../scope.js";

const deadline = z.number().positive().max(86_400).default(30).describe("Seconds after which a query is stopped");

export const serve = defineOperation({
  summary: "Serve the HTTP API, MCP and the web page",
  description:
    "Answers every query at /v1/COMMAND, runs indexing and fixing as jobs, and logs JSON lines to standard error. " +
    "Any address but loopback needs a bearer token in FAULTLINE_TOKEN.",
  example: "--port 8080",
  positional: [],
  input: z.object({
    port: z.number().int().min(0).max(65_535).default(DEFAULT_PORT).describe("The port; 0 for any free one"),
    host: z.string().min(1).default("127.0.0.1").describe("The address to listen on"),
    allowHost: z.array(z.string().min(1)).default([]).describe("Another name under which the server is reached"),
    deadline,
    parallelJobs: z.number().int().min(1).max(64).default(1).describe("Jobs that build or research at once"),
  }),
  output: z.object({ url: z.string() }).optional(),
  render: (started, style) => `Listening on ${style.location(started?.url ?? "")}`,
});

export const mcp = defineOperation({
  summary: "Offer the queries and validation to a coding agent, over MCP",
  description: "Speaks the Model Context Protocol on standard input and output, until the input is closed.",
  example: "--home ~/indexes",
  positional: [],
  input: z.object({ deadline }),
  output: z.undefined(),
  render: () => "",
});

export const settings = defineOperation({
  summary: "List the validation targets and the model of each repository",
  description: "The names that a job may give as `target`, from the server's config file.",
  example: "",
  positional: [],
  input: z.object({}),
  output: z.object({
    version: z.string(),
    repos: z.array(
      z.object({
        name: z.string(),
        targets: z.array(z.object({ name: z.string(), kind: z.enum(["kernel", "program"]) })),
        defaultTarget: z.string().nullable(),
        model: z.string().nullable(),
      }),
    ),
  }),
  render: ({ repos }) =>
    repos
      .map(({ name, targets }) => `${name}: ${targets.map((target) => target.name).join(", ") || "no targets"}`)
      .join("\n"),
});
export type ServerSettings = z.infer<typeof settings.output>;

function renderJob(
  { id, kind, repo, title, state, verdict, concernCount, createdAt }: JobSummary,
  style: Style,
): string {
  const outcome = style.strong(verdict ?? state) + (concernCount > 0 ? style.warning(" with concerns") : "");
  return `${style.location(id)} ${style.faint(createdAt.slice(0, 16).replace("T", " "))} ${kind} ${repo} ${outcome} ${title}`;
}

export const listJobs = defineOperation({
  summary: "List the server's jobs",
  description: "Queued, running and finished jobs, newest first.",
  example: "--server http://build-host:7421",
  positional: [],
  input: z.object(pageFields(50)),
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
  render: renderJob,
});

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
