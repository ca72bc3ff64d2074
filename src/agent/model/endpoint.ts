import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { Refusal } from "../../data/endpoint/refusal.js";
import { withRetries } from "../../data/endpoint/retries.js";
import type { RepoConfig } from "../../data/user-config.js";
import { anthropic } from "./anthropic.js";
import { errorFor } from "./failures.js";
import { gemini } from "./gemini.js";
import type {
  Account,
  CallSupervision,
  Model,
  ModelProvider,
  ModelReply,
  ModelRequest,
  ModelSettings,
  Provider,
} from "./model.js";
import { OPENAI_URL, openAi } from "./openai.js";

interface Access {
  baseUrl?: string | undefined;
  apiKey?: string | undefined;
}

/** Each provider's URL and key. The top-level fields are for OpenAI's API, which other servers imitate. */
export interface Endpoint extends Access {
  anthropic?: Access;
  gemini?: Access;
}

const OWN_APIS = {
  anthropic: { names: /^claude-/, url: "https://api.anthropic.com", key: "ANTHROPIC_API_KEY", open: anthropic },
  gemini: { names: /^gemini-/, url: "https://generativelanguage.googleapis.com", key: "GEMINI_API_KEY", open: gemini },
};

/** A refused connection rarely recovers, and the user is waiting, so it gets fewer retries. */
const PERSISTENCE = { retries: 6, connectionRetries: 2 };

const GREETING: ModelRequest = {
  instructions: "This only checks the connection.",
  messages: [{ role: "user", text: "Call `ready`." }],
  tools: [{ name: "ready", description: "Say that you are there.", parameters: { type: "object", properties: {} } }],
};

export function endpointOf({ model }: RepoConfig): Endpoint {
  return {
    baseUrl: process.env.OPENAI_BASE_URL || model.baseUrl,
    apiKey: process.env.OPENAI_API_KEY || undefined,
    anthropic: { baseUrl: process.env.ANTHROPIC_BASE_URL, apiKey: process.env.ANTHROPIC_API_KEY },
    gemini: { baseUrl: process.env.GOOGLE_GEMINI_BASE_URL, apiKey: process.env.GEMINI_API_KEY },
  };
}

/** Nothing is checked or loaded until a model is asked for. */
export function modelsAt(endpoint: Endpoint): ModelProvider {
  return (settings) => modelOf(providerOf(endpoint, settings), settings.name);
}

function accountOf({ baseUrl, apiKey }: Access, usualUrl: string): Account {
  const url = URL.parse(baseUrl || usualUrl);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password)
    return { url, apiKey: apiKey?.trim() || undefined };
  throw new CallerError(
    "bad-input",
    "The model's base URL is not an HTTP address, or holds a password.",
    "Give one such as http://127.0.0.1:8080/v1, and the key in its own variable.",
  );
}

/**
 * Chooses the API for a model. The model's name decides only if the user set neither an API nor a base URL, since the
 * user's server may be a gateway to any model.
 */
export function providerOf(endpoint: Endpoint, settings: ModelSettings): Provider {
  for (const api of ["anthropic", "gemini"] as const) {
    const { names, url, key, open } = OWN_APIS[api];
    if (settings.api ? settings.api !== api : endpoint.baseUrl || !names.test(settings.name)) continue;
    const account = accountOf(endpoint[api] ?? {}, url);
    if (account.apiKey) return open(account, settings);
    throw new CallerError(
      "bad-input",
      `There is no key for ${settings.name}.`,
      `Set ${key}, or OPENAI_BASE_URL for a gateway.`,
    );
  }
  if (endpoint.baseUrl || endpoint.apiKey) return openAi(accountOf(endpoint, OPENAI_URL), settings);
  throw new CallerError(
    "bad-input",
    "A model is named, but no endpoint is set.",
    "Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server; or leave out --model.",
  );
}

function modelOf(provider: Provider, name: string): Model {
  const persistently = <Reply>(
    call: (signal?: AbortSignal) => Promise<Reply>,
    supervision?: CallSupervision,
  ): Promise<Reply> => withRetries(call, { ...PERSISTENCE, ...supervision, apiKey: provider.apiKey });
  const explain = (error: unknown): unknown => (error instanceof Refusal ? errorFor(error, provider, name) : error);

  async function complete(request: ModelRequest, supervision?: CallSupervision): Promise<ModelReply> {
    for (;;) {
      try {
        return await persistently((signal) => provider.send(request, signal), supervision);
      } catch (error) {
        if (error instanceof Refusal && provider.adapt(error)) continue;
        if (!(error instanceof Refusal && error.kind === "unparsed-reply")) throw explain(error);
        // The server could not parse the model's reply and withheld it, so it is treated as a truncated reply.
        return {
          text: "",
          calls: [],
          cutOff: true,
          inputTokens: 0,
          outputTokens: 0,
          original: { api: provider.api, items: [] },
        };
      }
    }
  }

  async function check(supervision?: CallSupervision): Promise<string[]> {
    const listed = await persistently(provider.lookUp, supervision).catch((error) => Promise.reject(explain(error)));
    if (!listed) await complete(GREETING, supervision);
    const day = listed?.shutdown?.slice(0, 10);
    if (!day) return [];
    if (Date.parse(day) + 86_400_000 > Date.now()) return [`${name} will be shut down on ${day}.`];
    throw new EnvironmentError("model-refused", `${name} was shut down on ${day}.`, "Give --model a current one.");
  }

  return { complete, check };
}
