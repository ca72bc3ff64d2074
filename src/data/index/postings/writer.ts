import type { Database } from "../database.js";
import type { ListName } from "./keys.js";
import { deleteSegment, listSegments, type Segment, SegmentCursor, SegmentWriter } from "./segment.js";

const BUFFERED_POSTINGS = 4_000_000;
const DIGIT_BITS = 18;
const MERGE_WIDTH = 8;
/** A merge is at most this many times the segment that sets it off, so that a small addition stays quick. */
const MOST_MERGE_FACTOR = 32;
/** Segments past this size are left alone, which bounds the length of a transaction. */
const SETTLED_POSTINGS = 20_000_000;

/** Buffers the keys of documents, given in ascending order, and writes them as one segment. */
export class PostingsWriter {
  readonly #database: Database;
  readonly #list: ListName;
  #pending: Postings = allocate(1024);
  #spare: Postings = allocate(0);
  #count = 0;

  constructor(database: Database, list: ListName) {
    this.#database = database;
    this.#list = list;
  }

  get full(): boolean {
    return this.#count >= BUFFERED_POSTINGS;
  }

  add(document: number, keys: Uint32Array): void {
    const end = this.#count + keys.length;
    if (end > this.#pending.keys.length) {
      const grown = allocate(Math.ceil(end * 1.5));
      grown.keys.set(this.#pending.keys);
      grown.documents.set(this.#pending.documents);
      this.#pending = grown;
    }
    this.#pending.keys.set(keys, this.#count);
    this.#pending.documents.fill(document, this.#count, end);
    this.#count = end;
  }

  /** Call inside the transaction that holds the documents themselves. */
  flush(): void {
    const count = this.#count;
    if (count === 0) return;
    const [first = 0, last = 0] = [this.#pending.documents[0], this.#pending.documents[count - 1]];
    const writer = new SegmentWriter(this.#database, this.#list, first, last);
    this.#sortByKey();
    const { keys, documents } = this.#pending;
    for (let at = 0; at < count; at++) writer.add(keys[at] ?? 0, documents[at] ?? 0);
    writer.finish();
    this.#count = 0;
    mergeNewest(this.#database, this.#list);
  }

  /** A radix sort: it is stable, so each key's documents stay in order, and trigrams need one pass. */
  #sortByKey(): void {
    if (this.#spare.keys.length < this.#count) this.#spare = allocate(this.#pending.keys.length);
    const onePass = this.#list.endsWith("trigrams");
    for (const shift of onePass ? [0] : [0, DIGIT_BITS]) {
      distribute(this.#pending, this.#spare, this.#count, shift, onePass);
      [this.#pending, this.#spare] = [this.#spare, this.#pending];
    }
  }
}

interface Postings {
  keys: Uint32Array;
  documents: Uint32Array;
}

const allocate = (size: number): Postings => ({ keys: new Uint32Array(size), documents: new Uint32Array(size) });

function distribute(from: Postings, to: Postings, count: number, shift: number, digitIsKey: boolean): void {
  const mask = (1 << DIGIT_BITS) - 1;
  const places = new Uint32Array(mask + 2);
  for (let at = 0; at < count; at++) {
    const next = (((from.keys[at] ?? 0) >>> shift) & mask) + 1;
    places[next] = (places[next] ?? 0) + 1;
  }
  for (let digit = 1; digit <= mask; digit++) places[digit] = (places[digit] ?? 0) + (places[digit - 1] ?? 0);
  for (let at = 0; at < count; at++) {
    const key = from.keys[at] ?? 0;
    const digit = (key >>> shift) & mask;
    const place = places[digit] ?? 0;
    places[digit] = place + 1;
    if (!digitIsKey) to.keys[place] = key;
    to.documents[place] = from.documents[at] ?? 0;
  }
  // Scattered writes miss the CPU cache, so where the digit is the whole key, keys are filled in sequentially.
  for (let digit = 0, at = 0; digitIsKey && digit <= mask; digit++) {
    for (const end = places[digit] ?? 0; at < end; at++) to.keys[at] = digit;
  }
}

/** Keeps lookups to a few segments: merges the newest ones once there are enough, and none dwarfs the rest. */
function mergeNewest(database: Database, list: ListName): void {
  const segments = listSegments(database, list);
  const open = segments.slice(segments.findLastIndex(({ postings }) => postings >= SETTLED_POSTINGS) + 1);
  let rest = open.reduce((sum, { postings }) => sum + postings, 0);
  for (const [at, { postings }] of open.entries()) {
    if (open.length - at < MERGE_WIDTH) return;
    const isWorthwhile = rest <= MOST_MERGE_FACTOR * (open.at(-1)?.postings ?? 0);
    rest -= postings;
    if (isWorthwhile && 2 * postings <= rest) {
      rewrite(database, list, open.slice(at), () => true);
      mergeNewest(database, list);
      return;
    }
  }
}

function rewrite(database: Database, list: ListName, segments: Segment[], keep: (document: number) => boolean): void {
  const writer = new SegmentWriter(database, list, segments[0]?.firstDocument ?? 0, segments.at(-1)?.lastDocument ?? 0);
  const cursors = segments.map((segment) => new SegmentCursor(database, segment));
  for (;;) {
    const lowest = cursors.reduce((best, cursor) => (cursor.key < best.key ? cursor : best));
    if (lowest.key === Number.POSITIVE_INFINITY) break;
    lowest.copyTo(writer, keep);
  }
  writer.finish();
  for (const segment of segments) deleteSegment(database, segment);
}

export function removeDocuments(database: Database, list: ListName, documents: ReadonlySet<number>): void {
  const removed = [...documents];
  for (const segment of listSegments(database, list)) {
    const affected = removed.some((document) => document >= segment.firstDocument && document <= segment.lastDocument);
    if (affected) rewrite(database, list, [segment], (document) => !documents.has(document));
  }
}
