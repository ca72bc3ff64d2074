import type { Requirement } from "../../../contract/requirement.js";
import type { Database } from "../database.js";
import { VarintReader } from "../varint.js";
import { type ListName, nameKey, trigramKeys } from "./keys.js";
import { findEntry, KEY_SPACE } from "./segment.js";

/** Checking one more document costs about as much as decoding this many postings. */
const POSTINGS_PER_CHECK = 4000;
/** The same for a chunk with a Bloom filter, allowing for one more posting list removing only some candidates. */
const POSTINGS_PER_FILTER = 100;
const MOST_TRIGRAMS = 32;

type Encoded = Uint8Array[];

function fetchKey(database: Database, list: ListName, key: number): Encoded {
  // One statement, so that a merge in another process is seen whole or not at all.
  const pages = database.column<Buffer | null>(
    `SELECT (SELECT data FROM posting_pages AS page
             WHERE page.id >= segment.id * ${KEY_SPACE} + ? AND page.id < (segment.id + 1) * ${KEY_SPACE}
             ORDER BY page.id LIMIT 1)
     FROM segments AS segment WHERE list = ? ORDER BY first_document`,
    key,
    list,
  );
  return pages.flatMap((page) => (page && findEntry(page, key)) ?? []);
}

const sizeOf = (encoded: Encoded): number => encoded.reduce((sum, part) => sum + part.length, 0);

function decode(encoded: Encoded): Uint32Array {
  const documents = new Uint32Array(sizeOf(encoded));
  let count = 0;
  for (const part of encoded) {
    const reader = new VarintReader(part);
    for (let document = 0; !reader.done; ) {
      document += reader.read();
      documents[count++] = document;
    }
  }
  return documents.subarray(0, count);
}

function intersect(left: Uint32Array, right: Uint32Array): Uint32Array {
  const shared = new Uint32Array(Math.min(left.length, right.length));
  let count = 0;
  for (let at = 0, other = 0; at < left.length; at++) {
    const document = left[at] ?? 0;
    while (other < right.length && (right[other] ?? 0) < document) other++;
    if (right[other] === document) shared[count++] = document;
  }
  return shared.subarray(0, count);
}

/** The union of the lists, sorted and without duplicates. */
export function unite(lists: Uint32Array[]): Uint32Array {
  const all = new Uint32Array(lists.reduce((sum, list) => sum + list.length, 0));
  let count = 0;
  for (const list of lists) {
    all.set(list, count);
    count += list.length;
  }
  return all.sort().filter((document, at) => document !== all[at - 1]);
}

/** The posting list of a name, ascending. A document repeats as often as it was added. */
export function documentsWith(database: Database, list: ListName, name: string): Uint32Array {
  return decode(fetchKey(database, list, nameKey(name)));
}

/**
 * Every document that could meet the requirement, ascending, or undefined if the trigrams rule out none. With `counts`
 * of each trigram's documents, the long lists are not even fetched.
 */
export function candidatesFor(
  database: Database,
  list: ListName,
  requirement: Requirement,
  counts?: Uint32Array,
): Uint32Array | undefined {
  const joints = list === "code-trigrams";
  const postingsPerCheck = counts ? POSTINGS_PER_FILTER : POSTINGS_PER_CHECK;
  const fetched = new Map<number, Encoded>();
  const fetchOnce = (key: number): Encoded => {
    const encoded = fetched.get(key) ?? fetchKey(database, list, key);
    fetched.set(key, encoded);
    return encoded;
  };
  const lengthOf = (key: number): number => counts?.[key] ?? sizeOf(fetchOnce(key));

  /** The documents of `among` that could meet this part of the requirement. undefined stands for all documents. */
  function narrow(among: Uint32Array | undefined, node: Requirement): Uint32Array | undefined {
    if (among?.length === 0) return among;
    if (typeof node !== "string" && "any" in node) {
      const options = node.any.map((option) => narrow(among, option));
      return options.includes(among) ? among : unite(options.filter((option) => option !== undefined));
    }
    // Nothing to narrow here: the texts on either side of an unknown character are also required on their own.
    if (typeof node !== "string" && "before" in node) return among;
    const parts = typeof node === "string" ? [node] : node.all;
    const texts = parts.filter((part) => typeof part === "string");
    const keys = [...new Set(texts.flatMap((text) => [...trigramKeys(Buffer.from(text), { joints })]))];
    const step = counts ? 1 : Math.ceil(keys.length / MOST_TRIGRAMS);
    const rarestFirst = keys.filter((_, at) => at % step === 0).sort((a, b) => lengthOf(a) - lengthOf(b));

    let candidates = among;
    for (const key of rarestFirst.slice(0, MOST_TRIGRAMS)) {
      if (candidates && candidates.length * postingsPerCheck <= lengthOf(key)) break;
      const documents = decode(fetchOnce(key));
      candidates = candidates ? intersect(candidates, documents) : documents;
    }
    return parts.filter((part) => typeof part !== "string").reduce(narrow, candidates);
  }

  return narrow(undefined, requirement);
}
