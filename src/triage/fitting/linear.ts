import type { Features, Ranker } from "../../evidence/ranker.js";
import { at, descend, randomNumbers } from "./descend.js";
import { featureNames, type Lesson, lossSlopes } from "./lessons.js";

export interface LinearSettings {
  epochs: number;
  /** The L2 penalty. */
  decay: number;
}

/** Fits one weight for each feature. */
export function trainLinear(lessons: Lesson[], { epochs, decay }: LinearSettings): Ranker {
  const places = new Map(featureNames(lessons).map((name, place) => [name, place]));
  const sparse = (features: Features): { held: Int32Array; values: Float64Array } => {
    const entries = Object.entries(features).filter(([, value]) => value !== 0);
    return {
      held: Int32Array.from(entries, ([name]) => places.get(name) ?? 0),
      values: Float64Array.from(entries, ([, value]) => value ?? 0),
    };
  };
  const weights = new Float64Array(places.size);
  descend(weights, {
    items: lessons.map(({ candidates, targets }) => ({ rows: candidates.map(sparse), targets })),
    epochs,
    batch: 16,
    rate: 0.03,
    random: randomNumbers(20_251_225),
    decayAt: () => decay,
    addGradient: ({ rows, targets }, gradient) => {
      const scores = rows.map(({ held, values }) => {
        let score = 0;
        for (let index = 0; index < held.length; index++) score += at(values, index) * at(weights, at(held, index));
        return score;
      });
      const slopes = lossSlopes(scores, targets);
      rows.forEach(({ held, values }, row) => {
        const slope = at(slopes, row);
        if (Math.abs(slope) < 1e-4) return;
        for (let index = 0; index < held.length; index++)
          (gradient[at(held, index)] as number) += slope * at(values, index);
      });
    },
  });
  const rows = [...places].map(([name, place]) => [name, [Number(at(weights, place).toFixed(2))]]);
  return { weights: Object.fromEntries(rows), output: [] };
}
