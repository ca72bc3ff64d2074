import type { Content, GoogleGenAI, ThinkingLevel } from "@google/genai";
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

const BLOCKED = ["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];
const BROKEN = ["MAX_TOKENS", "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"];

const count = z.number().default(0);
const part = z.looseObject({
  text: z.string().optional(),
  thought: z.boolean().optional(),
  functionCall: z.looseObject({ id: z.string().optional(), name: z.string(), args: z.unknown().optional() }).optional(),
});
const reply = z.object({
  candidates: z
    .array(
      z.object({
        content: z.object({ parts: z.array(part).optional() }).optional(),
        finishReason: z.string().default(""),
      }),
    )
    .default([]),
  promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
  usageMetadata: z
    .object({
      promptTokenCount: count,
      candidatesTokenCount: count,
      thoughtsTokenCount: count,
      cachedContentTokenCount: count,
    })
    .prefault({}),
});

function partsOf(message: Message): unknown[] {
  if (message.role === "assistant") return replayed(message.reply, (text) => ({ text }));
  if (message.role === "user") return [{ text: message.text }];
  const { id, name } = message.call;
  return [{ functionResponse: { id: id || undefined, name, response: { output: message.text } } }];
}

function readReply(body: unknown): ModelReply {
  const { candidates, promptFeedback, usageMetadata: usage } = reply.parse(body);
  const [candidate] = candidates;
  const blocked = promptFeedback?.blockReason ?? BLOCKED.find((reason) => reason === candidate?.finishReason);
  if (blocked) throw new Declined(blocked);
  if (!candidate) throw new Refusal("its reply holds no answer", 502);
  const parts = candidate.content?.parts ?? [];
  const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
  return {
    text: parts.map(({ text = "", thought }) => (thought ? "" : text)).join(""),
    calls: calls.map(({ id = "", name, args = {} }) => ({ id, name, arguments: JSON.stringify(args) })),
    cutOff: BROKEN.includes(candidate.finishReason),
    inputTokens: usage.promptTokenCount,
    outputTokens: usage.candidatesTokenCount + usage.thoughtsTokenCount,
    cachedTokens: usage.cachedContentTokenCount,
    reasoningTokens: usage.thoughtsTokenCount,
    original: { api: "gemini", items: parts },
  };
}

/** Gemini, through its own API, which caches by itself. */
export function gemini({ url, apiKey }: Account, settings: ModelSettings): Provider {
  const { name: model, temperature, maxOutputTokens, reasoningEffort } = settings;
  let connection: Promise<GoogleGenAI> | undefined;
  function client(): Promise<GoogleGenAI> {
    connection ??= Promise.all([import("@google/genai"), fetchFor(url, REPLY_TIMEOUT_MS)]).then(
      ([sdk, fetch]) => new sdk.GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl: url.href, fetch } }),
    );
    return connection;
  }

  return {
    api: "gemini",
    address: url.origin,
    apiKey,
    variables: { key: "GEMINI_API_KEY", url: "GOOGLE_GEMINI_BASE_URL" },
    async send({ instructions, messages, tools }, abortSignal) {
      const contents = turnsOf(messages, partsOf).map(({ isModel, parts }) => ({
        role: isModel ? "model" : "user",
        parts,
      }));
      const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
        ...tool,
        parametersJsonSchema: parameters,
      }));
      const config = {
        systemInstruction: instructions,
        tools: [{ functionDeclarations }],
        temperature,
        maxOutputTokens,
        thinkingConfig: reasoningEffort ? { thinkingLevel: reasoningEffort.toUpperCase() as ThinkingLevel } : undefined,
        abortSignal,
      };
      return readReply(
        await (await client()).models.generateContent({ model, contents: contents as Content[], config }),
      );
    },
    adapt: () => false,
    async lookUp(abortSignal) {
      await (await client()).models.get({ model, config: { abortSignal } });
      return {};
    },
  };
}
