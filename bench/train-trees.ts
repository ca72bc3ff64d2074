import { type Ranker, scoreOf, type Tree } from "../src/evidence/ranker.js";
import { scaled } from "./calibrate-ranker.js";
import { at, type Lesson, lossSlopes, randomNumbers } from "./train-ranker.js";

export interface TreeSettings {
  count: number;
  depth: number;
  rate: number;
  /** The L2 penalty on a leaf's value. */
  decay: number;
  /** How many random questions compete for each level. Few make the trees differ, which is what averages out noise. */
  tries: number;
  /** How many of each lesson's candidates are learned from, the likeliest by the linear ranker. */
  shortlist: number;
  /** The share of the linear score that is kept under the trees. */
  linearShare: number;
}

/** The rows that have a feature, largest value first. */
interface Column {
  feature: string;
  rows: Int32Array;
  values: Float64Array;
}

function shortlisted(linear: Ranker, { candidates, targets }: Lesson, count: number): Lesson {
  const scores = candidates.map((features) => scoreOf(linear, features));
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

function columnsOf(lessons: Lesson[]): Column[] {
  const cells = new Map<string, [row: number, value: number][]>();
  for (const [row, features] of lessons.flatMap(({ candidates }) => candidates).entries()) {
    for (const [feature, value] of Object.entries(features)) {
      if (!cells.has(feature)) cells.set(feature, []);
      if (value > 0) cells.get(feature)?.push([row, value]);
    }
  }
  return [...cells].map(([feature, column]) => {
    column.sort((one, other) => other[1] - one[1]);
    return {
      feature,
      rows: Int32Array.from(column, ([row]) => row),
      values: Float64Array.from(column, ([, value]) => value),
    };
  });
}

function countAbove(descending: Float64Array, bound: number): number {
  let [low, high] = [0, descending.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (at(descending, middle) > bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Grows one tree by Newton's method, and leaves each row's leaf in `leaves`. */
function growTree(
  columns: Column[],
  loss: { slopes: Float64Array; curvatures: Float64Array },
  leaves: Int32Array,
  { depth, tries, decay, rate }: TreeSettings,
  random: () => number,
): Tree {
  /** For each leaf, the sum of these rows' slopes and then that of their curvatures. */
  const sumByLeaf = (rows: Int32Array, count: number): Float64Array => {
    const sums = new Float64Array(2 * count);
    const { slopes, curvatures } = loss;
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index] as number;
      const place = 2 * (leaves[row] as number);
      (sums[place] as number) += slopes[row] as number;
      (sums[place + 1] as number) += curvatures[row] as number;
    }
    return sums;
  };
  const gainOf = (sums: Float64Array): number =>
    sums.reduce((gain, slope, place) => (place % 2 ? gain : gain + slope ** 2 / (at(sums, place + 1) + decay)), 0);

  const everyRow = leaves.map((_, row) => row);
  const questions: Tree[0] = [];
  leaves.fill(0);
  for (let count = 1; questions.length < depth; count *= 2) {
    const totals = sumByLeaf(everyRow, count);
    const asked = Array.from({ length: tries }, () => {
      const { feature, rows, values } = columns[Math.floor(random() * columns.length)] as Column;
      const drawn = values[Math.floor(1.15 * random() * values.length)] ?? 0;
      const bound = drawn === values[0] ? 0 : Number(drawn.toFixed(2));
      const end = countAbove(values, bound);
      const above = rows.subarray(0, end);
      const sums = sumByLeaf(above, count);
      return {
        feature,
        bound,
        above,
        gain: gainOf(sums) + gainOf(totals.map((total, place) => total - at(sums, place))),
      };
    });
    const best = asked.reduce((one, other) => (other.gain > one.gain ? other : one));
    questions.push([best.feature, best.bound]);
    for (let row = 0; row < leaves.length; row++) leaves[row] = 2 * at(leaves, row);
    for (const row of best.above) leaves[row] = at(leaves, row) + 1;
  }
  const sums = sumByLeaf(everyRow, 2 ** depth);
  const step = (leaf: number): number => (-rate * at(sums, 2 * leaf)) / (at(sums, 2 * leaf + 1) + decay);
  return [questions, Array.from({ length: 2 ** depth }, (_, leaf) => Number(step(leaf).toFixed(3)))];
}

/** Boosts a linear ranker with small trees, which find what holds only for some kinds of crash or of candidate. */
export function addTrees(linear: Ranker, all: Lesson[], settings: TreeSettings): Ranker {
  const lessons = all.map((lesson) => shortlisted(linear, lesson, settings.shortlist));
  const { weights } = scaled(linear, settings.linearShare);
  const scores = lessons.flatMap(({ candidates }) => candidates.map((row) => scoreOf({ weights, output: [] }, row)));
  const columns = columnsOf(lessons);
  const loss = { slopes: new Float64Array(scores.length), curvatures: new Float64Array(scores.length) };
  const leaves = new Int32Array(scores.length);
  const random = randomNumbers(7);

  const trees = Array.from({ length: settings.count }, () => {
    let start = 0;
    for (const { candidates, targets } of lessons) {
      const { slopes, curvatures } = lossSlopes(scores.slice(start, start + candidates.length), targets);
      loss.slopes.set(slopes, start);
      loss.curvatures.set(curvatures, start);
      start += candidates.length;
    }
    const tree = growTree(columns, loss, leaves, settings, random);
    for (const [row, leaf] of leaves.entries()) scores[row] = (scores[row] ?? 0) + (tree[1][leaf] ?? 0);
    return tree;
  });
  return { weights, output: [], trees };
}
