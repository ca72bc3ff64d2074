import { z } from "zod";
import { FAILURES, type Failure, type FailureCode } from "./errors.js";

export const PROBLEM_TYPE = "application/problem+json";

export const failureSchema = z.object({
  code: z.enum(Object.keys(FAILURES) as FailureCode[]),
  problem: z.string().describe("What went wrong"),
  remedy: z.string().describe("What to do about it"),
});

/** A failure from a server. A newer server's unknown code becomes `internal`, so that its message is still shown. */
export const receivedFailure = failureSchema.extend({ code: failureSchema.shape.code.catch("internal") });

/** A failure over HTTP, in the form of RFC 9457. */
export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  detail: z.string(),
  ...failureSchema.shape,
});
export type Problem = z.infer<typeof problemSchema>;

export function problemOf({ code, problem, remedy }: Failure): Problem {
  return {
    type: `urn:faultline:problem:${code}`,
    title: code.replaceAll("-", " "),
    status: FAILURES[code].status,
    detail: `${problem} ${remedy}`,
    code,
    problem,
    remedy,
  };
}
