import TinyQueue from "tinyqueue";
import type { Bitmap } from "../../data/index/bitmap.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { termsOf } from "../../parse/commit/words.js";

export interface Scored {
  id: number;
  score: number;
}

// BM25's k1 and b, at their usual values.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const MOST_TERMS = 64;

const statistics = new WeakMap<Bitmap, { count: number; meanLength: number }>();

function statisticsOf({ graph }: HistoryReader, visible: Bitmap): { count: number; meanLength: number } {
  let known = statistics.get(visible);
  if (!known) {
    let [count, words] = [0, 0];
    for (let id = 0; id < graph.size; id++) {
      if (!visible.has(id)) continue;
      count++;
      words += graph.wordCounts[id] ?? 0;
    }
    known = { count, meanLength: words / count || 1 };
    statistics.set(visible, known);
  }
  return known;
}

/** The best commits by BM25. Every statistic is taken over `visible` alone, so no other commit sways the ranking. */
export function rankByWords(reader: HistoryReader, visible: Bitmap, text: string, most: number): Scored[] {
  const { count, meanLength } = statisticsOf(reader, visible);
  const scores = new Float32Array(reader.graph.size);
  for (const term of [...new Set(termsOf(text))].slice(0, MOST_TERMS)) {
    const postings = reader.withTerm("words", term);
    let holders = 0;
    for (let at = 0; at < postings.length; at++) {
      if (postings[at] !== postings[at + 1] && visible.has(postings[at] ?? 0)) holders++;
    }
    const rarity = Math.log(1 + (count - holders + 0.5) / (holders + 0.5));
    for (let at = 0, times = 1; at < postings.length; at++, times++) {
      const id = postings[at] ?? 0;
      if (id === postings[at + 1]) continue;
      if (visible.has(id)) {
        const length = 1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * (reader.graph.wordCounts[id] ?? 0)) / meanLength;
        scores[id] = (scores[id] ?? 0) + (rarity * times * (SATURATION + 1)) / (times + SATURATION * length);
      }
      times = 0;
    }
  }
  return best(scores, reader.graph.dates, most);
}

/** The `most` commits with the highest positive scores, best first. Ties go to the newer commit. */
export function best(scores: Float32Array, dates: Uint32Array, most: number): Scored[] {
  const worseFirst = (a: Scored, b: Scored): number => a.score - b.score || (dates[a.id] ?? 0) - (dates[b.id] ?? 0);
  const kept = new TinyQueue<Scored>([], worseFirst);
  let floor = Number.MIN_VALUE;
  for (let id = scores.length - 1; id >= 0; id--) {
    const score = scores[id] ?? 0;
    if (score < floor) continue;
    kept.push({ id, score });
    if (kept.length > most) floor = kept.pop()?.score ?? floor;
  }
  return kept.data.sort((a, b) => worseFirst(b, a));
}
