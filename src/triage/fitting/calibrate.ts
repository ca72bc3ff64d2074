import { type Ranker, scoreOf } from "../../evidence/ranker.js";
import type { Lesson } from "./lessons.js";

const FACTORS = Array.from({ length: 21 }, (_, step) => (50 + 5 * step) / 100);

/** The ranker with every score multiplied. Hidden units grow with their weights, so `output` stays. */
export function scaled({ weights, output }: Ranker, factor: number): Ranker {
  const times = (values: number[]): number[] => values.map((value) => Number((value * factor).toFixed(3)));
  return {
    weights: Object.fromEntries(Object.entries(weights).map(([name, row]) => [name, times(row)])),
    output,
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
