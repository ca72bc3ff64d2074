import type OpenAI from "openai";
import { z } from "zod";
import { Declined, throwIfFailed } from "../../data/endpoint/refusal.js";
import { type Channel, type Message, type ModelReply, type ModelRequest, replayed } from "./model.js";

const count = z.number().nullish();
const response = z.object({
  status: z.string().nullish(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  output: z.array(z.looseObject({ type: z.string() })),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count }).nullish(),
      output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
    })
    .nullish(),
});
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string().default("") });
const outputMessage = z.object({
  content: z.array(z.object({ text: z.string().default(""), refusal: z.string().nullish() })),
});

function wireForm(message: Message): unknown[] {
  if (message.role === "assistant") return replayed(message.reply, (content) => ({ role: "assistant", content }));
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.call.id, output: message.text }];
  return [{ role: "user", content: message.text }];
}

/** Nothing is stored at the endpoint, so reasoning has to travel with the conversation, encrypted. */
export async function completeResponse(
  { openai, settings, dialect, signal }: Channel,
  { instructions, messages, tools }: ModelRequest,
): Promise<ModelReply> {
  const effort = settings.reasoningEffort as OpenAI.ReasoningEffort | undefined;
  const body = await openai.responses.create(
    {
      model: settings.name,
      instructions,
      input: messages.flatMap(wireForm) as OpenAI.Responses.ResponseInput,
      // Strict schemas, the default here, allow no optional argument.
      tools: tools.map((tool) => ({ type: "function", strict: false, ...tool })),
      store: false,
      include: dialect.reasons ? ["reasoning.encrypted_content"] : undefined,
      temperature: settings.temperature,
      max_output_tokens: settings.maxOutputTokens,
      reasoning: effort ? { effort } : undefined,
    },
    { signal },
  );

  throwIfFailed(body);
  const { status, incomplete_details: incomplete, output, usage } = response.parse(body);
  const parts = output.filter(({ type }) => type === "message").flatMap((item) => outputMessage.parse(item).content);
  const calls = output.filter(({ type }) => type === "function_call").map((item) => functionCall.parse(item));
  const declined =
    parts.find(({ refusal }) => refusal)?.refusal || (incomplete?.reason === "content_filter" && "content_filter");
  if (declined) throw new Declined(declined);
  // The API rejects a reasoning item in the history unless its output follows. Truncation may have removed that output,
  // so trailing reasoning is dropped.
  const items = output.slice(0, output.findLastIndex(({ type }) => type !== "reasoning") + 1);
  return {
    text: parts.map(({ text }) => text).join(""),
    calls: calls.map(({ call_id: id, ...call }) => ({ id, ...call })),
    cutOff: status === "incomplete",
    inputTokens: usage?.input_tokens ?? 0,
    outputTokens: usage?.output_tokens ?? 0,
    cachedTokens: usage?.input_tokens_details?.cached_tokens ?? 0,
    reasoningTokens: usage?.output_tokens_details?.reasoning_tokens ?? 0,
    original: { api: "responses", items },
  };
}
