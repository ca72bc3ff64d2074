import type { Features, Ranker } from "../src/evidence/ranker.js";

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

export interface Settings {
  hidden: number;
  epochs: number;
  /** The L2 penalty on linear weights, and on those of the hidden layer. */
  decay: number;
  hiddenDecay: number;
}

const RATE = 0.03;
const BATCH = 16;

/** A seeded generator, so that a fit can be repeated. */
export function randomNumbers(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export const at = (values: Float64Array | Int32Array, index: number): number => values[index] as number;

interface Sparse {
  /** Where each feature's row of weights starts. */
  rows: Int32Array;
  values: Float64Array;
}

/** How a lesson's loss, minus the log of the softmax share of each target, changes with each score. */
export function lossSlopes(scores: number[], targets: Target[]): { slopes: Float64Array; curvatures: Float64Array } {
  const best = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - best) + 1e-30);
  const [slopes, curvatures] = [new Float64Array(odds.length), new Float64Array(odds.length)];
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
      slopes[index] = at(slopes, index) + pull * (share - (right[index] ? (share * total) / held : 0));
      curvatures[index] = at(curvatures, index) + pull * share * (1 - share);
    }
  }
  return { slopes, curvatures };
}

function addGradient(
  candidates: Sparse[],
  lesson: Lesson,
  weights: Float64Array,
  gradient: Float64Array,
  width: number,
): void {
  // The first row holds the output weights.
  const sums = new Float64Array(candidates.length * width);
  const scores = candidates.map(({ rows, values }, index) => {
    const base = index * width;
    for (let feature = 0; feature < rows.length; feature++) {
      const [row, value] = [at(rows, feature), at(values, feature)];
      for (let unit = 0; unit < width; unit++)
        sums[base + unit] = at(sums, base + unit) + value * at(weights, row + unit);
    }
    let score = at(sums, base);
    for (let unit = 1; unit < width; unit++) score += at(weights, unit) * Math.max(0, at(sums, base + unit));
    return score;
  });
  const { slopes } = lossSlopes(scores, lesson.targets);
  candidates.forEach(({ rows, values }, index) => {
    const slope = at(slopes, index);
    if (Math.abs(slope) < 1e-4) return;
    for (let unit = 0; unit < width; unit++) {
      const sum = at(sums, index * width + unit);
      if (unit > 0 && sum <= 0) continue;
      if (unit > 0) gradient[unit] = at(gradient, unit) + slope * sum;
      const through = unit > 0 ? slope * at(weights, unit) : slope;
      for (let feature = 0; feature < rows.length; feature++) {
        const place = at(rows, feature) + unit;
        gradient[place] = at(gradient, place) + through * at(values, feature);
      }
    }
  });
}

/** Fits a ranker by Adam on a listwise loss. */
export function train(lessons: Lesson[], { hidden, epochs, decay, hiddenDecay }: Settings): Ranker {
  const used = new Set(lessons.flatMap(({ candidates }) => [...new Set(candidates.flatMap(Object.keys))]));
  const names = ["bias", ...[...used].sort()];
  const width = hidden + 1;
  const rowOf = new Map(names.map((name, index) => [name, (index + 1) * width]));
  const sparse = (features: Features): Sparse => {
    const entries = Object.entries({ bias: 1, ...features }).filter(([, value]) => value !== 0);
    return {
      rows: Int32Array.from(entries, ([name]) => rowOf.get(name) ?? 0),
      values: Float64Array.from(entries, ([, value]) => value),
    };
  };
  const prepared = lessons.map((lesson) => ({ lesson, candidates: lesson.candidates.map(sparse) }));

  const random = randomNumbers(20_251_225);
  const size = (names.length + 1) * width;
  const weights = Float64Array.from({ length: size }, (_, place) => (place % width ? (random() - 0.5) * 0.4 : 0));
  const [momentum, variance] = [new Float64Array(size), new Float64Array(size)];
  const steps = Math.ceil((epochs * lessons.length) / BATCH);
  let queue: typeof prepared = [];
  for (let step = 1; step <= steps; step++) {
    if (queue.length < BATCH) {
      const shuffled = prepared.map((item) => ({ item, key: random() })).sort((one, other) => one.key - other.key);
      queue = queue.concat(shuffled.map(({ item }) => item));
    }
    const gradient = new Float64Array(size);
    for (const { lesson, candidates } of queue.splice(0, BATCH))
      addGradient(candidates, lesson, weights, gradient, width);
    const rate = RATE * (1 - step / steps);
    for (let place = 0; place < size; place++) {
      const slope = at(gradient, place) / BATCH + (place % width ? hiddenDecay : decay) * at(weights, place);
      momentum[place] = 0.9 * at(momentum, place) + 0.1 * slope;
      variance[place] = 0.99 * at(variance, place) + 0.01 * slope * slope;
      const spread = Math.sqrt(at(variance, place) / (1 - 0.99 ** step)) + 1e-8;
      weights[place] = at(weights, place) - (rate * at(momentum, place)) / (1 - 0.9 ** step) / spread;
    }
  }

  const row = (start: number): number[] =>
    [...weights.slice(start, start + width)].map((value) => Number(value.toFixed(2)));
  return {
    weights: Object.fromEntries([...rowOf].map(([name, start]) => [name, row(start)])),
    output: row(0).slice(1),
  };
}
