import type OpenAI from "openai";
import { z } from "zod";
import type { Message, ModelReply, ModelRequest, ModelSettings } from "./model.js";

const toolCall = z.object({
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }),
});

const choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.looseObject({
    content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
    tool_calls: z.array(z.unknown()).nullish(),
  }),
});

const completion = z.object({
  choices: z.tuple([choice], z.unknown()),
  usage: z.object({ prompt_tokens: z.number().nullish(), completion_tokens: z.number().nullish() }).nullish(),
});

function wireForm(message: Message): unknown[] {
  if (message.role === "assistant") return message.reply.original.items;
  if (message.role === "tool") return [{ role: "tool", tool_call_id: message.callId, content: message.text }];
  return [{ role: "user", content: message.text }];
}

export async function completeChat(
  openai: OpenAI,
  settings: ModelSettings,
  { instructions, messages, tools }: ModelRequest,
  signal: AbortSignal | undefined,
): Promise<ModelReply> {
  const history = messages.flatMap(wireForm) as OpenAI.ChatCompletionMessageParam[];
  // OpenAI's reasoning models refuse `max_tokens`, and several other servers know nothing else.
  const lengthField = new URL(openai.baseURL).hostname.match(/\.openai\.(azure\.)?com$/)
    ? "max_completion_tokens"
    : "max_tokens";
  const body = await openai.chat.completions.create(
    {
      model: settings.name,
      messages: [{ role: "system", content: instructions }, ...history],
      tools: tools.map((tool) => ({ type: "function", function: tool })),
      temperature: settings.temperature,
      reasoning_effort: settings.reasoningEffort as OpenAI.ReasoningEffort | undefined,
      [lengthField]: settings.maxOutputTokens,
    },
    { signal },
  );

  const { choices, usage } = completion.parse(body);
  const [{ message, finish_reason: finishReason }] = choices;
  const content = message.content ?? "";
  const calls = z.array(toolCall).parse(message.tool_calls ?? []);
  return {
    text: typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""),
    calls: calls.map(({ id, function: { name, arguments: given } }) => ({
      id: id ?? "",
      name: name ?? "",
      arguments: typeof given === "string" ? given : JSON.stringify(given ?? {}),
    })),
    cutOff: finishReason === "length",
    inputTokens: usage?.prompt_tokens ?? 0,
    outputTokens: usage?.completion_tokens ?? 0,
    original: { api: "chat", items: [message] },
  };
}
