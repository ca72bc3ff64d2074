import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { connect } from "../endpoint/client.js";
import { Refusal, type RefusalKind, throwIfFailed } from "../endpoint/refusal.js";
import { withRetries } from "../endpoint/retries.js";
import { type Embedder, normalize } from "./embedder.js";

/** Within Gemini's limit of 100. A server that takes fewer says so, and then gets half as many. */
const TEXTS_PER_REQUEST = 64;
/** Every model accepts this many characters, so a text this short is not halved again when a server rejects it. */
const SHORT_TEXT = 200;
const TOO_MUCH: RefusalKind[] = ["too-large", "over-rate-limit"];

const replySchema = z.object({
  // Some servers leave out an index of 0.
  data: z.array(z.object({ index: z.number().default(0), embedding: z.array(z.number()).min(1) })),
});

export interface Endpoint {
  url: string;
  model: string;
  timeoutMilliseconds: number;
  retries: number;
}

/** The API key for an embeddings URL. OPENAI_API_KEY is sent only to the server that it was set for. */
function keyFor(url: string): string | undefined {
  const { FAULTLINE_EMBEDDING_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL } = process.env;
  const chatServer = URL.parse(OPENAI_BASE_URL || "https://api.openai.com")?.origin;
  return FAULTLINE_EMBEDDING_API_KEY || (new URL(url).origin === chatServer && OPENAI_API_KEY) || undefined;
}

/** Embeds through an OpenAI-compatible `/embeddings` route. */
export async function endpointEmbedder({ url, model, timeoutMilliseconds, retries }: Endpoint): Promise<Embedder> {
  const apiKey = keyFor(url);
  const client = await connect(new URL(url), {
    apiKey,
    timeout: timeoutMilliseconds,
    organization: null,
    project: null,
  });

  function failure(
    reason: string,
    remedy = "Check its address, the model's name and FAULTLINE_EMBEDDING_API_KEY.",
  ): EnvironmentError {
    const problem = `The embeddings endpoint at ${new URL(url).origin} gave no vectors for ${model} (${reason.slice(0, 200)}).`;
    return new EnvironmentError("unreachable", problem, remedy);
  }

  async function request(texts: string[], signal: AbortSignal | undefined): Promise<Float32Array[]> {
    // OpenAI rejects an empty text, so "-" stands in. The format is explicit because the client would ask for base64,
    // which not every server supports.
    const input = texts.map((text) => text.trim() || "-");
    async function call(ownSignal: AbortSignal | undefined): Promise<unknown> {
      const reply = await client.embeddings.create({ model, input, encoding_format: "float" }, { signal: ownSignal });
      throwIfFailed(reply);
      return reply;
    }
    const reply = await withRetries(call, { retries, connectionRetries: retries, apiKey, signal });
    const data = replySchema.safeParse(reply).data?.data;
    if (data?.length !== texts.length) throw failure("the reply is not one embedding for each text");
    return data.sort((a, b) => a.index - b.index).map(({ embedding }) => normalize(Float32Array.from(embedding)));
  }

  /** Embeds in batches. A batch that is too large for the server is split in two, and a lone text is cut in half. */
  async function inBatches(texts: string[], size: number, signal: AbortSignal | undefined): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    for (let at = 0; at < texts.length; at += size) {
      const batch = texts.slice(at, at + size);
      try {
        vectors.push(...(await request(batch, signal)));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const [text = "", second] = batch;
        if (!TOO_MUCH.includes(error.kind) || (second === undefined && text.length <= SHORT_TEXT)) {
          throw failure(error.message, error.kind === "quota" ? "Add credit, then run the same command." : undefined);
        }
        const less = second === undefined ? [text.slice(0, text.length / 2).toWellFormed()] : batch;
        vectors.push(...(await inBatches(less, Math.ceil(batch.length / 2), signal)));
      }
    }
    return vectors;
  }

  return {
    async embed(texts, signal) {
      const vectors = await inBatches(texts, TEXTS_PER_REQUEST, signal);
      if (vectors.some(({ length }) => length !== vectors[0]?.length)) throw failure("their lengths differ");
      return vectors;
    },
    close() {},
  };
}
