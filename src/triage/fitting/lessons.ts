import { type Features, type Ranker, scoreOf } from "../../evidence/ranker.js";

/** One training example: a crash's candidates. Each target is a set of right candidates, any one of which will do. */
export interface Lesson {
  candidates: Features[];
  targets: Target[];
}

export interface Target {
  weight: number;
  right: boolean[];
  /** If set, the softmax is over these candidates only. */
  among?: boolean[];
  /** Above 0, a case counts less the lower the probability of its right answers, which suits noisy labels. */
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

/** The gradient of a lesson's loss by each score. The loss is the negative log of each target's softmax probability. */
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
