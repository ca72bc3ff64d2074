import { createEvidence } from "../src/api/evidence.js";
import { resolveHome } from "../src/data/home.js";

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
