import { Hono } from "hono";
import { CallerError } from "../contract/errors.js";
import type { Backend } from "./backend.js";
import { type Access, checkHostAndOrigin, limitBody, refuseOtherSites, requireToken } from "./guards.js";
import { jobRoutes } from "./jobs/job-routes.js";
import { type Log, logRequests } from "./log.js";
import { openApiDocument } from "./openapi.js";
import { addOperationRoute } from "./operation-route.js";
import { respondWithProblem } from "./problems.js";
import { queryRoutes } from "./query-routes.js";
import { CASE_ROUTES, STATE_ROUTES } from "./state-routes.js";
import { webPage } from "./web-page.js";

export function createApp(backend: Backend, access: Access, log: Log, deadlineSeconds: number): Hono {
  const app = new Hono().onError(respondWithProblem);
  app.use(logRequests(log), checkHostAndOrigin(access));

  let document: object | undefined;
  app.get("/healthz", (context) => context.json({ status: "ok" }));
  app.on("GET", ["/openapi.json", "/v1/openapi.json"], (context) => {
    document ??= openApiDocument();
    return context.json(document);
  });
  app.route("/", webPage());

  // Routes added below this point refuse cross-site requests, and require the token if there is one.
  app.use(refuseOtherSites);
  if (access.token) app.use(requireToken(access.token));
  app.post("*", limitBody(deadlineSeconds));

  const state = new Hono();
  for (const route of [...STATE_ROUTES, ...CASE_ROUTES]) {
    addOperationRoute(state, {
      ...route,
      respond: async (input, { req }) => Response.json(await route.answer(input, backend, req.raw.signal)),
    });
  }
  app.route("/v1", queryRoutes(backend.answer)).route("/v1", jobRoutes(backend, log)).route("/v1", state);

  app.on("ALL", ["/mcp", "/mcp/case"], async ({ req, header }) => {
    const list = req.path === "/mcp" ? "all" : "case";
    if (req.method === "POST") return (await import("./mcp/transports.js")).answerOverHttp(backend, list, req.raw);
    header("allow", "POST");
    throw new CallerError("wrong-method", "This MCP server keeps no session and no standing stream.", "Use POST.");
  });
  app.all("*", ({ req }) => {
    throw new CallerError("not-found", `There is no route ${req.method} ${req.path}.`, "/openapi.json lists them all.");
  });
  return app;
}
