import { setTimeout as sleep } from "node:timers/promises";
import { refusalOf } from "./refusal.js";

const LONGEST_WAIT_SECONDS = 120;

export interface Persistence {
  /** How often to retry after a rate limit or a server error. */
  retries: number;
  /** How often to retry when no HTTP reply came. */
  connectionRetries: number;
  /** The key to redact from error messages. */
  apiKey: string | undefined;
  signal?: AbortSignal | undefined;
  onRetry?: ((explanation: string) => void) | undefined;
}

/** Makes the call until it succeeds or trying again is no use. Then it throws a `Refusal`. */
export async function withRetries<Reply>(
  call: (signal: AbortSignal | undefined) => Promise<Reply>,
  { retries, connectionRetries, apiKey, signal, onRetry }: Persistence,
): Promise<Reply> {
  for (let failures = 0; ; failures++) {
    try {
      // The SDK never removes its abort listener, so each call gets a signal of its own.
      return await call(signal && AbortSignal.any([signal]));
    } catch (error) {
      signal?.throwIfAborted();
      const refusal = refusalOf(error, apiKey);
      const allowed = refusal.status === undefined ? connectionRetries : retries;
      // The backoff is doubled for a 429, so that six retries outlast a per-minute rate limit.
      const longest = 2 ** failures * (refusal.status === 429 ? 2 : 1);
      const seconds = refusal.retryAfterSeconds ?? longest * (0.5 + Math.random() / 2);
      if (refusal.kind !== "passing" || failures >= allowed || seconds > LONGEST_WAIT_SECONDS) throw refusal;
      onRetry?.(`${refusal.message}; trying again in ${seconds.toFixed(0)} s`);
      await sleep(seconds * 1000, undefined, { signal });
    }
  }
}
