import type { ErrorHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { failureOf } from "../contract/errors.js";
import { PROBLEM_TYPE, problemOf } from "../contract/problem.js";

export const respondWithProblem: ErrorHandler = (error, context) => {
  const problem = problemOf(failureOf(error));
  if (problem.code === "unauthorized") context.header("www-authenticate", "Bearer");
  context.header("content-type", PROBLEM_TYPE);
  return context.body(JSON.stringify(problem), problem.status as ContentfulStatusCode);
};
