import { ZodError, z } from "zod";

export type RefusalKind =
  "key" | "quota" | "too-large" | "over-rate-limit" | "no-tools" | "filtered" | "unparsed-reply" | "passing" | "other";

/** Servers use different statuses for these errors, so the message decides. The first match wins. */
const WORDINGS: [RefusalKind, RegExp][] = [
  // llama.cpp, Ollama or Groq could not parse the model's tool call. These come first because the message quotes the
  // call, which may match any other pattern.
  ["unparsed-reply", /failed to parse (input|tool call)|error parsing tool call|tool_use_failed/i],
  ["unparsed-reply", /does not match the expected .* format/i],
  ["quota", /insufficient_quota|billing_hard_limit|insufficient (credits|balance)|credit balance/i],
  ["key", /invalid_api_key|api key not valid/i],
  ["no-tools", /requires --jinja|--enable-auto-tool-choice|does not support tools|support tool use/i],
  ["filtered", /\((content_filter|invalid_prompt|\w+_policy(_violation)?)\)|"code": ?"\w+_policy|requires moderation/],
];
const TOO_LARGE = [
  /context[ _](length|size|window)|maximum context|prompt is too long|input token count|too many tokens/i,
  /too large to process|batch size|max_tokens_per_request/i,
];

function kindOf(status: number | undefined, text: string, waits: boolean): RefusalKind {
  // OpenRouter also sends 402, with Retry-After, while requests in flight reserve the credit. That is transient.
  if (status === 402 && waits) return "passing";
  const worded = WORDINGS.find(([, wording]) => wording.test(text));
  if (worded) return worded[0];
  if (status === 402) return "quota";
  if (status === 401 || status === 403) return "key";
  // A request larger than the whole per-minute limit can never succeed, so it must not be retried.
  const [, limit, requested] = /Limit (\d+), Requested (\d+)/.exec(text) ?? [];
  if (Number(requested) > Number(limit)) return "over-rate-limit";
  if (status === 413 || (status !== 429 && TOO_LARGE.some((wording) => wording.test(text)))) return "too-large";
  return status === undefined || status >= 500 || [408, 409, 429].includes(status) ? "passing" : "other";
}

/** A failed call. Its message is the endpoint's own, with its code and type. */
export class Refusal extends Error {
  readonly kind: RefusalKind;

  constructor(
    text: string,
    /** Undefined if no HTTP reply came. */
    readonly status: number | undefined,
    readonly retryAfterSeconds?: number,
  ) {
    const line = text.replace(/\s+/g, " ");
    super(line.slice(0, 400).replace(/\.$/, ""));
    this.kind = kindOf(status, line, retryAfterSeconds !== undefined);
  }
}

/** A reply in which the model, or a filter in front of it, would not answer. */
export class Declined extends Refusal {
  override readonly kind = "filtered";

  constructor(words: string) {
    super(words, 200);
  }
}

/** OpenRouter wraps the upstream provider's own error, and gives the reasons of its moderation beside the message. */
const gatewayDetail = z.object({
  metadata: z.object({ raw: z.unknown().optional(), reasons: z.array(z.string()).optional() }),
});

function detailOf(error: unknown): string[] {
  const { raw, reasons } = gatewayDetail.safeParse(error).data?.metadata ?? {};
  const upstream = raw === undefined ? [] : [typeof raw === "string" ? raw : JSON.stringify(raw)];
  return [...upstream, ...(reasons ? [`${reasons.join(", ")} (content_filter)`] : [])];
}

interface SdkError extends Error {
  status?: number;
  code?: unknown;
  type?: unknown;
  headers?: Headers;
  error?: unknown;
}

export function refusalOf(thrown: unknown, apiKey: string | undefined): Refusal {
  if (thrown instanceof Refusal) return thrown;
  if (thrown instanceof ZodError || thrown instanceof SyntaxError || !(thrown instanceof Error)) {
    return new Refusal("its reply is not in the form of this API", 200);
  }
  const error: SdkError = thrown;
  let cause: Error = error;
  while (cause.cause instanceof Error) cause = cause.cause;
  const labels = new Set([error.code, error.type].filter((label) => typeof label === "string"));
  const whole = [cause.message, ...detailOf(error.error), ...[...labels].map((label) => `(${label})`)].join(" ");
  // Some endpoints quote the key that they reject, so it is redacted.
  return new Refusal(apiKey ? whole.replaceAll(apiKey, "[key]") : whole, error.status, waitOf(error));
}

function waitOf({ headers }: SdkError): number | undefined {
  const exact = Number(headers?.get("retry-after-ms") || Number.NaN) / 1000;
  const given = headers?.get("retry-after") ?? "";
  const rounded = /^[\d.]+$/.test(given) ? Number(given) : (Date.parse(given) - Date.now()) / 1000;
  const seconds = [exact, rounded].find((wait) => !Number.isNaN(wait));
  return seconds && Math.max(0, seconds);
}

const failedBody = z.object({ error: z.looseObject({ message: z.string(), code: z.unknown().optional() }) });
const STATUS_OF_CODE: Record<string, number> = { server_error: 500, rate_limit_exceeded: 429 };

/**
 * Throws if a 200 reply has an error in its body, as from a gateway that had already sent its status, or from a failed
 * call of OpenAI's Responses API.
 */
export function throwIfFailed(body: unknown): void {
  const error = failedBody.safeParse(body).data?.error;
  const { message, code = 500 } = error ?? {};
  if (message === undefined) return;
  const status = typeof code === "string" ? (STATUS_OF_CODE[code] ?? (Number(code) || 400)) : Number(code ?? 500);
  throw Object.assign(new Error(message), { code, status, error });
}
