import { type Ranker, scoreOf, type Tree } from "../src/evidence/ranker.js";
import type { Lesson } from "./train-ranker.js";

const FACTORS = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1];

/** The ranker with every score multiplied. Hidden units grow with their weights, so `output` stays. */
export function scaled({ weights, output, trees = [] }: Ranker, factor: number): Ranker {
  const times = (values: number[]): number[] => values.map((value) => Number((value * factor).toFixed(3)));
  return {
    weights: Object.fromEntries(Object.entries(weights).map(([name, row]) => [name, times(row)])),
    output,
    trees: trees.map(([questions, values]): Tree => [questions, times(values)]),
  };
}

/** The factor for scores that makes the shares likeliest, on lessons that their rankers have not seen. */
export function calibrate(trials: { ranker: Ranker; lesson: Lesson }[]): number {
  const scored = trials.flatMap(({ ranker, lesson: { candidates, targets } }) => {
    const right = targets[0]?.right ?? [];
    return right.includes(true) ? { right, scores: candidates.map((features) => scoreOf(ranker, features)) } : [];
  });
  const lossAt = (factor: number): number =>
    scored.reduce((loss, { right, scores }) => {
      const total = (some: number[]): number => some.reduce((sum, score) => sum + Math.exp(factor * score), 0);
      return loss + Math.log(total(scores) / total(scores.filter((_, index) => right[index])));
    }, 0);
  const losses = FACTORS.map(lossAt);
  return FACTORS[losses.indexOf(Math.min(...losses))] ?? 1;
}
