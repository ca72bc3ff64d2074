export interface Descent<Item> {
  items: Item[];
  epochs: number;
  batch: number;
  /** The initial learning rate, which decays linearly to 0. */
  rate: number;
  /** The L2 penalty for the weight at an index. */
  decayAt: (place: number) => number;
  addGradient: (item: Item, gradient: Float64Array) => void;
  random: () => number;
}

/** A seeded generator, so that a fit can be repeated. */
export function randomNumbers(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export const at = (values: Float64Array | Int32Array, index: number): number => values[index] as number;

/** Minimizes a loss with Adam, updating the weights in place. */
export function descend<Item>(
  weights: Float64Array,
  { items, epochs, batch, rate, decayAt, addGradient, random }: Descent<Item>,
): void {
  const [momentum, variance] = [new Float64Array(weights.length), new Float64Array(weights.length)];
  const steps = Math.ceil((epochs * items.length) / batch);
  let queue: Item[] = [];
  for (let step = 1; step <= steps; step++) {
    if (queue.length < batch) {
      const shuffled = items.map((item) => ({ item, key: random() })).sort((one, other) => one.key - other.key);
      queue = queue.concat(shuffled.map(({ item }) => item));
    }
    const gradient = new Float64Array(weights.length);
    for (const item of queue.splice(0, batch)) addGradient(item, gradient);
    const stride = (rate * (1 - step / steps)) / (1 - 0.9 ** step);
    const warmth = 1 - 0.99 ** step;
    for (let place = 0; place < weights.length; place++) {
      const slope = at(gradient, place) / batch + decayAt(place) * at(weights, place);
      momentum[place] = 0.9 * at(momentum, place) + 0.1 * slope;
      variance[place] = 0.99 * at(variance, place) + 0.01 * slope * slope;
      (weights[place] as number) -= (stride * at(momentum, place)) / (Math.sqrt(at(variance, place) / warmth) + 1e-8);
    }
  }
}
