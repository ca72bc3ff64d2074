import { Hono } from "hono";
import { type QueryName, queries } from "../contract/queries.js";
import { addOperationRoute } from "./operation-route.js";

/** Answers a checked query with JSON text, so that a large answer is serialised by the thread that made it. */
export type Answerer = (name: QueryName, input: Record<string, unknown>, signal: AbortSignal) => Promise<string>;

/** `GET /NAME` for each query, or `POST /NAME` where it takes a document. */
export function queryRoutes(answer: Answerer): Hono {
  const routes = new Hono();
  for (const name of Object.keys(queries) as QueryName[]) {
    addOperationRoute(routes, {
      path: name,
      operation: queries[name],
      method: queries[name].body ? "POST" : "GET",
      async respond(input, { req }) {
        const json = await answer(name, input, req.raw.signal);
        return new Response(json, { headers: { "content-type": "application/json" } });
      },
    });
  }
  return routes;
}
