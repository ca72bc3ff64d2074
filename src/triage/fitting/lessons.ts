import { type Features, type Ranker, scoreOf } from "../../evidence/ranker.js";

/** The candidates of one case. Each target is a set of right candidates, of which any one is good enough. */
export interface Lesson {
  candidates: Features[];
  targets: Target[];
}

export interface Target {
  weight: number;
  right: boolean[];
  /** Only these compete. */
  among?: boolean[];
  /** Above 0, a case counts less the more hopeless it is, which suits noisy answers. */
  tolerance?: number;
}

export const featureNames = (lessons: Lesson[]): string[] =>
  [...new Set(lessons.flatMap(({ candidates }) => [...new Set(candidates.flatMap(Object.keys))]))].sort();

/** The lesson with only the candidates that a rougher ranker finds likeliest, in its order. */
export function shortlisted(rough: Ranker, { candidates, targets }: Lesson, count: number): Lesson {
  const scores = candidates.map((features) => scoreOf(rough, features));
  const kept = [...scores.keys()].sort((one, other) => (scores[other] ?? 0) - (scores[one] ?? 0)).slice(0, count);
  const pick = <Item>(items: Item[]): Item[] => kept.map((index) => items[index] as Item);
  return {
    candidates: pick(candidates),
    targets: targets.map(({ right, among, ...rest }) => ({
      ...rest,
      right: pick(right),
      ...(among && { among: pick(among) }),
    })),
  };
}

/** How a lesson's loss, minus the log of the softmax share of each target, changes with each score. */
export function lossSlopes(scores: number[], targets: Target[]): Float64Array {
  const best = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - best) + 1e-30);
  const slopes = new Float64Array(odds.length);
  for (const { weight, right, among, tolerance = 0 } of targets) {
    if (!right.includes(true)) continue;
    let [total, held] = [0, 0];
    for (let index = 0; index < odds.length; index++) {
      if (!among || among[index]) total += odds[index] as number;
      if (right[index]) held += odds[index] as number;
    }
    const pull = weight * (held / total) ** tolerance;
    for (let index = 0; index < odds.length; index++) {
      if (among && !among[index]) continue;
      const share = (odds[index] as number) / total;
      (slopes[index] as number) += pull * (share - (right[index] ? (share * total) / held : 0));
    }
  }
  return slopes;
}
