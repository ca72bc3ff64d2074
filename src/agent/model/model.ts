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
  /** With what was cached, and with what was thought. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
  reasoningTokens: z.number().optional(),
  /** As the endpoint sent it, to be replayed whole with its signatures. With no items, `text` is sent in its place. */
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
  /** Fails as a call would if the model or the key is wrong, at little or no cost. It returns what the user should know. */
  check(supervision?: CallSupervision): Promise<string[]>;
}

/** One provider's API, for one model. Each call is tried once. */
export interface Provider {
  api: ModelApi;
  address: string;
  apiKey: string | undefined;
  /** The environment's names for the key and the address. */
  variables: { key: string; url: string };
  send(request: ModelRequest, signal: AbortSignal | undefined): Promise<ModelReply>;
  /** Changes how it asks, if a refusal says to, and returns whether it did. */
  adapt(refusal: Refusal): boolean;
  /** What the provider lists of the model; undefined if that shows nothing about the model or the key. */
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

/** What servers with OpenAI's API differ in. Each starts at a guess, which a refusal corrects. */
export interface Dialect {
  api: "chat" | "responses";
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
export const CHARACTERS_IN_A_TOKEN = 3.5;

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / CHARACTERS_IN_A_TOKEN);
}

/** The messages as turns of two sides, for APIs in which all answers to one reply are a single turn. */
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

/** What goes back to the endpoint for a reply of its own. */
export function replayed({ original, text }: ModelReply, plain: (text: string) => unknown): unknown[] {
  return original.items.length > 0 ? original.items : [plain(text)];
}
