import type { Context, Hono, HonoRequest } from "hono";
import { CallerError } from "../contract/errors.js";
import { type Field, fieldsOf, parseInput, valueOfText } from "../contract/fields.js";
import type { AnyOperation } from "../contract/operation.js";
import { remoteInput } from "./remote-input.js";

export interface OperationRoute {
  name: string;
  operation: AnyOperation;
  method: "GET" | "POST";
  /** Also takes all its fields as one JSON object in the body. */
  takesJson?: boolean;
  respond(input: Record<string, unknown>, context: Context): Promise<Response> | Response;
}

/** Adds `/NAME`, which takes the operation's fields as parameters and its document as the body. */
export function addOperationRoute(routes: Hono, route: OperationRoute): void {
  const { name, operation, method, takesJson, respond } = route;
  const { body } = operation;
  const fields = new Map(fieldsOf(remoteInput(operation)).map((field) => [field.name, field]));
  fields.delete(body ?? "");
  const parameters = [...fields.keys()].join(", ") || "no parameters";
  const remedy = `/v1/${name} takes ${parameters}${body ? `, and the ${body} as its body` : ""}.`;
  const spell = (field: string): string => (field === body ? "The body" : `The parameter "${field}"`);

  function fieldNamed(key: string): Field {
    const field = fields.get(key);
    if (field) return field;
    const reason = operation.local?.includes(key) ? "is taken only on the command line" : "is unknown";
    throw new CallerError("bad-input", `The parameter "${key}" ${reason}.`, remedy);
  }

  routes.on(method, `/${name}`, async (context) => {
    const { req } = context;
    const values: Record<string, unknown> = {};
    for (const [key, texts] of Object.entries(req.queries())) values[key] = valueOfText(fieldNamed(key), texts);
    if (takesJson && req.header("content-type")?.startsWith("application/json")) {
      for (const [key, value] of Object.entries(await readObject(req))) {
        values[key === body ? key : fieldNamed(key).name] = value;
      }
    } else if (body) {
      values[body] = await req.text();
    }
    return respond(parseInput(operation.input, values, { spell, remedy }), context);
  });
  routes.all(`/${name}`, (context) => {
    context.header("allow", method);
    throw new CallerError("wrong-method", `/v1/${name} does not take ${context.req.method}.`, `Use ${method}.`);
  });
}

async function readObject(request: HonoRequest): Promise<object> {
  const value: unknown = await request.json().catch(() => undefined);
  if (value !== null && typeof value === "object" && !Array.isArray(value)) return value;
  throw new CallerError("bad-input", "The body is not a JSON object.", "Send one, or send the text as text/plain.");
}
