import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { JOB_KINDS, jobOperations } from "../../contract/jobs.js";
import type { Backend } from "../backend.js";
import { addOperationRoute } from "../operation-route.js";

/** Proxies and clients drop a connection that stays silent, and a kernel build can be silent for minutes. */
const KEEP_ALIVE_MS = 15_000;

/** `POST /KIND` starts a job; `/jobs/ID` shows, follows and cancels it. */
export function jobRoutes({ startJob, jobs }: Backend): Hono {
  const routes = new Hono();
  for (const kind of JOB_KINDS) {
    addOperationRoute(routes, {
      name: kind,
      operation: jobOperations[kind],
      method: "POST",
      takesJson: true,
      async respond(input, context) {
        const job = await startJob(kind, input, context.req.raw.signal);
        return context.json(job, 202, { location: `/v1/jobs/${job.id}` });
      },
    });
  }
  routes.get("/jobs/:id", (context) => context.json(jobs.get(context.req.param("id"))));
  routes.post("/jobs/:id/cancel", (context) => context.json(jobs.cancel(context.req.param("id"))));
  routes.get("/jobs/:id/events", (context) => {
    const { id } = jobs.get(context.req.param("id"));
    const after = Number(context.req.header("last-event-id")) || 0;
    return streamSSE(context, async (stream) => {
      const keepAlive = setInterval(() => stream.write(":\n\n"), KEEP_ALIVE_MS);
      try {
        for await (const { number, event } of jobs.follow(id, after, context.req.raw.signal)) {
          await stream.writeSSE({ id: String(number), data: JSON.stringify(event) });
        }
      } finally {
        clearInterval(keepAlive);
      }
    });
  });
  return routes;
}
