import { randomBytes } from "node:crypto";
import type OpenAI from "openai";
import { z } from "zod";
import { Declined, Refusal, throwIfFailed } from "../../data/endpoint/refusal.js";
import { type Channel, type Message, type ModelReply, type ModelRequest, replayed } from "./model.js";

const toolCall = z.looseObject({
  id: z.string().nullish(),
  function: z.looseObject({ name: z.string().nullish(), arguments: z.unknown().optional() }),
});
type WireCall = z.infer<typeof toolCall>;

const choice = z.looseObject({
  finish_reason: z.string().nullish(),
  message: z
    .looseObject({
      content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
      refusal: z.string().nullish(),
      tool_calls: z.array(toolCall).nullish(),
    })
    .nullish(),
});

const count = z.number().nullish();
const completion = z.object({
  choices: z.array(choice),
  usage: z
    .object({
      prompt_tokens: count,
      completion_tokens: count,
      total_tokens: count,
      prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
    })
    .nullish(),
});

function wireForm(message: Message): unknown[] {
  if (message.role === "assistant") return replayed(message.reply, (content) => ({ role: "assistant", content }));
  if (message.role === "tool") return [{ role: "tool", tool_call_id: message.call.id, content: message.text }];
  return [{ role: "user", content: message.text }];
}

/**
 * Repairs a tool call that has no id, or whose arguments are not a JSON string. Some servers send such calls, and then
 * reject them in the history.
 */
function mended(call: WireCall, cutOff: boolean): WireCall & { id: string; function: { arguments: string } } {
  const given = call.function.arguments ?? "";
  const text = typeof given === "string" ? given : JSON.stringify(given);
  // Mistral's chat template takes only ids of nine letters and digits.
  const id = call.id || randomBytes(5).toString("hex").slice(1);
  return { ...call, id, function: { ...call.function, arguments: text.trim() || cutOff ? text : "{}" } };
}

export async function completeChat(
  { openai, settings, dialect, signal }: Channel,
  { instructions, messages, tools }: ModelRequest,
): Promise<ModelReply> {
  const history = messages.flatMap(wireForm) as OpenAI.ChatCompletionMessageParam[];
  const body = await openai.chat.completions.create(
    {
      model: settings.name,
      messages: [{ role: "system", content: instructions }, ...history],
      tools: tools.map((tool) => ({ type: "function", function: tool })),
      temperature: settings.temperature,
      reasoning_effort: settings.reasoningEffort as OpenAI.ReasoningEffort | undefined,
      [dialect.lengthField]: settings.maxOutputTokens,
    },
    { signal },
  );

  throwIfFailed(body);
  const { choices, usage } = completion.parse(body);
  const [first] = choices;
  throwIfFailed(first);
  if (!first || first.finish_reason === "error") throw new Refusal("its reply holds no answer", 502);

  const { tool_calls: given, ...message } = first.message ?? {};
  const cutOff = first.finish_reason === "length";
  const calls = (given ?? []).map((call) => mended(call, cutOff));
  const declined = message.refusal || (first.finish_reason === "content_filter" && "content_filter");
  if (declined) throw new Declined(declined);
  const content = message.content ?? "";
  const [inputTokens, written] = [usage?.prompt_tokens ?? 0, usage?.completion_tokens ?? 0];
  // Gemini counts its thinking tokens only in the total, so the remainder is taken to be thinking.
  const uncounted = Math.max(0, (usage?.total_tokens ?? 0) - inputTokens - written);
  return {
    text: typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""),
    calls: calls.map(({ id, function: called }) => ({ id, name: called.name ?? "", arguments: called.arguments })),
    cutOff,
    inputTokens,
    outputTokens: written + uncounted,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
    reasoningTokens: uncounted || (usage?.completion_tokens_details?.reasoning_tokens ?? 0),
    // vLLM sends an empty list of calls, which other servers reject, so it is left out.
    original: { api: "chat", items: [{ ...message, ...(calls.length > 0 && { tool_calls: calls }) }] },
  };
}
