import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { failureOf } from "../../contract/errors.js";
import { JOB_KINDS, jobOperations } from "../../contract/jobs.js";
import type { Backend } from "../backend.js";
import type { Log } from "../log.js";
import { addOperationRoute } from "../operation-route.js";

/** Proxies and clients drop a connection that stays silent, and a kernel build can be silent for minutes. */
const KEEP_ALIVE_MS = 15_000;

/** `POST /KIND` starts a job; `/jobs/ID/events` streams its events. */
export function jobRoutes({ startJob, jobs }: Backend, log: Log): Hono {
  const routes = new Hono();
  for (const kind of JOB_KINDS) {
    addOperationRoute(routes, {
      path: kind,
      operation: jobOperations[kind],
      method: "POST",
      async respond(input, context) {
        const job = await startJob(kind, input, context.req.raw.signal);
        return context.json(job, 202, { location: `/v1/jobs/${job.id}` });
      },
    });
  }
  routes.get("/jobs/:id/events", (context) => {
    const { id } = jobs.get(context.req.param("id"));
    const after = Number(context.req.header("last-event-id")) || 0;
    // A browser's EventSource reconnects whenever a stream ends, until it gets this status.
    if (jobs.isSpent(id, after)) return context.body(null, 204);
    context.header("x-accel-buffering", "no");
    return streamSSE(context, async (stream) => {
      const keepAlive = setInterval(() => stream.write(":\n\n"), KEEP_ALIVE_MS);
      try {
        for await (const { number, event } of jobs.follow(id, after, context.req.raw.signal)) {
          await stream.writeSSE({ id: String(number), data: JSON.stringify(event) });
        }
      } catch (error) {
        log("job-store", { level: "error", problem: failureOf(error).problem });
      } finally {
        clearInterval(keepAlive);
      }
    });
  });
  return routes;
}
