import { readdirSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import type { Command } from "commander";
import { z } from "zod";
import type { Backend } from "../../src/api/backend.js";
import { createMcpServer } from "../../src/api/mcp/server.js";
import { openApiDocument } from "../../src/api/openapi.js";
import { COMMAND_GROUPS } from "../../src/cli/commands/index.js";
import { createProgram } from "../../src/cli/program.js";
import { createClient } from "../../src/contract/client.js";
import { crash, frame } from "../../src/contract/crash.js";
import { FAILURES } from "../../src/contract/errors.js";
import { jobEvent } from "../../src/contract/jobs.js";
import { ask, fix } from "../../src/contract/operations/research.js";
import { settings, type ToolList } from "../../src/contract/operations/serving.js";
import { failureSchema, problemSchema } from "../../src/contract/problem.js";
import { runEvent } from "../../src/contract/run-events.js";
import { concern, verdict } from "../../src/contract/validation.js";
import { packageFile } from "../../src/data/package-file.js";
import { userConfig } from "../../src/data/user-config.js";

type Schema = z.core.JSONSchema.JSONSchema;

const definitions = Object.values(COMMAND_GROUPS).flat();
const line = (subject: string, words: string[]) => `${subject}: ${words.join(" ")}`.trimEnd();
const read = (path: string) => readFileSync(packageFile(path), "utf8");

function commandLines(command: Command, name: string): string[] {
  const positions = command.registeredArguments.map((argument, at) => `${at + 1}=${argument.name()}`);
  const flags = command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat());
  return [
    line(name, [...positions, ...flags]),
    ...command.commands.flatMap((child) => commandLines(child, `${name} ${child.name()}`)),
  ];
}

interface Route {
  parameters?: { name: string }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

function routeLines() {
  return Object.entries(openApiDocument().paths as Record<string, Record<string, Route>>).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody }]) => {
      const inBody = Object.keys(requestBody?.content["application/json"]?.schema.properties ?? {});
      return line(`${method.toUpperCase()} ${path}`, [...parameters.map(({ name }) => name), ...inBody]);
    }),
  );
}

async function toolLines(list: ToolList, label: string) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await Promise.all([createMcpServer({} as Backend, list).connect(far), client.connect(near)]);
  const { tools } = await client.listTools();
  await client.close();
  return tools.map(({ name, inputSchema }) => line(`${label} ${name}`, Object.keys(inputSchema.properties ?? {})));
}

const schemaOf = (type: z.ZodType) => z.toJSONSchema(type, { unrepresentable: "any" }) as Schema;
const shapeOf = (schema: Schema) =>
  JSON.stringify(schema, (key, value) => (["description", "$schema"].includes(key) ? undefined : value));

/** These stand in many answers, and are spelled out once. */
const SHARED = Object.entries({
  Crash: crash,
  Frame: frame,
  Verdict: verdict,
  Concern: concern,
  Failure: failureSchema,
  RunEvent: runEvent,
  "json fix": fix.output,
  "json ask": ask.output,
}).map(([name, type]) => ({ name, schema: schemaOf(type) }));

/** A line for each object, with its fields, and for each closed set of values. */
function schemaLines(path: string, schema: Schema): string[] {
  const shared = SHARED.find((known) => shapeOf(known.schema) === shapeOf(schema));
  if (shared && shared.name !== path) return [line(path, [shared.name.replace("json ", "")])];
  if (schema.enum) return [line(path, schema.enum.map(String))];
  const { properties = {}, items, additionalProperties: values } = schema;
  const variants = (schema.anyOf ?? schema.oneOf ?? []) as Schema[];
  const tagOf = (variant: Schema) => (variant.properties?.type as Schema | undefined)?.const;
  return [
    ...(schema.properties ? [line(path, Object.keys(properties))] : []),
    ...Object.entries(properties).flatMap(([name, part]) => schemaLines(`${path}.${name}`, part as Schema)),
    ...(items ? schemaLines(`${path}[]`, items as Schema) : []),
    ...(typeof values === "object" ? schemaLines(`${path}.*`, values) : []),
    ...variants.flatMap((variant) => schemaLines(tagOf(variant) ? `${path}(${tagOf(variant)})` : path, variant)),
  ];
}

function answerLines() {
  const answers = definitions.map(({ name, operation }) => [`json ${name}`, operation.output] as const);
  const others = { Settings: settings.output, JobEvent: jobEvent, Problem: problemSchema, config: userConfig };
  return [
    ...SHARED.filter(({ name }) => !name.startsWith("json")).flatMap(({ name, schema }) => schemaLines(name, schema)),
    ...[...answers, ...Object.entries(others)].flatMap(([name, type]) => schemaLines(name, schemaOf(type))),
  ];
}

function choiceLines() {
  return definitions.flatMap(({ name, operation }) => schemaLines(`input ${name}`, schemaOf(operation.input)).slice(1));
}

function packageLines() {
  const { bin, exports } = JSON.parse(read("package.json"));
  const exported = [...read("src/contract/index.ts").matchAll(/\{([^}]*)\}/g)].flatMap(
    ([, names]) => names!.replaceAll("type ", "").match(/\w+/g)!,
  );
  const methods = Object.entries(createClient({ baseUrl: "" })).flatMap(([name, part]) =>
    typeof part === "function" ? name : Object.keys(part).map((method) => `${name}.${method}`),
  );
  const sources = readdirSync(packageFile("src"), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".ts"),
  );
  const readers = sources.flatMap((file) => read(`src/${file}`).match(/.*process\.env.*/g) ?? []);
  const variables = readers.join().match(/\b(FAULTLINE|OPENAI|ANTHROPIC|GEMINI|GOOGLE|HF|XDG|NO)_[A-Z_]+/g);
  return [
    line("package", [...Object.keys(bin), ...Object.keys(exports)]),
    line("exports", exported),
    line("client", methods),
    line("environment", [...new Set(variables)].sort()),
    line(
      "failure=exit/status",
      Object.entries(FAILURES).map(([code, { exitCode, status }]) => `${code}=${exitCode}/${status}`),
    ),
  ];
}

/** All that users may depend on, as lines of the form `subject: word word`. */
export async function describeSurface() {
  const program = createProgram(definitions.flatMap(({ name }) => name.split(" ")));
  const parts = [
    packageLines(),
    commandLines(program, "faultline"),
    choiceLines(),
    routeLines(),
    await toolLines("all", "tool"),
    await toolLines("case", "case tool"),
  ];
  return `${[...parts, answerLines()].map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
