import type { OpenAI } from "openai";
import { z } from "zod";
import { connect } from "../../data/endpoint/client.js";
import { type Refusal, refusalOf } from "../../data/endpoint/refusal.js";
import { completeChat } from "./chat-completions.js";
import { type Account, type Dialect, type ModelSettings, type Provider, REPLY_TIMEOUT_MS } from "./model.js";
import { completeResponse } from "./responses.js";

export const OPENAI_URL = "https://api.openai.com/v1";

const modelList = z.object({
  data: z.array(z.object({ id: z.string(), shutdown_date: z.string().nullish().catch(null) })),
});

/**
 * The dialect that a refusal asks for, if it differs from the current one. A gateway hides the model's provider, so the
 * URL cannot tell.
 */
function dialectAskedFor({ kind, message }: Refusal, dialect: Dialect, settings: ModelSettings): Dialect | undefined {
  if (kind !== "other") return undefined;
  if (dialect.api === "chat" && !settings.api && /v1\/responses/.test(message)) return { ...dialect, api: "responses" };
  if (dialect.reasons && /encrypted.content/i.test(message)) return { ...dialect, reasons: false };
  if (dialect.lengthField === "max_tokens" && /max_completion_tokens/.test(message)) {
    return { ...dialect, lengthField: "max_completion_tokens" };
  }
  return undefined;
}

/** OpenAI, and every server with its API. */
export function openAi({ url, apiKey }: Account, settings: ModelSettings): Provider {
  let connection: Promise<OpenAI> | undefined;
  function client(): Promise<OpenAI> {
    connection ??= connect(url, { apiKey, timeout: REPLY_TIMEOUT_MS });
    return connection;
  }
  const usesResponses = settings.api ? settings.api === "responses" : url.href.startsWith(OPENAI_URL);
  let dialect: Dialect = { api: usesResponses ? "responses" : "chat", reasons: true, lengthField: "max_tokens" };

  return {
    get api() {
      return dialect.api;
    },
    address: url.origin + url.pathname,
    apiKey,
    variables: { key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL" },
    async send(request, signal) {
      const earlier = request.messages.find((message) => message.role === "assistant")?.reply.original.api;
      const complete = (earlier ?? dialect.api) === "chat" ? completeChat : completeResponse;
      return complete({ openai: await client(), settings, dialect, signal }, request);
    },
    adapt(refusal) {
      const asked = dialectAskedFor(refusal, dialect, settings);
      dialect = asked ?? dialect;
      return asked !== undefined;
    },
    async lookUp(signal) {
      // OpenRouter lists its models for any key, so its list cannot confirm the key.
      if (url.hostname === "openrouter.ai") return undefined;
      const listed = await (await client()).get("/models", { signal }).catch((error: unknown) => {
        // Other errors are ignored: many servers have no such list, and a key may be allowed to call but not to list.
        if ([undefined, 401].includes(refusalOf(error, apiKey).status)) throw error;
      });
      const model = modelList.safeParse(listed).data?.data.find(({ id }) => id === settings.name);
      return model && { shutdown: model.shutdown_date };
    },
  };
}
