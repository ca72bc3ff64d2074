import QuickLRU from "quick-lru";
import type { HistoryReader } from "../index/history/reader.js";

/** A word's weight: its inverse document frequency among commits. A word of weight 0 is left out. */
export interface WordRarity {
  inCommit(word: string): number;
  inQuery(word: string): number;
}

const MOST_KEPT_COUNTS = 150_000;

/** Takes its counts from BM25's index. `termsOf` gives a word's term there, or none for a stop word. */
export function wordRarity(history: HistoryReader, termsOf: (word: string) => string[]): WordRarity {
  const total = history.graph.size;
  // Words in fewer commits are left out. Most are identifiers that the model does not know, and BM25 finds them.
  const fewestCommits = Math.floor(Math.sqrt(total / 5000));
  const counts = new QuickLRU<string, number>({ maxSize: MOST_KEPT_COUNTS });

  function commitsWith(word: string): number {
    let count = counts.get(word);
    if (count === undefined) {
      const [term] = termsOf(word);
      count = term === undefined ? Number.POSITIVE_INFINITY : countDistinct(history.withTerm("words", term));
      counts.set(word, count);
    }
    return count;
  }

  const rarity = (count: number): number => Math.max(0, Math.log((total + 2) / (count + 1)));
  return {
    inCommit(word) {
      const count = commitsWith(word);
      return count < fewestCommits ? 0 : rarity(count);
    },
    // A query keeps its rare words: one that no commit uses may be a synonym of one that commits do use.
    inQuery: (word) => rarity(commitsWith(word)),
  };
}

function countDistinct(ascending: Uint32Array): number {
  let count = 0;
  for (let at = 0; at < ascending.length; at++) if (ascending[at] !== ascending[at + 1]) count++;
  return count;
}
