import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { dot, type Embedder } from "./embedder.js";
import { endpointEmbedder } from "./endpoint-embedder.js";
import { localEmbedder } from "./local-embedder.js";
import { hasModel, modelFolder } from "./model-files.js";

/** How an index's vectors are made. Vectors of two recipes cannot be compared. */
export const recipeSchema = z.object({
  model: z.string(),
  source: z.enum(["local", "endpoint"]),
  unit: z.enum(["words", "commits"]),
});
export type Recipe = z.infer<typeof recipeSchema>;

export function describeRecipe({ model, source, unit }: Recipe): string {
  if (source === "endpoint") return `${model} (endpoint)`;
  return unit === "words" ? model : `${model} (whole commits)`;
}

// An endpoint's address is kept in the home and not in the index, so that an index copied from elsewhere can never
// send this user's questions to a server that they did not name.
const endpointFile = (home: string, model: string): string =>
  join(home, "endpoints", `${encodeURIComponent(model)}.url`);

export function rememberEndpoint(home: string, model: string, url: string): void {
  const file = endpointFile(home, model);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, url, { mode: 0o600 });
  renameSync(`${file}.${process.pid}`, file);
}

export function rememberedEndpoint(home: string, model: string): string | undefined {
  const file = endpointFile(home, model);
  return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
}

export interface EmbedderOptions {
  /** For an endpoint; default the one remembered for the model. */
  url?: string | undefined;
  /** Indexing uses more processes than a query, and is `patient`: it gives an endpoint longer, and retries. */
  processes: number;
  patient: boolean;
}

/** Opens the recipe's model. It downloads nothing. */
export async function openEmbedder(home: string, recipe: Recipe, options: EmbedderOptions): Promise<Embedder> {
  const { model } = recipe;
  if (recipe.source === "local") {
    if (hasModel(home, model)) return localEmbedder(modelFolder(home, model), options.processes);
    const remedy = "Run `faultline index REPO --only embeddings` to download it.";
    throw new EnvironmentError("missing-tool", `The embedding model ${model} is not on this machine.`, remedy);
  }
  const url = options.url ?? rememberedEndpoint(home, model);
  if (!url) {
    const remedy = "Name one with `faultline index REPO --only embeddings --embedding-url URL`.";
    throw new EnvironmentError("unreachable", `No endpoint is known here for the embedding model ${model}.`, remedy);
  }
  const patience = options.patient
    ? { timeoutMilliseconds: 120_000, retries: 5 }
    : { timeoutMilliseconds: 10_000, retries: 0 };
  return endpointEmbedder({ url, model, ...patience });
}

const PROBE = "Release the buffer when the device is removed";

/** The model's vector for a fixed sentence. It tells models apart where names do not: some servers ignore the name. */
export async function fingerprintOf(embedder: Embedder, signal?: AbortSignal): Promise<number[]> {
  const [vector = []] = await embedder.embed([PROBE], signal);
  return [...vector].map((value) => Number(value.toFixed(4)));
}

export function checkFingerprint(model: string, stored: number[], found: number[]): void {
  // Quantised arithmetic differs a little between processors.
  if (stored.length === found.length && dot(stored, found) > 0.95) return;
  throw new CallerError(
    "wrong-model",
    `${model} no longer gives the vectors that this index was built with.`,
    "Restore that model, or run `faultline index REPO --reembed`.",
  );
}
