import type { APIError, ClientOptions, OpenAI } from "openai";

const THIS_MACHINE = ["localhost", "127.0.0.1", "[::1]"];

export interface Connection extends Pick<ClientOptions, "organization" | "project"> {
  apiKey: string | undefined;
  timeout: number;
}

/**
 * A fetch that obeys HTTPS_PROXY and `timeout`. Node's own ignores the proxy, and gives up after five minutes, which a
 * reasoning model can exceed.
 */
export async function fetchFor(url: URL, timeout: number): Promise<typeof globalThis.fetch> {
  const { Agent, EnvHttpProxyAgent, fetch } = await import("undici");
  const Dispatcher = THIS_MACHINE.includes(url.hostname) ? Agent : EnvHttpProxyAgent;
  const dispatcher = new Dispatcher({ headersTimeout: timeout, bodyTimeout: timeout });
  const send: typeof fetch = (input, init) => fetch(input, { ...init, dispatcher });
  return send as unknown as typeof globalThis.fetch;
}

/** A client for an OpenAI-compatible server. It tries each call once: see `withRetries`. */
export async function connect(url: URL, { apiKey, ...options }: Connection): Promise<OpenAI> {
  const [{ OpenAI }, fetch] = await Promise.all([import("openai"), fetchFor(url, options.timeout)]);

  /** The SDK reads only an error body's `error` field, so this unwraps Gemini's array and wraps older vLLM's body. */
  class Client extends OpenAI {
    protected override makeStatusError(status: number, body: object, text: string, headers: Headers): APIError {
      const first = Array.isArray(body) ? body[0] : body;
      return super.makeStatusError(status, { error: first?.error ?? first }, text, headers);
    }
  }

  return new Client({
    fetch,
    ...options,
    // The query string, such as Azure's `?api-version=`, is passed apart, or the SDK would append each route to it.
    baseURL: url.origin + url.pathname,
    defaultQuery: Object.fromEntries(url.searchParams),
    apiKey: apiKey ?? "none",
    // The SDK's retries are off: they would retry a spent quota, and ignore a cancel while waiting out Retry-After.
    maxRetries: 0,
    logLevel: "off",
  });
}
