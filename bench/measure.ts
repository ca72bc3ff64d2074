import { resolveHome } from "../src/data/home.js";
import { createEvidence } from "../src/evidence/evidence.js";
import type { Scored } from "../src/evidence/history/rank-by-words.js";

/** The options of every benchmark here, for `parseArgs`. */
export const INDEX_OPTIONS = { home: { type: "string" }, repo: { type: "string" }, rev: { type: "string" } } as const;

export async function openHistory(options: { home?: string; repo?: string; rev?: string }) {
  const home = resolveHome(options.home);
  const evidence = createEvidence({ home });
  const { history, index } = await evidence.context().snapshot(options);
  return { home, evidence, history, reader: history.reader, folder: index.location.folder };
}

export function evenSample<Item>(items: Item[], count: number): Item[] {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, at) => items[Math.floor((at * items.length) / count)] as Item);
}

export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export async function timed<Result>(work: () => Result): Promise<[milliseconds: number, result: Awaited<Result>]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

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
