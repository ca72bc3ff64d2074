import type { OpenAI } from "openai";
import { CallerError } from "../../contract/errors.js";
import { connect } from "../../data/endpoint/client.js";
import { Refusal } from "../../data/endpoint/refusal.js";
import { withRetries } from "../../data/endpoint/retries.js";
import { completeChat } from "./chat-completions.js";
import { errorFor } from "./failures.js";
import type { Dialect, Model, ModelApi, ModelProvider, ModelReply, ModelRequest, ModelSettings } from "./model.js";
import { completeResponse } from "./responses.js";

export interface Endpoint {
  /** OPENAI_BASE_URL. */
  baseUrl?: string | undefined;
  /** OPENAI_API_KEY. */
  apiKey?: string | undefined;
}

const OPENAI_URL = "https://api.openai.com/v1";
/** A refused connection rarely mends itself, and the user is waiting to hear of it. */
const PERSISTENCE = { retries: 6, connectionRetries: 2 };
const REPLY_TIMEOUT_MS = 60 * 60_000;

/** The models of an OpenAI-compatible endpoint. Nothing is checked or loaded until one is asked for. */
export function modelsAt(endpoint: Endpoint): ModelProvider {
  return (settings) => openModel(addressOf(endpoint), endpoint.apiKey?.trim() || undefined, settings);
}

export function addressOf({ baseUrl, apiKey }: Endpoint): URL {
  if (!baseUrl && !apiKey) {
    throw new CallerError(
      "bad-input",
      "A model is named, but no endpoint is set.",
      "Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server; or leave out --model.",
    );
  }
  const url = URL.parse(baseUrl || OPENAI_URL);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new CallerError(
    "bad-input",
    "OPENAI_BASE_URL is not an HTTP address, or holds a password.",
    "Give one such as http://127.0.0.1:8080/v1, and the key in OPENAI_API_KEY.",
  );
}

function earlierApi({ messages }: ModelRequest): ModelApi | undefined {
  return messages.find((message) => message.role === "assistant")?.reply.original.api;
}

/** The dialect that a refusal asks for, if that is another. Gateways hide whose model it is, so no address tells. */
function dialectAskedFor({ kind, message }: Refusal, dialect: Dialect, settings: ModelSettings): Dialect | undefined {
  if (kind !== "other") return undefined;
  if (dialect.api === "chat" && !settings.api && /v1\/responses/.test(message)) return { ...dialect, api: "responses" };
  if (dialect.reasons && /encrypted.content/i.test(message)) return { ...dialect, reasons: false };
  if (dialect.lengthField === "max_tokens" && /max_completion_tokens/.test(message)) {
    return { ...dialect, lengthField: "max_completion_tokens" };
  }
  return undefined;
}

function openModel(url: URL, apiKey: string | undefined, settings: ModelSettings): Model {
  let connection: Promise<OpenAI> | undefined;
  let dialect: Dialect = {
    api: settings.api ?? (url.href.startsWith(OPENAI_URL) ? "responses" : "chat"),
    reasons: true,
    lengthField: "max_tokens",
  };

  return {
    async complete(request, supervision = {}) {
      connection ??= connect(url, { apiKey, timeout: REPLY_TIMEOUT_MS });
      const openai = await connection;
      for (;;) {
        const api = earlierApi(request) ?? dialect.api;
        const send = api === "chat" ? completeChat : completeResponse;
        try {
          const call = (signal?: AbortSignal): Promise<ModelReply> =>
            send({ openai, settings, dialect, signal }, request);
          return await withRetries(call, { ...PERSISTENCE, ...supervision, apiKey });
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          if (error.kind === "unparsed-reply") return { ...emptyReply(api), cutOff: true };
          if (error.kind === "filtered") return { ...emptyReply(api), declined: error.message };
          const asked = dialectAskedFor(error, dialect, settings);
          if (!asked) throw errorFor(error, url.origin + url.pathname, settings.name);
          dialect = asked;
        }
      }
    },
  };
}

/** Stands for a reply that the server withheld, so that it is handled as any other broken reply. */
function emptyReply(api: ModelApi): ModelReply {
  return { text: "", calls: [], cutOff: false, inputTokens: 0, outputTokens: 0, original: { api, items: [] } };
}
