import { availableParallelism } from "node:os";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { CommitDocument } from "../contract/history-facts.js";
import type { Supervision } from "../contract/progress.js";
import type { Embedder } from "../data/embedding/embedder.js";
import { type Encoder, textEncoder } from "../data/embedding/encoder.js";
import { DEFAULT_MODEL, ensureModel } from "../data/embedding/model-files.js";
import {
  checkFingerprint,
  describeRecipe,
  fingerprintOf,
  openEmbedder,
  type Recipe,
  rememberEndpoint,
} from "../data/embedding/recipe.js";
import { WordVectors, wordEncoder } from "../data/embedding/word-encoder.js";
import { wordRarity } from "../data/embedding/word-rarity.js";
import { lockFolder } from "../data/file-lock.js";
import type { IndexLocation } from "../data/index/catalog.js";
import { Database } from "../data/index/database.js";
import { historyEpoch } from "../data/index/history/epoch.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import { dropVectors, VECTOR_FORMAT, type VectorHeader, VectorStore, type VectorTable } from "../data/index/vectors.js";
import { describeCommit, termsOf } from "../parse/commit/words.js";

export interface EmbeddingOptions {
  embedLimit?: number | undefined;
  embeddingModel?: string | undefined;
  embeddingUrl?: string | undefined;
  embedWhole?: boolean | undefined;
  reembed?: boolean | undefined;
}

export interface EmbeddingCounts {
  model: string;
  embedded: number;
  added: number;
}

const MOST_MODEL_PROCESSES = 8;

/**
 * Embeds the commits that lack a vector: those of the `tips` first, newest first. It only reads SQLite, under a lock
 * of its own, so that queries and other stages go on meanwhile. Each batch is stored whole or not at all.
 */
export async function embedCommits(
  home: string,
  { folder, databaseFile, name }: IndexLocation,
  tips: string[],
  options: EmbeddingOptions,
  supervision: Supervision,
): Promise<EmbeddingCounts> {
  const { signal, onProgress } = supervision;
  const unlock = await lockFolder(folder, "embedding", supervision);
  const store = new VectorStore();
  let database: Database | undefined;
  let embedder: Embedder | undefined;
  const release = (): void => {
    store.close();
    embedder?.close();
  };
  signal?.addEventListener("abort", release);

  try {
    database = new Database(databaseFile, "read");
    const epoch = historyEpoch(database) ?? "";
    const history = new HistoryReader(database);
    if (history.graph.size === 0) {
      const remedy = `Run \`faultline index ${name} --only history,embeddings\`.`;
      throw new CallerError(
        "not-indexed",
        `The history of ${name} is not indexed, so nothing can be embedded.`,
        remedy,
      );
    }

    const stored = await store.open(folder).catch((error) => (options.reembed ? undefined : Promise.reject(error)));
    const kept = !options.reembed && stored?.header.historyEpoch === epoch ? stored : undefined;
    const recipe = chooseRecipe(options, stored?.header.recipe);
    if (kept) checkRecipe(kept.header.recipe, recipe);

    if (recipe.source === "local") await ensureModel(home, recipe.model, supervision);
    const processes = Math.min(availableParallelism(), MOST_MODEL_PROCESSES);
    embedder = await openEmbedder(home, recipe, { url: options.embeddingUrl, processes, patient: true });
    const fingerprint = await fingerprintOf(embedder, signal);
    if (kept) checkFingerprint(recipe.model, kept.header.fingerprint, fingerprint);
    if (options.embeddingUrl) rememberEndpoint(home, recipe.model, options.embeddingUrl);
    // The old vectors are dropped only after the model has answered, so that a broken model does not lose them.
    if (!kept) dropVectors(folder);

    const header = { format: VECTOR_FORMAT, recipe, fingerprint, historyEpoch: epoch };
    const wanted = commitsToEmbed(history, tips, options.embedLimit, kept);
    await embedInBatches(
      { store, folder, header, history },
      encoderFor(recipe, embedder, history),
      wanted,
      supervision,
    );
    embedder.close();
    await store.updateIndex(folder, () => onProgress?.({ stage: "embeddings", message: "building the vector index" }));
    return { model: describeRecipe(recipe), embedded: (kept?.rows ?? 0) + wanted.length, added: wanted.length };
  } catch (error) {
    signal?.throwIfAborted();
    throw explainStorageError(error, folder);
  } finally {
    signal?.removeEventListener("abort", release);
    release();
    database?.close();
    unlock();
  }
}

/** Options that are not given keep the index's values. With `reembed`, naming a model starts from the defaults. */
function chooseRecipe(
  { embeddingModel, embeddingUrl, embedWhole, reembed }: EmbeddingOptions,
  stored?: Recipe,
): Recipe {
  const inherited = reembed && embeddingModel ? undefined : stored;
  const model = embeddingModel ?? inherited?.model ?? DEFAULT_MODEL;
  if (embeddingUrl && !embeddingModel && inherited?.source !== "endpoint") {
    throw new CallerError("bad-input", "An embeddings endpoint needs a model's name.", "Add --embedding-model NAME.");
  }
  if (embeddingUrl) return { model, source: "endpoint", unit: "commits" };
  if (inherited?.model === model && !embedWhole) return inherited;
  return { model, source: "local", unit: embedWhole ? "commits" : "words" };
}

function checkRecipe(stored: Recipe, wanted: Recipe): void {
  const [has, asked] = [describeRecipe(stored), describeRecipe(wanted)];
  if (has === asked) return;
  const problem = `This index holds vectors by ${has}, which cannot be mixed with those of ${asked}.`;
  throw new CallerError("wrong-model", problem, "Leave out the embedding options, or add --reembed.");
}

export function encoderFor({ unit }: Recipe, embedder: Embedder, history: HistoryReader): Encoder {
  return unit === "words"
    ? wordEncoder(new WordVectors(embedder), wordRarity(history, termsOf))
    : textEncoder(embedder);
}

export function commitDocument(history: HistoryReader, id: number): CommitDocument {
  return describeCommit(history.commit(id).subject, history.message(id), history.changesOf(id, 20));
}

function commitsToEmbed(
  history: HistoryReader,
  tips: string[],
  limit: number | undefined,
  kept?: VectorTable,
): Int32Array {
  const { graph } = history;
  const known = tips.flatMap((sha) => history.withHash(sha)).filter((id) => id < graph.size);
  const first = graph.ancestors(...known);
  const order = (a: number, b: number): number =>
    Number(first.has(b)) - Number(first.has(a)) || (graph.dates[b] ?? 0) - (graph.dates[a] ?? 0) || b - a;
  const newest = Int32Array.from({ length: graph.size }, (_, id) => id).sort(order);
  return newest.subarray(0, limit).filter((id) => !kept?.embedded.has(id));
}

interface Destination {
  store: VectorStore;
  folder: string;
  header: VectorHeader;
  history: HistoryReader;
}

async function embedInBatches(
  { store, folder, header, history }: Destination,
  encoder: Encoder,
  wanted: Int32Array,
  { signal, onProgress }: Supervision,
): Promise<void> {
  const read = (id: number): CommitDocument => commitDocument(history, id);
  for (let done = 0; done < wanted.length; done += encoder.batchSize) {
    onProgress?.({ stage: "embeddings", done, total: wanted.length });
    signal?.throwIfAborted();
    if ((historyEpoch(history.database) ?? "") !== header.historyEpoch) {
      throw new EnvironmentError("busy", "The history was rebuilt while it was being embedded.", "Index again.");
    }
    const commits = [...wanted.subarray(done, done + encoder.batchSize)];
    const vectors = await encoder.encodeCommits(commits.map(read), signal);
    signal?.throwIfAborted();
    await store.add(folder, header, commits, vectors);
  }
  if (wanted.length > 0) onProgress?.({ stage: "embeddings", done: wanted.length, total: wanted.length });
}
