import { Hono } from "hono";
import { type Client, createClient } from "../contract/client.js";
import type { QueryInput, QueryName } from "../contract/queries.js";
import type { Evidence } from "./evidence.js";
import { respondWithProblem } from "./problems.js";
import { type Answerer, queryRoutes } from "./query-routes.js";

/** A client of the same query routes that the server has, with no socket between. */
export function connectTo(answer: Answerer): Client {
  const app = new Hono().onError(respondWithProblem).route("/v1", queryRoutes(answer));
  return createClient({ baseUrl: "http://localhost", fetch: (request) => app.fetch(request) });
}

/** A client whose queries are answered on the calling thread. */
export function connectInProcess(evidence: Evidence): Client {
  return connectTo(async (name, input, signal) =>
    JSON.stringify(await evidence.ask(name, input as QueryInput<QueryName>, { signal })),
  );
}
