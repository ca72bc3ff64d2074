/** Turns texts into unit vectors, one for each text and in the same order. */
export interface Embedder {
  embed(texts: string[], signal?: AbortSignal): Promise<Float32Array[]>;
  close(): void;
}

export function dot(left: ArrayLike<number>, right: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < left.length; at++) sum += (left[at] ?? 0) * (right[at] ?? 0);
  return sum;
}

/** Scales a vector to unit length, in place. A zero vector stays as it is. */
export function normalize(vector: Float32Array): Float32Array {
  const squares = dot(vector, vector);
  const scale = squares === 0 ? 0 : 1 / Math.sqrt(squares);
  for (let at = 0; at < vector.length; at++) vector[at] = (vector[at] as number) * scale;
  return vector;
}

/** Adds `weight * addend` to `sum`, which has the same length. */
export function addScaled(sum: Float32Array, addend: Float32Array, weight: number): void {
  for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] as number) + weight * (addend[at] as number);
}

export interface Weighted {
  vector: Float32Array;
  weight: number;
}

/** Adds every term to `sum`. This is embedding's hot loop, and unrolling it by four doubles its speed. */
export function addAll(sum: Float32Array, terms: Weighted[]): void {
  let next = 0;
  for (; next + 4 <= terms.length; next += 4) {
    const { vector: a, weight: aWeight } = terms[next] as Weighted;
    const { vector: b, weight: bWeight } = terms[next + 1] as Weighted;
    const { vector: c, weight: cWeight } = terms[next + 2] as Weighted;
    const { vector: d, weight: dWeight } = terms[next + 3] as Weighted;
    for (let at = 0; at < sum.length; at++) {
      const firstPair = aWeight * (a[at] as number) + bWeight * (b[at] as number);
      const secondPair = cWeight * (c[at] as number) + dWeight * (d[at] as number);
      sum[at] = (sum[at] as number) + firstPair + secondPair;
    }
  }
  for (const { vector, weight } of terms.slice(next)) addScaled(sum, vector, weight);
}
