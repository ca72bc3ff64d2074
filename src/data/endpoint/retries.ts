import { setTimeout as sleep } from "node:timers/promises";
import { refusalOf } from "./refusal.js";

const LONGEST_WAIT_SECONDS = 120;

export interface Persistence {
  /** After a rate limit or a server's error. */
  retries: number;
  /** After no reply at all. */
  connectionRetries: number;
  /** Kept out of every message. */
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
      // The package never takes its listener off a signal, so each call gets one of its own.
      return await call(signal && AbortSignal.any([signal]));
    } catch (error) {
      signal?.throwIfAborted();
      const refusal = refusalOf(error, apiKey);
      const allowed = refusal.status === undefined ? connectionRetries : retries;
      // Rate limits are counted by the minute, which the waits of six retries have to outlast.
      const longest = 2 ** failures * (refusal.status === 429 ? 2 : 1);
      const seconds = refusal.retryAfterSeconds ?? longest * (0.5 + Math.random() / 2);
      if (refusal.kind !== "passing" || failures >= allowed || seconds > LONGEST_WAIT_SECONDS) throw refusal;
      onRetry?.(`${refusal.message}; trying again in ${seconds.toFixed(0)} s`);
      await sleep(seconds * 1000, undefined, { signal });
    }
  }
}
