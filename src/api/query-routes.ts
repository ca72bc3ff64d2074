import { Hono } from "hono";
import { z } from "zod";
import type { Endpoint } from "../contract/operation.js";
import { type QueryName, queries } from "../contract/queries.js";
import { type Address, addOperationRoute } from "./operation-route.js";

/** Answers a validated query with JSON text, so that a large answer is serialised by the thread that made it. */
export type Answerer = (
  name: QueryName,
  input: Record<string, unknown>,
  signal: AbortSignal,
  fromBusyClient?: boolean,
) => Promise<string>;

/** What the server knows of a request's connection. A client in this process has none. */
export interface Connection {
  /** True if the client sent this request right after its previous answer, as a script does. */
  isBusy: boolean;
}

type QueryRoute = Address & { name: QueryName; operation: Endpoint };

/** The fields that a query may take as its request body, each with the path prefix of the route that accepts it. */
const OPTIONAL_BODIES = { patch: "patched", config: "configured" };

/** `GET /NAME` for each query, or `POST /NAME` if it needs a body. An optional body gets a separate POST route. */
export const QUERY_ROUTES: QueryRoute[] = (Object.keys(queries) as QueryName[]).flatMap((name): QueryRoute[] => {
  const operation: Endpoint = queries[name];
  const [body, prefix] = Object.entries(OPTIONAL_BODIES).find(([field]) => field in operation.input.shape) ?? [];
  if (!body) return [{ name, operation, path: name, method: operation.body ? "POST" : "GET" }];
  const { [body]: _, ...fields } = operation.input.shape;
  return [
    { name, operation: { ...operation, input: z.object(fields) }, path: name, method: "GET" },
    { name, operation: { ...operation, body }, path: `${prefix}/${name}`, method: "POST" },
  ];
});

export function queryRoutes(answer: Answerer): Hono {
  const routes = new Hono();
  for (const route of QUERY_ROUTES) {
    addOperationRoute(routes, {
      ...route,
      async respond(input, { req, env }) {
        const connection: Connection | undefined = env;
        const json = await answer(route.name, input, req.raw.signal, connection?.isBusy);
        return new Response(json, { headers: { "content-type": "application/json" } });
      },
    });
  }
  return routes;
}
