import type { OpenAI } from "openai";
import { z } from "zod";
import { MODEL_APIS } from "../../contract/operations/research.js";
import type { Refusal } from "../../data/endpoint/refusal.js";

export type ModelApi = (typeof MODEL_APIS)[number];

export const modelReply = z.object({
  text: z.string(),
  calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
  /** The reply hit a length limit, so its last call may be half written. */
  cutOff: z.boolean(),
  /** Input tokens include the cached ones, and output tokens include reasoning. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
  reasoningTokens: z.number().optional(),
  /** The reply as the endpoint sent it, to be replayed with its signatures. With no items, `text` is sent instead. */
  original: z.object({ api: z.enum(MODEL_APIS), items: z.array(z.unknown()) }),
});
export type ModelReply = z.infer<typeof modelReply>;
export type ToolCall = ModelReply["calls"][number];

export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; reply: ModelReply }
  | { role: "tool"; call: ToolCall; text: string };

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
  /** Fails as a call would if the model or the key is wrong, at little or no cost. Returns notes for the user. */
  check(supervision?: CallSupervision): Promise<string[]>;
}

/** One provider's API, for one model. Each call is tried once. */
export interface Provider {
  api: ModelApi;
  address: string;
  apiKey: string | undefined;
  /** The names of the environment variables for the key and the URL. */
  variables: { key: string; url: string };
  send(request: ModelRequest, signal: AbortSignal | undefined): Promise<ModelReply>;
  /** Adjusts later requests if the refusal names an unsupported parameter or API. Returns whether anything changed. */
  adapt(refusal: Refusal): boolean;
  /** The provider's listing of the model; undefined if the listing confirms neither the model nor the key. */
  lookUp(signal: AbortSignal | undefined): Promise<{ shutdown?: string | null | undefined } | undefined>;
}

export interface Account {
  url: URL;
  apiKey: string | undefined;
}

export const REPLY_TIMEOUT_MS = 60 * 60_000;

/** A parameter that is undefined is not sent: reasoning models refuse several of them. */
export interface ModelSettings {
  name: string;
  api?: ModelApi | undefined;
  temperature?: number | undefined;
  maxOutputTokens?: number | undefined;
  reasoningEffort?: string | undefined;
}

/** The ways in which OpenAI-compatible servers differ. Each field starts as a guess, which a refusal corrects. */
export interface Dialect {
  api: "chat" | "responses";
  /** Whether to ask the Responses API for encrypted reasoning. Models that do not reason reject the request. */
  reasons: boolean;
  /** OpenAI's reasoning models reject `max_tokens`, and several other servers accept nothing else. */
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
export const CHARACTERS_IN_A_TOKEN = 3.5;

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / CHARACTERS_IN_A_TOKEN);
}

/** Merges the messages into alternating turns, for APIs that want all tool results for one reply in a single turn. */
export function turnsOf<Part>(
  messages: Message[],
  partsOf: (message: Message) => Part[],
): { isModel: boolean; parts: Part[] }[] {
  const turns: { isModel: boolean; parts: Part[] }[] = [];
  for (const message of messages) {
    const [isModel, last] = [message.role === "assistant", turns.at(-1)];
    if (last?.isModel === isModel) last.parts.push(...partsOf(message));
    else turns.push({ isModel, parts: [...partsOf(message)] });
  }
  return turns;
}

/** The items that represent one of the model's earlier replies in the next request. */
export function replayed({ original, text }: ModelReply, plain: (text: string) => unknown): unknown[] {
  return original.items.length > 0 ? original.items : [plain(text)];
}
