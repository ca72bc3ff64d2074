import type { Features, Ranker } from "../../src/evidence/ranker.js";

export interface Group {
  weight: number;
  rows: { features: Features; taken: boolean }[];
}

const STEPS = 8;
const FREE_STEPS = 3;
const PENALTY = 2;

const at = (values: ArrayLike<number>, place: number): number => values[place] as number;

/** Solves a symmetric positive system by elimination. Each row ends in its right-hand side, and is overwritten. */
function solve(rows: Float64Array[]): number[] {
  for (const [pivot, row] of rows.entries()) {
    for (const other of rows) {
      const factor = other === row ? 0 : at(other, pivot) / at(row, pivot);
      for (let column = pivot; column < row.length; column++)
        other[column] = at(other, column) - factor * at(row, column);
    }
  }
  return rows.map((row, place) => at(row, rows.length) / at(row, place));
}

/** Logistic regression by Newton's method. Each group has its own intercept, so only the order within it is learnt. */
export function fitLogistic(groups: Group[], neverNegative: RegExp): Ranker {
  const names = new Set<string>();
  for (const { rows } of groups) for (const { features } of rows) for (const name in features) names.add(name);
  const places = new Map([...names].sort().map((name, place) => [name, place]));
  const samples = groups.flatMap(({ weight, rows }, group) =>
    rows.map(({ features, taken }) => {
      const held = Object.keys(features).filter((name) => features[name]);
      return {
        weight,
        target: Number(taken),
        columns: Int32Array.from([...held.map((name) => places.get(name) ?? 0), places.size + group]),
        values: Float64Array.from([...held.map((name) => features[name] ?? 0), 1]),
      };
    }),
  );

  const size = places.size + groups.length;
  let weights = new Float64Array(size);
  const penalties = weights.map((_, place) => (place < places.size ? PENALTY : 0.01));
  for (let step = 0; step < STEPS; step++) {
    // The Hessian, with the gradient as one more column.
    const system = Array.from(weights, (weight, place) => {
      const [row, penalty] = [new Float64Array(size + 1), at(penalties, place)];
      row[place] = penalty;
      row[size] = penalty * weight;
      return row;
    });
    for (const { weight, target, columns, values } of samples) {
      const score = values.reduce((sum, value, index) => sum + value * at(weights, at(columns, index)), 0);
      const chance = 1 / (1 + Math.exp(-score));
      for (let index = 0; index < columns.length; index++) {
        const [row, pull] = [system[at(columns, index)] as Float64Array, weight * at(values, index)];
        row[size] = at(row, size) + pull * (chance - target);
        for (let other = 0; other < columns.length; other++) {
          (row[at(columns, other)] as number) += pull * chance * (1 - chance) * at(values, other);
        }
      }
    }
    const changes = solve(system);
    weights = weights.map((weight, place) => weight - at(changes, place));
    // A weight that settles on the wrong side is held at 0.
    for (const [name, place] of step >= FREE_STEPS ? places : []) {
      if (neverNegative.test(name) && at(weights, place) < 0) penalties[place] = 1e9;
    }
  }
  const rows = [...places].map(([name, place]) => [name, [Number(at(weights, place).toFixed(2)) || 0]]);
  return { weights: Object.fromEntries([["bias", [0]], ...rows]), output: [] };
}
