import { deflateRawSync, inflateRawSync } from "node:zlib";

/** A set of small integers, such as the commits or files of a revision. */
export class Bitmap implements Iterable<number> {
  #bytes: Uint8Array;

  constructor(bytes: Uint8Array = new Uint8Array(64)) {
    this.#bytes = bytes;
  }

  static of(members: Iterable<number>): Bitmap {
    const bitmap = new Bitmap();
    for (const member of members) bitmap.add(member);
    return bitmap;
  }

  static decode(data: Uint8Array): Bitmap {
    return new Bitmap(inflateRawSync(data));
  }

  encode(): Buffer {
    return deflateRawSync(this.#bytes);
  }

  has(member: number): boolean {
    return (((this.#bytes[member >>> 3] ?? 0) >>> (member & 7)) & 1) === 1;
  }

  add(member: number): void {
    const at = member >>> 3;
    if (at >= this.#bytes.length) {
      const grown = new Uint8Array(Math.ceil(at * 1.5) + 1);
      grown.set(this.#bytes);
      this.#bytes = grown;
    }
    this.#bytes[at] = (this.#bytes[at] ?? 0) | (1 << (member & 7));
  }

  delete(member: number): void {
    this.#bytes[member >>> 3] = (this.#bytes[member >>> 3] ?? 0) & ~(1 << (member & 7));
  }

  count(): number {
    let count = 0;
    for (const byte of this.#bytes) for (let bits = byte; bits !== 0; bits &= bits - 1) count++;
    return count;
  }

  /** The members in ascending order. */
  toArray(): number[] {
    const members: number[] = [];
    for (let at = 0; at < this.#bytes.length; at++) {
      for (let bits = this.#bytes[at] ?? 0; bits !== 0; bits &= bits - 1) {
        members.push(at * 8 + 31 - Math.clz32(bits & -bits));
      }
    }
    return members;
  }

  [Symbol.iterator](): Iterator<number> {
    return this.toArray().values();
  }
}
