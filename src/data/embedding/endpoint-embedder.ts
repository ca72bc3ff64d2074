import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { type Embedder, normalize } from "./embedder.js";

/** Below the smallest limit of the common services, which is Gemini's 100. */
const TEXTS_PER_REQUEST = 64;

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

/** The chat model's key goes only to the server that it was set for. */
function keyFor(url: string): string | undefined {
  const { FAULTLINE_EMBEDDING_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL } = process.env;
  const chatServer = URL.parse(OPENAI_BASE_URL || "https://api.openai.com")?.origin;
  return FAULTLINE_EMBEDDING_API_KEY || (new URL(url).origin === chatServer && OPENAI_API_KEY) || undefined;
}

/** Embeds through an OpenAI-compatible `/embeddings` route. */
export async function endpointEmbedder({ url, model, timeoutMilliseconds, retries }: Endpoint): Promise<Embedder> {
  const { OpenAI } = await import("openai");
  const client = new OpenAI({
    baseURL: url,
    apiKey: keyFor(url) ?? "none",
    organization: null,
    project: null,
    timeout: timeoutMilliseconds,
    maxRetries: retries,
  });

  function failure(reason: string): EnvironmentError {
    const line = reason.replace(/\s+/g, " ").replace(/\.$/, "").slice(0, 200);
    return new EnvironmentError(
      "unreachable",
      `The embeddings endpoint at ${new URL(url).origin} gave no vectors for ${model} (${line}).`,
      "Check its address, the model's name and FAULTLINE_EMBEDDING_API_KEY.",
    );
  }

  async function request(texts: string[], signal: AbortSignal | undefined): Promise<Float32Array[]> {
    // OpenAI refuses an empty text. Without a format the client asks for base64, which not every server has.
    const input = texts.map((text) => text.trim() || "-");
    // The client never removes its listeners from a signal.
    const ownSignal = signal && AbortSignal.any([signal]);
    const reply = await client.embeddings
      .create({ model, input, encoding_format: "float" }, { signal: ownSignal })
      .catch((error: Error) => {
        signal?.throwIfAborted();
        throw failure(error.message);
      });
    const data = replySchema.safeParse(reply).data?.data;
    if (data?.length !== texts.length) throw failure("the reply is not one embedding for each text");
    return data.sort((a, b) => a.index - b.index).map(({ embedding }) => normalize(Float32Array.from(embedding)));
  }

  return {
    async embed(texts, signal) {
      const vectors: Float32Array[] = [];
      for (let at = 0; at < texts.length; at += TEXTS_PER_REQUEST) {
        vectors.push(...(await request(texts.slice(at, at + TEXTS_PER_REQUEST), signal)));
      }
      if (vectors.some(({ length }) => length !== vectors[0]?.length)) throw failure("their lengths differ");
      return vectors;
    },
    close() {},
  };
}
