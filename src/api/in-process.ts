import { Hono } from "hono";
import { type Client, createClient } from "../contract/client.js";
import type { QueryInput, QueryName } from "../contract/queries.js";
import type { Evidence } from "./evidence.js";
import { respondWithProblem } from "./problems.js";
import { queryRoutes } from "./query-routes.js";

/** A client of the same query routes that the server has, answered on this thread with no socket between. */
export function connectInProcess(evidence: Evidence): Client {
  const routes = queryRoutes(async (name, input, signal) =>
    JSON.stringify(await evidence.ask(name, input as QueryInput<QueryName>, { signal })),
  );
  const app = new Hono().onError(respondWithProblem).route("/v1", routes);
  return createClient({ baseUrl: "http://localhost", fetch: (request) => app.fetch(request) });
}
