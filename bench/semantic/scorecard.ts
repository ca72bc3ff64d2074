import type { Scored } from "../../src/evidence/history/rank-by-words.js";
import { mean } from "../measure.js";

/** Reciprocal ranks within the first ten, by method, for the same questions. */
export class Scorecard {
  readonly #byMethod = new Map<string, number[]>();

  add(method: string, ranking: Scored[], answers: number[]): void {
    const rank = 1 + ranking.slice(0, 10).findIndex(({ id }) => answers.includes(id));
    this.#byMethod.set(method, [...(this.#byMethod.get(method) ?? []), rank && 1 / rank]);
  }

  /** Each method's gain is over the first, question by question, with its 95% interval. */
  print(): void {
    const [baseline = []] = this.#byMethod.values();
    const rows = [...this.#byMethod].map(([method, scores]) => {
      const gains = scores.map((score, at) => score - (baseline[at] ?? 0));
      const gain = mean(gains);
      const margin = 1.96 * Math.sqrt(mean(gains.map((value) => (value - gain) ** 2)) / (gains.length - 1));
      return {
        method,
        questions: scores.length,
        "top 10": mean(scores.map(Math.ceil)).toFixed(3),
        "MRR@10": mean(scores).toFixed(3),
        "MRR gain": `${gain.toFixed(3)} ± ${margin.toFixed(3)}`,
      };
    });
    console.table(rows);
  }
}
