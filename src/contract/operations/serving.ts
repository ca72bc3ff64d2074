import { z } from "zod";
import { DEFAULT_PORT } from "../limits.js";
import { defineOperation, type Endpoint } from "../operation.js";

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

const TOOL_LISTS = ["all", "case"] as const;
export type ToolList = (typeof TOOL_LISTS)[number];

export const mcp = defineOperation({
  summary: "Offer the queries, cases and the lab to a coding agent, over MCP",
  description: "Speaks the Model Context Protocol on standard input and output, until the input is closed.",
  example: "--tools case",
  positional: [],
  input: z.object({
    deadline,
    tools: z.enum(TOOL_LISTS).default("all").describe("`case` offers only the short list for working on a crash"),
  }),
  output: z.undefined(),
  render: () => "",
});

export const settings = {
  summary: "List the validation targets and the model of each repository",
  description: "The names that a job may give as `target`, from the server's config file.",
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
} satisfies Endpoint;
export type ServerSettings = z.infer<typeof settings.output>;
