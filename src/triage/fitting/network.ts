import type { Ranker } from "../../evidence/ranker.js";
import { at, descend, randomNumbers } from "./descend.js";
import { featureNames, type Lesson, lossSlopes, type Target } from "./lessons.js";

export interface NetworkSettings {
  hidden: number;
  epochs: number;
  /** The share of the features that is dropped each time a lesson is read. With few lessons, it should be most. */
  dropout: number;
  /** The L2 penalty on the linear weights, and on those of the hidden layer. */
  decay: number;
  hiddenDecay: number;
  seed: number;
}

/** Added to each standard deviation, so that scaling does not blow a rare feature up to the size of a common one. */
const LEAST_SPREAD = 0.15;

/** A lesson as numbers: for each feature, the candidates that have it and their scaled values. */
interface Table {
  count: number;
  columns: { rows: Int32Array; values: Float64Array }[];
  targets: Target[];
}

interface Scale {
  name: string;
  spread: number;
  /** The mean, after scaling. */
  centre: number;
}

function scalesOf(lessons: Lesson[]): Scale[] {
  const candidates = lessons.flatMap((lesson) => lesson.candidates);
  return featureNames(lessons).map((name) => {
    const moment = (power: number): number =>
      candidates.reduce((sum, features) => sum + (features[name] ?? 0) ** power, 0) / candidates.length;
    const mean = moment(1);
    const spread = Math.sqrt(Math.max(0, moment(2) - mean ** 2)) + LEAST_SPREAD;
    return { name, spread, centre: mean / spread };
  });
}

function tableOf({ candidates, targets }: Lesson, scales: Scale[]): Table {
  const columns = scales.map(({ name, spread }) => {
    const rows = [...candidates.keys()].filter((row) => candidates[row]?.[name]);
    const values = Float64Array.from(rows, (row) => (candidates[row]?.[name] ?? 0) / spread);
    return { rows: Int32Array.from(rows), values };
  });
  return { count: candidates.length, columns, targets };
}

/**
 * Fits a linear score and one hidden layer together. The weights are rows with a place for the linear score and for
 * each hidden unit: first the output weights, then the biases, then a row for each feature.
 */
export function trainNetwork(lessons: Lesson[], settings: NetworkSettings): Ranker {
  const { hidden, epochs, dropout, decay, hiddenDecay, seed } = settings;
  const scales = scalesOf(lessons);
  const width = hidden + 1;
  const startOf = (feature: number): number => (feature + 2) * width;
  const random = randomNumbers(seed);
  const weights = Float64Array.from({ length: startOf(scales.length) }, (_, place) =>
    place % width ? (random() - 0.5) * 0.2 : 0,
  );
  const addRow = (to: Float64Array, toStart: number, from: Float64Array, fromStart: number, factor: number): void => {
    for (let unit = 0; unit < width; unit++) (to[toStart + unit] as number) += factor * at(from, fromStart + unit);
  };
  /** The biases with the features' centring folded in. Centring the values themselves would make the tables dense. */
  const biasesWith = (features: number[], boost: number): Float64Array => {
    const biases = weights.slice(width, 2 * width);
    for (const feature of features)
      addRow(biases, 0, weights, startOf(feature), -boost * (scales[feature]?.centre ?? 0));
    return biases;
  };

  function addGradient({ count, columns, targets }: Table, gradient: Float64Array): void {
    const kept = [...columns.keys()].filter(() => random() >= dropout);
    const boost = 1 / (1 - dropout);
    const eachCell = (visit: (rowStart: number, featureStart: number, value: number) => void): void => {
      for (const feature of kept) {
        const { rows, values } = columns[feature] as Table["columns"][number];
        for (let cell = 0; cell < rows.length; cell++)
          visit(at(rows, cell) * width, startOf(feature), boost * at(values, cell));
      }
    };
    const biases = biasesWith(kept, boost);
    const sums = new Float64Array(count * width);
    for (let row = 0; row < count; row++) sums.set(biases, row * width);
    eachCell((rowStart, featureStart, value) => addRow(sums, rowStart, weights, featureStart, value));
    const scores = Array.from({ length: count }, (_, row) => {
      let score = at(sums, row * width);
      for (let unit = 1; unit < width; unit++) score += at(weights, unit) * Math.max(0, at(sums, row * width + unit));
      return score;
    });

    const sumSlopes = new Float64Array(sums.length);
    const biasSlopes = new Float64Array(width);
    for (const [row, slope] of lossSlopes(scores, targets).entries()) {
      sumSlopes[row * width] = slope;
      for (let unit = 1; unit < width; unit++) {
        const sum = at(sums, row * width + unit);
        if (sum <= 0) continue;
        (gradient[unit] as number) += slope * sum;
        sumSlopes[row * width + unit] = slope * at(weights, unit);
      }
      addRow(biasSlopes, 0, sumSlopes, row * width, 1);
    }
    addRow(gradient, width, biasSlopes, 0, 1);
    for (const feature of kept)
      addRow(gradient, startOf(feature), biasSlopes, 0, -boost * (scales[feature]?.centre ?? 0));
    eachCell((rowStart, featureStart, value) => addRow(gradient, featureStart, sumSlopes, rowStart, value));
  }

  const items = lessons.map((lesson) => tableOf(lesson, scales));
  const decayAt = (place: number): number => (place % width ? hiddenDecay : decay);
  descend(weights, { items, epochs, batch: 24, rate: 0.01, decayAt, addGradient, random });

  const rounded = (row: Float64Array, spread = 1): number[] =>
    [...row].map((value) => Number((value / spread).toFixed(3)));
  const rows = scales.map(({ name, spread }, feature) => [
    name,
    rounded(weights.slice(startOf(feature), startOf(feature + 1)), spread),
  ]);
  return {
    weights: Object.fromEntries(rows),
    bias: rounded(biasesWith([...scales.keys()], 1)),
    output: rounded(weights.slice(1, width)),
  };
}
