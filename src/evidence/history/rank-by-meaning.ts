import type { Embedder } from "../../data/embedding/embedder.js";
import { type Encoder, textEncoder } from "../../data/embedding/encoder.js";
import {
  checkFingerprint,
  fingerprintOf,
  openEmbedder,
  type Recipe,
  rememberedEndpoint,
} from "../../data/embedding/recipe.js";
import { WordVectors, wordEncoder } from "../../data/embedding/word-encoder.js";
import { wordRarity } from "../../data/embedding/word-rarity.js";
import type { Bitmap } from "../../data/index/bitmap.js";
import { historyEpoch } from "../../data/index/history/epoch.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { type Selection, selectCommits } from "../../data/index/vector-selection.js";
import { VectorStore, type VectorTable } from "../../data/index/vectors.js";
import { termsOf } from "../../parse/commit/words.js";
import type { Scored } from "./rank-by-words.js";

/** Vector search over the visible commits that have an embedding. */
export interface MeaningSearch {
  embedded: Bitmap;
  /** How many of the visible commits have a vector. */
  count: number;
  total: number;
  encode(text: string): Promise<Float32Array>;
  nearest(vector: Float32Array, most: number, exact?: boolean): Promise<Scored[]>;
}

interface Model {
  embedder: Embedder;
  words: WordVectors;
  fingerprint: number[];
  encoders: WeakMap<HistoryReader, Encoder>;
}

// Each thread keeps its child processes (LanceDB and the embedder) between queries. They exit with the thread.
const store = new VectorStore();
const models = new Map<string, Promise<Model>>();
const selections = new WeakMap<Bitmap, { table: VectorTable; selection: Selection }>();

async function loadModel(home: string, recipe: Recipe): Promise<Model> {
  const embedder = await openEmbedder(home, recipe, { processes: 1, patient: false });
  const fingerprint = await fingerprintOf(embedder);
  return { embedder, fingerprint, words: new WordVectors(embedder), encoders: new WeakMap() };
}

async function modelOf(home: string, { header: { recipe, fingerprint } }: VectorTable): Promise<Model> {
  const key = JSON.stringify([
    home,
    recipe.model,
    recipe.source === "endpoint" && rememberedEndpoint(home, recipe.model),
  ]);
  const loading = models.get(key) ?? loadModel(home, recipe);
  models.set(key, loading);
  let model: Model | undefined;
  try {
    model = await loading;
    checkFingerprint(recipe.model, fingerprint, model.fingerprint);
    return model;
  } catch (error) {
    // Drop the cached model so that the next query retries: it may have been downloaded or restored by then.
    models.delete(key);
    model?.embedder.close();
    throw error;
  }
}

function encoderOf(model: Model, { unit }: Recipe, reader: HistoryReader): Encoder {
  if (unit === "commits") return textEncoder(model.embedder);
  const encoder = model.encoders.get(reader) ?? wordEncoder(model.words, wordRarity(reader, termsOf));
  model.encoders.set(reader, encoder);
  return encoder;
}

/** Returns undefined if no visible commit has an embedding. Throws if the vectors or their model cannot be used. */
export async function openMeaningSearch(
  home: string,
  indexFolder: string,
  reader: HistoryReader,
  visible: Bitmap,
): Promise<MeaningSearch | undefined> {
  const epoch = historyEpoch(reader.database) ?? "";
  const table = await store.open(indexFolder);
  if (table?.header.historyEpoch !== epoch) return undefined;

  const known = selections.get(visible);
  const selection = known?.table === table ? known.selection : selectCommits(table.embedded, visible);
  selections.set(visible, { table, selection });
  if (selection.count === 0) return undefined;

  const encoder = encoderOf(await modelOf(home, table), table.header.recipe, reader);
  return {
    embedded: table.embedded,
    count: selection.count,
    total: selection.wanted,
    encode: encoder.encodeQuery,
    async nearest(vector, most, exact) {
      const neighbours = await store.nearest(table, vector, selection, most, exact);
      return neighbours.map(({ commit, similarity }) => ({ id: commit, score: similarity }));
    },
  };
}
