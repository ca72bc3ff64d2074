/** One candidate's feature values, each roughly between 0 and 1. A missing feature counts as 0. */
export type Features<Name extends string = string> = Partial<Record<Name, number>>;

/**
 * A linear score plus one small hidden layer. Each feature has its linear weight and then one weight for each hidden
 * unit.
 */
export interface Ranker<Name extends string = string> {
  weights: Record<Name, number[]>;
  /** The weights of a feature that is always 1. */
  bias?: number[];
  /** The weight of each hidden unit in the score. */
  output: number[];
}

export function scoreOf({ weights, bias = [0], output }: Ranker, features: Features): number {
  const sums = [...bias];
  for (const name in features) {
    const row = weights[name];
    const value = features[name];
    if (!row || !value) continue;
    for (let unit = 0; unit < row.length; unit++) sums[unit] = (sums[unit] ?? 0) + value * (row[unit] ?? 0);
  }
  return output.reduce((score, weight, unit) => score + weight * Math.max(0, sums[unit + 1] ?? 0), sums[0] ?? 0);
}

export type Ranked<Candidate> = Candidate & { share: number };

/** The candidates, best first, each with its share of a softmax over all. Ties keep their order. */
export function rank<Candidate extends { features: Features }>(
  ranker: Ranker,
  candidates: Candidate[],
): Ranked<Candidate>[] {
  const scores = candidates.map(({ features }) => scoreOf(ranker, features));
  const best = scores.reduce((most, score) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  const odds = scores.map((score) => Math.exp(score - best));
  const total = odds.reduce((sum, value) => sum + value, 0);
  return candidates
    .map((candidate, index) => ({ ...candidate, share: (odds[index] ?? 0) / total }))
    .sort((one, other) => other.share - one.share);
}

/** Maps a probability onto a log scale, from about 0 at 0.0001 or less to 1 at 1. */
export const logarithmic = (share: number): number => 1 + Math.log10(share + 1e-4) / 4;
