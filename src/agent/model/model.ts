import type { OpenAI } from "openai";
import { z } from "zod";
import type { MODEL_APIS } from "../../contract/operations/research.js";

export type ModelApi = (typeof MODEL_APIS)[number];

export const modelReply = z.object({
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
  /** The reply hit a length limit, so its last call may be half written. */
  cutOff: z.boolean(),
  /** The model refused, or a content filter stepped in: their words. */
  declined: z.string().optional(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The reply as the endpoint sent it. It is replayed whole, since it may carry signatures or reasoning. */
  original: z.object({ api: z.enum(["chat", "responses"]), items: z.array(z.unknown()) }),
});
export type ModelReply = z.infer<typeof modelReply>;
export type ToolCall = ModelReply["calls"][number];

export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; reply: ModelReply }
  | { role: "tool"; callId: string; text: string };

export interface ToolSpecification {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  instructions: string;
  messages: Message[];
  tools: ToolSpecification[];
}

export interface CallSupervision {
  signal?: AbortSignal | undefined;
  onRetry?: ((explanation: string) => void) | undefined;
}

export interface Model {
  complete(request: ModelRequest, supervision?: CallSupervision): Promise<ModelReply>;
}

/** A parameter that is undefined is not sent: reasoning models refuse several of them. */
export interface ModelSettings {
  name: string;
  api?: ModelApi | undefined;
  temperature?: number | undefined;
  maxOutputTokens?: number | undefined;
  reasoningEffort?: string | undefined;
}

/** What servers differ in. Each starts at a guess, which a refusal corrects. */
export interface Dialect {
  api: ModelApi;
  /** Whether to ask Responses for encrypted reasoning, which a model without any refuses. */
  reasons: boolean;
  /** OpenAI's reasoning models refuse the first, and several other servers know nothing else. */
  lengthField: "max_tokens" | "max_completion_tokens";
}

/** All that one HTTP call needs besides the request. */
export interface Channel {
  openai: OpenAI;
  settings: ModelSettings;
  dialect: Dialect;
  signal: AbortSignal | undefined;
}

export type ModelProvider = (settings: ModelSettings) => Model;

/** Code runs at about three and a half characters a token in today's tokenizers. */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 3.5);
}
