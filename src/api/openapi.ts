import { z } from "zod";
import { job, jobEvent, jobOperations } from "../contract/jobs.js";
import type { Endpoint } from "../contract/operation.js";
import { followJob } from "../contract/operations/jobs.js";
import { PROBLEM_TYPE, problemSchema } from "../contract/problem.js";
import { VERSION } from "../data/version.js";
import type { Address } from "./operation-route.js";
import { QUERY_ROUTES } from "./query-routes.js";
import { remoteInput } from "./remote-input.js";
import { CASE_ROUTES, STATE_ROUTES } from "./state-routes.js";

type Json = Record<string, unknown>;

function jsonSchema(schema: z.ZodType, io: "input" | "output" = "output"): Json {
  // Answers may gain fields, so their schemas allow additional properties.
  const override = ({ jsonSchema: part }: { jsonSchema: Json }): void => {
    if (io === "output" && part.additionalProperties === false) delete part.additionalProperties;
  };
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, override });
  return rest;
}

const named = (name: string): Json => ({ $ref: `#/components/schemas/${name}` });
const content = (schema: Json, type = "application/json"): Json => ({ [type]: { schema } });

function responses(status: number, description: string, schema: Json, type?: string): Json {
  return {
    [status]: { description, content: content(schema, type) },
    default: { description: "A failure, as in RFC 9457", content: content(named("Problem"), PROBLEM_TYPE) },
  };
}

interface Entry extends Address {
  operationId: string;
  operation: Endpoint;
}

function pathItem({ operationId, method, path, operation }: Entry, tag: string, answers?: Json): [string, Json] {
  const { summary, description, body, output } = operation;
  const input = jsonSchema(remoteInput(operation), "input");
  const { properties, required = [] } = input as { properties: Record<string, Json>; required?: string[] };
  const parameters = Object.entries(properties)
    .filter(([field]) => field !== body)
    .map(([field, { description: meaning, ...schema }]) => ({
      name: field,
      in: path.includes(`:${field}`) ? "path" : "query",
      required: required.includes(field),
      description: meaning,
      schema,
    }));
  const request =
    tag === "jobs" || (tag === "cases" && method === "POST")
      ? { requestBody: { required: true, content: content(input) } }
      : {
          parameters,
          requestBody: body && { required: true, content: content(properties[body] as Json, "text/plain") },
        };
  const item = {
    operationId,
    tags: [tag],
    summary,
    description,
    ...request,
    responses: answers ?? responses(200, "The answer", jsonSchema(output)),
  };
  return [`/v1/${path.replace(/:(\w+)/, "{$1}")}`, { [method.toLowerCase()]: item }];
}

function startItem([kind, operation]: [string, Endpoint]): [string, Json] {
  const started = jsonSchema(job.extend({ kind: z.literal(kind), result: operation.output.nullable() }));
  const answers = responses(202, "The job, whose `result` is set once it is done", started);
  return pathItem({ operationId: kind, method: "POST", path: kind, operation }, "jobs", answers);
}

function eventsItem(): [string, Json] {
  const description = "Server-sent events, from the first or from Last-Event-ID, until the job ends.";
  const operation = { ...followJob, summary: "Follow a job", description };
  return pathItem({ operationId: "follow-job", method: "GET", path: "jobs/:id/events", operation }, "server", {
    ...responses(200, "Each event's data is one JobEvent", named("JobEvent"), "text/event-stream"),
    204: { description: "The job has ended, and has no later event" },
  });
}

export function openApiDocument(): Json {
  const ready = responses(200, "Ready", jsonSchema(z.object({ status: z.literal("ok") })));
  return {
    openapi: "3.1.0",
    info: { title: "Faultline", version: VERSION },
    security: [{ token: [] }, {}],
    paths: Object.fromEntries([
      ...QUERY_ROUTES.map((route) => pathItem({ ...route, operationId: route.path.replace("/", "-") }, "queries")),
      ...Object.entries(jobOperations).map(startItem),
      ...STATE_ROUTES.map((route) => pathItem(route, "server")),
      ...CASE_ROUTES.map((route) => pathItem(route, "cases")),
      eventsItem(),
      [
        "/healthz",
        {
          get: {
            operationId: "health",
            summary: "Say that the server is ready",
            tags: ["server"],
            security: [],
            responses: ready,
          },
        },
      ],
    ]),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Problem: jsonSchema(problemSchema), JobEvent: jsonSchema(jobEvent) },
    },
  };
}
