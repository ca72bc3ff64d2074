import { ZodError } from "zod";
import { CallerError, EnvironmentError, type FaultlineError } from "../../contract/errors.js";

/** A failed call, reduced to what decides the next move. `status` is undefined if no HTTP reply came. */
export interface Refusal {
  status: number | undefined;
  /** The endpoint's code, type and message. */
  text: string;
  retryAfterSeconds: number | undefined;
}

export type RefusalKind = "key" | "quota" | "context" | "unparsed-reply" | "passing" | "other";

const QUOTA = /insufficient_quota|billing_hard_limit|insufficient (credits|balance)|credit balance/i;
const CONTEXT = /context[ _](length|size|window)|maximum context|prompt is too long|input token count|too many tokens/i;
const BAD_KEY = /invalid_api_key|api key not valid/i;
/** llama.cpp and Groq answer with an error when they cannot read the model's own tool call. */
const UNPARSED_REPLY = /failed to parse (input|tool call)|does not match the expected .* format|tool_use_failed/i;

export function kindOf({ status, text }: Refusal): RefusalKind {
  if (status === 402 || QUOTA.test(text)) return "quota";
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return "key";
  if (status === 413 || (status !== 429 && CONTEXT.test(text))) return "context";
  if (UNPARSED_REPLY.test(text)) return "unparsed-reply";
  if (status === undefined || status >= 500 || [408, 409, 429].includes(status)) return "passing";
  return "other";
}

interface SdkError extends Error {
  status?: number;
  code?: unknown;
  type?: unknown;
  headers?: Headers;
}

export function refusalOf(thrown: unknown, apiKey: string | undefined): Refusal {
  if (thrown instanceof ZodError || thrown instanceof SyntaxError || !(thrown instanceof Error)) {
    return { status: 200, text: "its reply is not in the form of OpenAI's API", retryAfterSeconds: undefined };
  }
  const error: SdkError = thrown;
  let cause: Error = error;
  while (cause.cause instanceof Error) cause = cause.cause;
  const labels = new Set([error.code, error.type].filter((label) => typeof label === "string"));
  const whole = [cause.message, ...[...labels].map((label) => `(${label})`)].join(" ");
  // Some endpoints quote the key that they refuse.
  const text = apiKey ? whole.replaceAll(apiKey, "[key]") : whole;
  return { status: error.status, text: text.replace(/\s+/g, " ").slice(0, 400), retryAfterSeconds: waitOf(error) };
}

function waitOf({ headers }: SdkError): number | undefined {
  const given = headers?.get("retry-after");
  if (!given) return undefined;
  const seconds = /^[\d.]+$/.test(given) ? Number(given) : (Date.parse(given) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

const RESUME = "then run the same command to resume.";

export function errorFor(refusal: Refusal, address: string, model: string): FaultlineError {
  switch (kindOf(refusal)) {
    case "key":
      // The endpoint's words are left out: they may hold part of the key.
      return new EnvironmentError(
        "model-refused",
        `${address} refused the API key (status ${refusal.status}).`,
        `Set OPENAI_API_KEY to a key that may use ${model}, ${RESUME}`,
      );
    case "quota":
      return new EnvironmentError("model-refused", `The quota at ${address} is spent.`, `Add credit, ${RESUME}`);
    case "context":
      return new CallerError(
        "too-large",
        `The request does not fit the context of ${model}: ${refusal.text}.`,
        `Lower --memory-tokens or give the server a larger context, ${RESUME}`,
      );
    case "passing":
      return new EnvironmentError(
        "unreachable",
        refusal.status === undefined
          ? `No model answers at ${address}: ${refusal.text}.`
          : `${address} keeps failing: ${refusal.text}.`,
        `Check OPENAI_BASE_URL and that the server is up, ${RESUME}`,
      );
    default:
      return new EnvironmentError(
        "model-refused",
        `${address} did not serve ${model}: ${refusal.text}.`,
        "Check --model, --model-api and OPENAI_BASE_URL, which usually ends in /v1; llama.cpp needs --jinja.",
      );
  }
}
