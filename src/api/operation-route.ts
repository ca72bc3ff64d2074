import type { Context, Hono, HonoRequest } from "hono";
import { CallerError } from "../contract/errors.js";
import { type Field, fieldsOf, parseInput, valueOfText } from "../contract/fields.js";
import type { Endpoint } from "../contract/operation.js";
import { portablePatch } from "../parse/diff/bytes.js";
import { remoteInput } from "./remote-input.js";

export interface Address {
  method: "GET" | "POST";
  /** The path under `/v1/`. A segment such as `:id` supplies the input field of that name. */
  path: string;
}

export interface OperationRoute extends Address {
  operation: Endpoint;
  respond(input: Record<string, unknown>, context: Context): Promise<Response> | Response;
}

/**
 * Adds a route that takes the fields as URL parameters and any report or patch as the body, or all as one JSON object.
 */
export function addOperationRoute(routes: Hono, route: OperationRoute): void {
  const { path, operation, method, respond } = route;
  const { body } = operation;
  const fields = new Map(fieldsOf(remoteInput(operation)).map((field) => [field.name, field]));
  for (const name of fields.keys()) {
    if (name === body || path.includes(`:${name}`)) fields.delete(name);
  }
  const parameters = [...fields.keys()].join(", ") || "no parameters";
  const remedy = `/v1/${path} takes ${parameters}${body ? `, and the ${body} as its body` : ""}.`;
  const spell = (field: string): string => (field === body ? "The body" : `The parameter "${field}"`);

  function fieldNamed(key: string): Field {
    const field = fields.get(key);
    if (field) return field;
    const reason = operation.local?.includes(key)
      ? "is taken only on the command line"
      : key === body
        ? "belongs in the body"
        : "is unknown";
    throw new CallerError("bad-input", `The parameter "${key}" ${reason}.`, remedy);
  }

  routes.on(method, `/${path}`, async (context) => {
    const { req } = context;
    const values: Record<string, unknown> = { ...req.param() };
    for (const [key, texts] of Object.entries(req.queries())) values[key] = valueOfText(fieldNamed(key), texts);
    if (method === "POST" && /^application\/json/i.test(req.header("content-type") ?? "")) {
      for (const [key, value] of Object.entries(await readObject(req))) {
        values[key === body ? key : fieldNamed(key).name] = value;
      }
    } else if (body && operation.appliesPatch) {
      values[body] = portablePatch(Buffer.from(await req.arrayBuffer()).toString("latin1"));
    } else if (body) {
      values[body] = await req.text();
    }
    return respond(parseInput(operation.input, values, { spell, remedy }), context);
  });
  routes.all(`/${path}`, (context) => {
    context.header("allow", method);
    throw new CallerError("wrong-method", `${context.req.path} does not take ${context.req.method}.`, `Use ${method}.`);
  });
}

async function readObject(request: HonoRequest): Promise<object> {
  if ((await request.text()) === "") return {};
  const value: unknown = await request.json().catch(() => undefined);
  if (value !== null && typeof value === "object" && !Array.isArray(value)) return value;
  throw new CallerError("bad-input", "The body is not a JSON object.", "Send one, or send the text as text/plain.");
}
