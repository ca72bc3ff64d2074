import type { Anthropic } from "@anthropic-ai/sdk";
import { z } from "zod";
import { fetchFor } from "../../data/endpoint/client.js";
import { Declined, Refusal } from "../../data/endpoint/refusal.js";
import {
  type Account,
  type Message,
  type ModelReply,
  type ModelSettings,
  type Provider,
  REPLY_TIMEOUT_MS,
  replayed,
  turnsOf,
} from "./model.js";

/** The API needs a limit, and thinking counts towards it. */
const USUAL_OUTPUT_TOKENS = 32_000;

const count = z.number().nullish();
const reply = z.object({
  content: z.array(z.looseObject({ type: z.string(), text: z.string().optional() })),
  stop_reason: z.string().nullish(),
  stop_details: z.object({ explanation: z.string().nullish() }).nullish(),
  usage: z.object({
    input_tokens: z.number(),
    output_tokens: z.number(),
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    output_tokens_details: z.object({ thinking_tokens: count }).nullish(),
  }),
});
const toolUse = z.object({ id: z.string(), name: z.string(), input: z.unknown() });

function blocksOf(message: Message): unknown[] {
  if (message.role === "assistant") return replayed(message.reply, (text) => ({ type: "text", text }));
  if (message.role === "tool") return [{ type: "tool_result", tool_use_id: message.call.id, content: message.text }];
  return [{ type: "text", text: message.text }];
}

function readReply(body: unknown): ModelReply {
  const { content, stop_reason: reason, stop_details: details, usage } = reply.parse(body);
  if (reason === "refusal") throw new Declined(details?.explanation ?? "refusal");
  if (reason === "model_context_window_exceeded")
    throw new Refusal("the reply reached the end of the context window", 400);
  const calls = content.filter(({ type }) => type === "tool_use").map((block) => toolUse.parse(block));
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const cutOff = reason === "max_tokens";
  return {
    text: content.map((block) => block.text ?? "").join(""),
    // A truncated call still arrives as valid JSON, with arguments missing, so the calls of such a reply are dropped.
    calls: cutOff ? [] : calls.map(({ id, name, input }) => ({ id, name, arguments: JSON.stringify(input ?? {}) })),
    cutOff,
    // `input_tokens` counts only what follows the last cached block, so the cached tokens are added.
    inputTokens: usage.input_tokens + cachedTokens + (usage.cache_creation_input_tokens ?? 0),
    outputTokens: usage.output_tokens,
    cachedTokens,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? 0,
    original: { api: "anthropic", items: content },
  };
}

/** Claude, through its Messages API. */
export function anthropic({ url, apiKey }: Account, settings: ModelSettings): Provider {
  const { name: model, temperature, reasoningEffort, maxOutputTokens = USUAL_OUTPUT_TOKENS } = settings;
  // The API rejects a temperature together with thinking, so giving one turns thinking off.
  let thinks = temperature === undefined;
  let connection: Promise<Anthropic> | undefined;
  function client(): Promise<Anthropic> {
    connection ??= Promise.all([import("@anthropic-ai/sdk"), fetchFor(url, REPLY_TIMEOUT_MS)]).then(
      ([sdk, fetch]) =>
        new sdk.Anthropic({
          baseURL: url.href,
          apiKey,
          authToken: null,
          fetch,
          timeout: REPLY_TIMEOUT_MS,
          maxRetries: 0,
          logLevel: "off",
        }),
    );
    return connection;
  }

  return {
    api: "anthropic",
    address: url.origin,
    apiKey,
    variables: { key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL" },
    async send({ instructions, messages, tools }, signal) {
      const turns = turnsOf(messages, blocksOf).map(({ isModel, parts }) => ({
        role: isModel ? "assistant" : "user",
        content: parts,
      }));
      const request: Anthropic.MessageCreateParamsNonStreaming = {
        model,
        max_tokens: maxOutputTokens,
        system: instructions,
        messages: turns as Anthropic.MessageParam[],
        tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: { ...parameters, type: "object" } })),
        // The API moves this cache breakpoint to the end of the conversation as it grows.
        cache_control: { type: "ephemeral" },
        ...(thinks && { thinking: { type: "adaptive" } }),
        ...(temperature !== undefined && { temperature }),
        ...(reasoningEffort && { output_config: { effort: reasoningEffort as Anthropic.OutputConfig["effort"] } }),
      };
      return readReply(await (await client()).messages.create(request, { signal }));
    },
    adapt({ kind, message }) {
      // Older models have no adaptive thinking.
      if (!thinks || kind !== "other" || !/adaptive/i.test(message)) return false;
      thinks = false;
      return true;
    },
    lookUp: async (signal) => ({
      shutdown: (await (await client()).models.retrieve(model, {}, { signal })).retires_at,
    }),
  };
}
