// Each chunk has a Bloom filter of its five-byte sequences ("runs"). Trigrams show that a chunk has the pieces of a
// string, and the filter that they are adjacent. Reading the filter costs a tenth as much as searching the chunk.
import type { OneApart, Requirement } from "../../../contract/requirement.js";
import type { Database } from "../database.js";
import { BYTE_CLASS, CLASS_BITS, CLASS_SAMPLES } from "../postings/keys.js";
import { contentOf } from "./chunks.js";

export type FilterTest = (filter: Uint8Array) => boolean;

const RUN_BYTES = 5;
const RUN_MASK = 2 ** (RUN_BYTES * CLASS_BITS) - 1;
const HASH_BITS = 17;
/** The largest share of set bits that shrinking a filter may leave. It is the false-positive rate for one run. */
const FULLEST = 0.3;
/** A shorter chunk gets no filter, since searching it is as quick as reading one. */
const SHORTEST_TEXT = 1024;
/** One character of each kind that the index tells apart: every class of bytes, and every length in UTF-8. */
const CHARACTERS = [...CLASS_SAMPLES, "\u0080", "\u0800", "\u{10000}"];

const hashOf = (run: number): number => Math.imul(run, 0x9e3779b1) >>> (32 - HASH_BITS);

export function buildFilter(text: Uint8Array): Uint8Array | undefined {
  if (text.length < SHORTEST_TEXT) return undefined;
  let words = new Int32Array(2 ** Math.min(Math.ceil(Math.log2(4 * text.length)), HASH_BITS) / 32);
  setBits(words, text, BYTE_CLASS, CLASS_BITS, RUN_MASK);
  // Shrink the filter while it stays sparse: ORing its halves gives the same bits as building it at half the size.
  for (let clear = shareClear(words); words.length > 2 && 1 - clear ** 2 <= FULLEST; clear **= 2) {
    const half = words.length / 2;
    for (let at = 0; at < half; at++) words[at] = (words[at] ?? 0) | (words[half + at] ?? 0);
    words = words.subarray(0, half);
  }
  return new Uint8Array(words.slice().buffer);
}

/** This loop sees every indexed byte, so its constants are parameters, which V8 reads faster than module variables. */
function setBits(words: Int32Array, text: Uint8Array, classes: Uint8Array, classBits: number, runMask: number): void {
  const mask = 32 * words.length - 1;
  for (let at = 0, run = 0, end = text.length; at < end; at++) {
    const next = ((run << classBits) | (classes[text[at] as number] as number)) & runMask;
    // Skip a repeated run, since generated headers are padded with long stretches of spaces.
    if (next === run && at > 0) continue;
    run = next;
    const bit = hashOf(run) & mask;
    words[bit >>> 5] = (words[bit >>> 5] as number) | (1 << bit);
  }
}

function shareClear(words: Int32Array): number {
  let set = 0;
  for (let at = 0; at < words.length; at++) for (let bits = words[at] ?? 0; bits !== 0; bits &= bits - 1) set++;
  return 1 - set / (32 * words.length);
}

/** A test that every chunk which meets the requirement passes, or undefined if all chunks would. */
export function compileFilterTest(requirement: Requirement): FilterTest | undefined {
  if (typeof requirement === "string") return testOfTexts([Buffer.from(requirement)]);
  if ("before" in requirement) return testOfTexts(bridges(requirement));
  const parts = ("all" in requirement ? requirement.all : requirement.any).map(compileFilterTest);
  const tests = parts.filter((test) => test !== undefined);
  if ("all" in requirement) return tests.length > 0 ? (filter) => tests.every((test) => test(filter)) : undefined;
  return tests.length === parts.length ? (filter) => tests.some((test) => test(filter)) : undefined;
}

/** The end of `before` joined to the start of `after` by each kind of character. */
function bridges({ before, after }: OneApart): Buffer[] {
  const [end, start] = [Buffer.from(before).subarray(1 - RUN_BYTES), Buffer.from(after).subarray(0, RUN_BYTES - 1)];
  return CHARACTERS.map((character) => Buffer.concat([end, Buffer.from(character), start]));
}

/** A test that a filter contains every run of at least one of the texts; undefined if a text is too short to test. */
function testOfTexts(texts: Uint8Array[]): FilterTest | undefined {
  if (texts.some(({ length }) => length < RUN_BYTES)) return undefined;
  const options = texts.map(hashesOf);
  return (filter) => {
    const mask = 8 * filter.length - 1;
    return options.some((hashes) => hashes.every((hash) => (filter[(hash & mask) >>> 3] ?? 0) & (1 << (hash & 7))));
  };
}

function hashesOf(text: Uint8Array): number[] {
  const hashes: number[] = [];
  let run = 0;
  for (let at = 0; at < text.length; at++) {
    run = ((run << CLASS_BITS) | (BYTE_CLASS[text[at] ?? 0] ?? 0)) & RUN_MASK;
    if (at >= RUN_BYTES - 1) hashes.push(hashOf(run));
  }
  return hashes;
}

/** The chunks whose filter passes the test, or that have none. */
export function passingFilters(database: Database, chunks: Uint32Array | number[], test: FilterTest): number[] {
  const filters = database.column<Buffer | null>(
    `SELECT (SELECT data FROM chunk_filters WHERE id = ${contentOf("wanted.value")}) FROM json_each(?) AS wanted`,
    `[${chunks.join()}]`,
  );
  return [...chunks].filter((_, at) => {
    const filter = filters[at];
    return !filter || test(filter);
  });
}
