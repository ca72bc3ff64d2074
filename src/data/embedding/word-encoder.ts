import QuickLRU from "quick-lru";
import type { CommitDocument } from "../../contract/history-facts.js";
import { addAll, addScaled, type Embedder, normalize, type Weighted } from "./embedder.js";
import { type Encoder, startOfBody, startOfQuery } from "./encoder.js";
import type { WordRarity } from "./word-rarity.js";

/** Each field's vector is normalised before it is weighted, so that a long body cannot drown the subject. */
const FIELDS: { weight: number; text(commit: CommitDocument): string }[] = [
  { weight: 1, text: ({ subject }) => subject.slice(0, 300) },
  { weight: 1, text: startOfBody },
  { weight: 0.7, text: ({ paths }) => paths.slice(0, 12).join(" ") },
  { weight: 0.7, text: ({ functions }) => functions.slice(0, 16).join(" ") },
];

/** The vectors of all single words share a common component. The mean of these words estimates it, for subtraction. */
const UNRELATED_WORDS = `river chair seven quickly yellow buy music although doctor heavy winter paper jump city
  bread idea under horse law metal smile ancient ticket perhaps island finger teach engine quiet market dream
  glass`.split(/\s+/);
const COMMON_PART_REMOVED = 0.6;

/** The weight of the whole query's embedding, relative to 1 for the sum of its words. */
const SENTENCE_WEIGHT = 0.5;
const MOST_QUERY_WORDS = 32;
const MOST_KEPT_WORDS = 50_000;

/** Up to 25 letters and digits, starting with a letter. Hashes and addresses are not words. */
const WORD = /(?<![\p{L}\d])(?![\da-f]{8})\p{L}[\p{L}\d]{1,24}/gu;

function countWords(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of text.toLowerCase().match(WORD) ?? []) {
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return counts;
}

function weigh(words: Iterable<string>, weightOf: (word: string) => number): [string, number][] {
  return [...words].map((word): [string, number] => [word, weightOf(word)]).filter(([, weight]) => weight > 0);
}

/** Sets `sum` to the normalised, weighted sum of the words in `table`. A word seen n times counts sqrt(n) times. */
function sumOf(words: Map<string, number>, table: Map<string, Weighted>, sum: Float32Array): Float32Array {
  const terms: Weighted[] = [];
  for (const [word, times] of words) {
    const entry = table.get(word);
    if (entry) terms.push(times === 1 ? entry : { vector: entry.vector, weight: entry.weight * Math.sqrt(times) });
  }
  addAll(sum.fill(0), terms);
  return normalize(sum);
}

/** A cache of the model's vectors for single words. They depend on no history, so it can outlive one. */
export class WordVectors {
  readonly embedder: Embedder;
  readonly #known = new QuickLRU<string, Float32Array>({ maxSize: MOST_KEPT_WORDS });
  #common: Float32Array | undefined;

  constructor(embedder: Embedder) {
    this.embedder = embedder;
  }

  async of(words: string[], signal?: AbortSignal): Promise<Float32Array[]> {
    const common = this.#common ?? (await this.#findCommonPart());
    const held = words.map((word) => this.#known.get(word));
    const missing = words.filter((_, at) => !held[at]);
    const fresh = await this.embedder.embed(missing, signal);
    for (const [at, vector] of fresh.entries()) {
      addScaled(vector, common, -COMMON_PART_REMOVED);
      this.#known.set(missing[at] as string, normalize(vector));
    }
    let next = 0;
    return held.map((vector) => vector ?? (fresh[next++] as Float32Array));
  }

  get dimensions(): number {
    return this.#common?.length ?? 0;
  }

  async #findCommonPart(): Promise<Float32Array> {
    const vectors = await this.embedder.embed(UNRELATED_WORDS);
    const mean = new Float32Array(vectors[0]?.length ?? 0);
    for (const vector of vectors) addScaled(mean, vector, 1 / vectors.length);
    this.#common = mean;
    return mean;
  }
}

/**
 * The fast encoder: the model embeds each distinct word once, and a commit is the sum of its words, weighted by rarity.
 * A history has far fewer distinct words than text. The vectors stay in the model's own space, so no fitted parameters
 * need storing, and commits embedded at different times can be compared.
 */
export function wordEncoder(vectors: WordVectors, rarity: WordRarity): Encoder {
  async function tableOf(words: [string, number][], signal?: AbortSignal): Promise<Map<string, Weighted>> {
    const names = words.map(([word]) => word);
    const found = await vectors.of(names, signal);
    return new Map(words.map(([word, weight], at) => [word, { weight, vector: found[at] as Float32Array }]));
  }

  return {
    batchSize: 4096,

    async encodeCommits(commits, signal) {
      const fieldWords = commits.map((commit) => FIELDS.map(({ text }) => countWords(text(commit))));
      const distinct = new Set<string>();
      for (const words of fieldWords.flat()) for (const word of words.keys()) distinct.add(word);
      const table = await tableOf(weigh(distinct, rarity.inCommit), signal);

      const scratch = new Float32Array(vectors.dimensions);
      return fieldWords.map((fields) => {
        const vector = new Float32Array(vectors.dimensions);
        for (const [at, words] of fields.entries()) {
          if (words.size > 0) addScaled(vector, sumOf(words, table, scratch), FIELDS[at]?.weight ?? 0);
        }
        return normalize(vector);
      });
    },

    async encodeQuery(text) {
      const question = startOfQuery(text);
      const words = countWords(question);
      const rarest = weigh(words.keys(), rarity.inQuery)
        .sort((a, b) => b[1] - a[1])
        .slice(0, MOST_QUERY_WORDS);
      const [table, [sentence]] = await Promise.all([tableOf(rarest), vectors.embedder.embed([question])]);
      const vector = sumOf(words, table, new Float32Array(vectors.dimensions));
      addScaled(vector, sentence as Float32Array, SENTENCE_WEIGHT);
      return normalize(vector);
    },
  };
}
