import { setTimeout as sleep } from "node:timers/promises";
import type { ClientOptions, OpenAI } from "openai";
import { CallerError } from "../../contract/errors.js";
import { completeChat } from "./chat-completions.js";
import type { Model, ModelApi, ModelProvider, ModelReply, ModelRequest, ModelSettings } from "./model.js";
import { errorFor, kindOf, refusalOf } from "./refusals.js";
import { completeResponse } from "./responses.js";

export interface Endpoint {
  /** OPENAI_BASE_URL. */
  baseUrl?: string | undefined;
  /** OPENAI_API_KEY. */
  apiKey?: string | undefined;
}

const OPENAI_URL = "https://api.openai.com/v1";
const RETRIES = 6;
/** A refused connection rarely mends itself, and the user is waiting to hear of it. */
const CONNECTION_RETRIES = 2;
const LONGEST_WAIT_SECONDS = 120;
const REPLY_TIMEOUT_MS = 60 * 60_000;

/** The models of an OpenAI-compatible endpoint. Nothing is checked or loaded until one is asked for. */
export function modelsAt(endpoint: Endpoint): ModelProvider {
  return (settings) => openModel(addressOf(endpoint), endpoint.apiKey?.trim() || undefined, settings);
}

function addressOf({ baseUrl, apiKey }: Endpoint): URL {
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

async function connect(url: URL, apiKey: string | undefined): Promise<OpenAI> {
  const [{ OpenAI }, { Agent, fetch }] = await Promise.all([import("openai"), import("undici")]);
  // Node's own fetch gives up after five minutes, which a reasoning model or a local one can exceed.
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  const transport = { fetch, fetchOptions: { dispatcher } } as unknown as ClientOptions;
  return new OpenAI({
    ...transport,
    baseURL: url.href,
    apiKey: apiKey ?? "none",
    timeout: REPLY_TIMEOUT_MS,
    // The package would also retry a spent quota, and in silence.
    maxRetries: 0,
    logLevel: "off",
  });
}

function earlierApi({ messages }: ModelRequest): ModelApi | undefined {
  return messages.find((message) => message.role === "assistant")?.reply.original.api;
}

function openModel(url: URL, apiKey: string | undefined, settings: ModelSettings): Model {
  let connection: Promise<OpenAI> | undefined;
  let preferred: ModelApi = settings.api ?? (url.href.startsWith(OPENAI_URL) ? "responses" : "chat");
  let reasons = true;

  return {
    async complete(request, { signal, onRetry } = {}) {
      connection ??= connect(url, apiKey);
      const openai = await connection;
      for (let failures = 0; ; ) {
        const api = earlierApi(request) ?? preferred;
        // The package never takes its listener off a signal, so each call gets one of its own.
        const own = signal && AbortSignal.any([signal]);
        try {
          if (api === "chat") return await completeChat(openai, settings, request, own);
          return await completeResponse(openai, settings, request, { signal: own, reasons });
        } catch (error) {
          signal?.throwIfAborted();
          const refusal = refusalOf(error, apiKey);
          const kind = kindOf(refusal);
          if (kind === "unparsed-reply") return unreadableReply(api);
          if (kind === "other" && preferred === "chat" && !settings.api && /v1\/responses/.test(refusal.text)) {
            preferred = "responses";
            continue;
          }
          if (kind === "other" && api === "responses" && reasons && /encrypted.content/i.test(refusal.text)) {
            reasons = false;
            continue;
          }
          const allowed = refusal.status === undefined ? CONNECTION_RETRIES : RETRIES;
          const seconds = refusal.retryAfterSeconds ?? 2 ** failures * (0.5 + Math.random() / 2);
          if (kind !== "passing" || failures++ >= allowed || seconds > LONGEST_WAIT_SECONDS) {
            throw errorFor(refusal, url.origin + url.pathname, settings.name);
          }
          onRetry?.(`${refusal.text}; trying again in ${seconds.toFixed(0)} s`);
          await sleep(seconds * 1000, undefined, { signal });
        }
      }
    },
  };
}

/** Stands for a reply that the server could not read itself, so that it is handled as any other broken reply. */
function unreadableReply(api: ModelApi): ModelReply {
  return { text: "", calls: [], cutOff: true, inputTokens: 0, outputTokens: 0, original: { api, items: [] } };
}
