import { CallerError, EnvironmentError, type FaultlineError } from "../../contract/errors.js";
import type { Refusal } from "../../data/endpoint/refusal.js";
import type { Provider } from "./model.js";

const RESUME = "then run the same command to resume.";

/** The error to show the user for a call that will not be retried again. */
export function errorFor(
  { kind, status, message }: Refusal,
  { address, variables }: Provider,
  model: string,
): FaultlineError {
  switch (kind) {
    case "key":
      // The endpoint's words are left out: they may hold part of the key.
      return new EnvironmentError(
        "model-refused",
        `${address} refused the API key (status ${status}).`,
        `Set ${variables.key} to a key that may use ${model}, ${RESUME}`,
      );
    case "filtered":
      return new EnvironmentError(
        "model-refused",
        `${model}, or its provider's policy, declined the request: ${message}.`,
        "It was not sent again, since repeats can count against an account. Ask the provider for access to security work, or use another model.",
      );
    case "quota":
      return new EnvironmentError("model-refused", `The quota at ${address} is spent.`, `Add credit, ${RESUME}`);
    case "too-large":
      return new CallerError(
        "too-large",
        `The request does not fit the context of ${model}: ${message}.`,
        `Lower --memory-tokens or give the server a larger context, ${RESUME}`,
      );
    case "over-rate-limit":
      return new CallerError(
        "too-large",
        `One request is more than the key's rate limit for ${model} allows: ${message}.`,
        `Lower --memory-tokens or have the limit raised, ${RESUME}`,
      );
    case "no-tools":
      return new EnvironmentError(
        "model-refused",
        `${address} takes no tool calls for ${model}: ${message}.`,
        "Choose a model that does. Start llama.cpp with --jinja, and vLLM with --enable-auto-tool-choice and --tool-call-parser.",
      );
    case "passing":
      return new EnvironmentError(
        "unreachable",
        status === undefined ? `No model answers at ${address}: ${message}.` : `${address} keeps failing: ${message}.`,
        `${status === 429 ? "Wait for the rate limit to pass" : `Check ${variables.url} and that the server is up`}, ${RESUME}`,
      );
    default:
      return new EnvironmentError(
        "model-refused",
        `${address} did not serve ${model}: ${message}.`,
        `Check --model, --model-api and ${variables.url}${variables.url === "OPENAI_BASE_URL" ? ", which usually ends in /v1" : ""}.`,
      );
  }
}
