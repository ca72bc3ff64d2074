import type { ErrorHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { CallerError, FaultlineError, failureOf } from "../contract/errors.js";
import { PROBLEM_TYPE, problemOf } from "../contract/problem.js";

export const callerLeft = (): CallerError => new CallerError("cancelled", "The caller left.", "Ask again.");

/** The response to a request so malformed that it never reaches a route. */
export function refuseUnreadable(): Response {
  const remedy = "Send an HTTP/1.1 request with a valid Host.";
  const problem = problemOf({ code: "bad-input", problem: "The request's Host or URL cannot be read.", remedy });
  return new Response(JSON.stringify(problem), { status: problem.status, headers: { "content-type": PROBLEM_TYPE } });
}

export const respondWithProblem: ErrorHandler = (error, context) => {
  // Reading a body throws a generic error if the client disconnects, so that is reported as a cancellation.
  const left = !(error instanceof FaultlineError) && context.req.raw.signal.aborted;
  if (left) context.error = callerLeft();
  const problem = problemOf(failureOf(context.error ?? error));
  if (problem.code === "unauthorized") context.header("www-authenticate", "Bearer");
  context.header("content-type", PROBLEM_TYPE);
  return context.body(JSON.stringify(problem), problem.status as ContentfulStatusCode);
};
