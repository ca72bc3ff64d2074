import { Hono } from "hono";
import type { Endpoint } from "../contract/operation.js";
import { type QueryName, queries, takesPatch } from "../contract/queries.js";
import { type Address, addOperationRoute } from "./operation-route.js";

/** Answers a checked query with JSON text, so that a large answer is serialised by the thread that made it. */
export type Answerer = (name: QueryName, input: Record<string, unknown>, signal: AbortSignal) => Promise<string>;

type QueryRoute = Address & { name: QueryName; operation: Endpoint };

/** `GET /NAME` for each query, or `POST /NAME` where it takes a document. With a patch it is `POST /patched/NAME`. */
export const QUERY_ROUTES: QueryRoute[] = (Object.keys(queries) as QueryName[]).flatMap((name): QueryRoute[] => {
  const operation: Endpoint = queries[name];
  if (!takesPatch(name)) return [{ name, operation, path: name, method: operation.body ? "POST" : "GET" }];
  return [
    { name, operation: { ...operation, input: operation.input.omit({ patch: true }) }, path: name, method: "GET" },
    { name, operation: { ...operation, body: "patch" }, path: `patched/${name}`, method: "POST" },
  ];
});

export function queryRoutes(answer: Answerer): Hono {
  const routes = new Hono();
  for (const route of QUERY_ROUTES) {
    addOperationRoute(routes, {
      ...route,
      async respond(input, { req }) {
        const json = await answer(route.name, input, req.raw.signal);
        return new Response(json, { headers: { "content-type": "application/json" } });
      },
    });
  }
  return routes;
}
