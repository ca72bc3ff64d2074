import type { MiddlewareHandler } from "hono";
import { FaultlineError } from "../contract/errors.js";
import { printableJson } from "../contract/printable.js";

export type Log = (event: string, fields?: Record<string, unknown>) => void;

/** Writes the log as one JSON object per line. */
export function createLog(output: { write(text: string): unknown }): Log {
  return (event, fields) => {
    output.write(`${printableJson({ time: new Date().toISOString(), level: "info", event, ...fields })}\n`);
  };
}

/** Parameters, headers and bodies are left out: they hold tokens and undisclosed crashes. */
export function logRequests(log: Log): MiddlewareHandler {
  return async (context, next) => {
    const start = performance.now();
    await next();
    const { req, res, error } = context;
    const known = error instanceof FaultlineError;
    log("request", {
      level: res.status >= 500 ? "error" : "info",
      method: req.method,
      path: req.path,
      status: res.status,
      ms: Math.round((performance.now() - start) * 100) / 100,
      code: known ? error.code : undefined,
      stack: known ? error.cause : error?.stack,
    });
  };
}
