import { z } from "zod";
import { JOB_KINDS, job, jobEvent, jobOperations } from "../contract/jobs.js";
import type { AnyOperation } from "../contract/operation.js";
import { PROBLEM_TYPE, problemSchema } from "../contract/problem.js";
import { queries } from "../contract/queries.js";
import { VERSION } from "../data/version.js";
import { remoteInput } from "./remote-input.js";
import { SERVER_READS } from "./server-reads.js";

type Json = Record<string, unknown>;

function jsonSchema(schema: z.ZodType, io: "input" | "output" = "output"): Json {
  // Answers may gain fields, so their objects are left open.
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

function readPath(name: string, operation: AnyOperation, tag: string): Json {
  const { summary, description, body, output } = operation;
  const input = jsonSchema(remoteInput(operation), "input");
  const { properties, required = [] } = input as { properties: Record<string, Json>; required?: string[] };
  const parameters = Object.entries(properties)
    .filter(([field]) => field !== body)
    .map(([field, { description: meaning, ...schema }]) => ({
      name: field,
      in: "query",
      required: required.includes(field),
      description: meaning,
      schema,
    }));
  const requestBody = body && { required: true, content: content(properties[body] as Json, "text/plain") };
  const answers = responses(200, "The answer", jsonSchema(output));
  return {
    [body ? "post" : "get"]: {
      operationId: name,
      tags: [tag],
      summary,
      description,
      parameters,
      requestBody,
      responses: answers,
    },
  };
}

function startPath(name: string, operation: AnyOperation): Json {
  const result = jsonSchema(job.extend({ kind: z.literal(name), result: operation.output.nullable() }));
  return {
    post: {
      operationId: name,
      tags: ["jobs"],
      summary: operation.summary,
      description: operation.description,
      requestBody: { required: true, content: content(jsonSchema(remoteInput(operation), "input")) },
      responses: responses(202, "The job, whose `result` is set once it is done", result),
    },
  };
}

function jobPath(method: string, operationId: string, summary: string, answers: Json): Json {
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
  return { [method]: { operationId, tags: ["jobs"], summary, parameters, responses: answers } };
}

export function openApiDocument(): Json {
  const theJob = responses(200, "The job", named("Job"));
  const events = responses(200, "Each event's data is one JobEvent", named("JobEvent"), "text/event-stream");
  const ready = responses(200, "Ready", jsonSchema(z.object({ status: z.literal("ok") })));
  return {
    openapi: "3.1.0",
    info: { title: "Faultline", version: VERSION },
    security: [{ token: [] }, {}],
    paths: Object.fromEntries([
      ...Object.entries(queries).map(([name, operation]) => [`/v1/${name}`, readPath(name, operation, "queries")]),
      ...JOB_KINDS.map((kind) => [`/v1/${kind}`, startPath(kind, jobOperations[kind])]),
      ...SERVER_READS.map(({ name, operation }) => [`/v1/${name}`, readPath(name, operation, "server")]),
      ["/v1/jobs/{id}", jobPath("get", "job", "Show a job", theJob)],
      ["/v1/jobs/{id}/cancel", jobPath("post", "cancel-job", "Stop a job", theJob)],
      ["/v1/jobs/{id}/events", jobPath("get", "follow-job", "Follow a job, from its start or Last-Event-ID", events)],
      ["/healthz", { get: { operationId: "health", tags: ["server"], security: [], responses: ready } }],
    ]),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Problem: jsonSchema(problemSchema), Job: jsonSchema(job), JobEvent: jsonSchema(jobEvent) },
    },
  };
}
