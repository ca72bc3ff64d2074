import type OpenAI from "openai";
import { z } from "zod";
import type { Message, ModelReply, ModelRequest, ModelSettings } from "./model.js";

const response = z.object({
  status: z.string().nullish(),
  output: z.array(z.looseObject({ type: z.string() })),
  usage: z.object({ input_tokens: z.number().nullish(), output_tokens: z.number().nullish() }).nullish(),
});
const functionCall = z.object({ call_id: z.string(), name: z.string(), arguments: z.string().default("") });
const outputMessage = z.object({ content: z.array(z.object({ text: z.string().default("") })) });

function wireForm(message: Message): unknown[] {
  if (message.role === "assistant") return message.reply.original.items;
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  return [{ role: "user", content: message.text }];
}

/** Nothing is stored at the endpoint, so reasoning has to travel with the conversation, encrypted. */
export async function completeResponse(
  openai: OpenAI,
  settings: ModelSettings,
  { instructions, messages, tools }: ModelRequest,
  { signal, reasons }: { signal: AbortSignal | undefined; reasons: boolean },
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
      include: reasons ? ["reasoning.encrypted_content"] : undefined,
      temperature: settings.temperature,
      max_output_tokens: settings.maxOutputTokens,
      reasoning: effort ? { effort } : undefined,
    },
    { signal },
  );

  const { status, output, usage } = response.parse(body);
  const parts = output.filter(({ type }) => type === "message").flatMap((item) => outputMessage.parse(item).content);
  const calls = output.filter(({ type }) => type === "function_call").map((item) => functionCall.parse(item));
  return {
    text: parts.map(({ text }) => text).join(""),
    calls: calls.map(({ call_id: id, ...call }) => ({ id, ...call })),
    cutOff: status === "incomplete",
    inputTokens: usage?.input_tokens ?? 0,
    outputTokens: usage?.output_tokens ?? 0,
    original: { api: "responses", items: output },
  };
}
