import type { Requirement } from "../../../contract/requirement.js";
import type { Database } from "../database.js";
import { VarintReader } from "../varint.js";
import { type ListName, nameKey, trigramKeys } from "./keys.js";
import { findEntry, KEY_SPACE } from "./segment.js";

/** Checking one more document costs about as much as decoding this many postings. */
const POSTINGS_PER_CHECK = 4000;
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

function unite(lists: Uint32Array[]): Uint32Array {
  const all = new Uint32Array(lists.reduce((sum, list) => sum + list.length, 0));
  let count = 0;
  for (const list of lists) {
    all.set(list, count);
    count += list.length;
  }
  return all.sort().filter((document, at) => document !== all[at - 1]);
}

/** The documents filed under a name, ascending, each as often as it was filed. */
export function documentsWith(database: Database, list: ListName, name: string): Uint32Array {
  return decode(fetchKey(database, list, nameKey(name)));
}

/** Every document that could meet the requirement, ascending, or undefined if the trigrams rule out none. */
export function candidatesFor(database: Database, list: ListName, requirement: Requirement): Uint32Array | undefined {
  const joints = list === "code-trigrams";
  const fetched = new Map<number, Encoded>();
  const fetchOnce = (key: number): Encoded => {
    const encoded = fetched.get(key) ?? fetchKey(database, list, key);
    fetched.set(key, encoded);
    return encoded;
  };

  function evaluate(node: Requirement): Uint32Array | undefined {
    if (typeof node !== "string" && "any" in node) {
      const options = node.any.map(evaluate);
      return options.every((option) => option !== undefined) ? unite(options) : undefined;
    }
    const parts = typeof node === "string" ? [node] : node.all;
    const keys = [
      ...new Set(
        parts.flatMap((part) => (typeof part === "string" ? [...trigramKeys(Buffer.from(part), { joints })] : [])),
      ),
    ];
    const step = Math.ceil(keys.length / MOST_TRIGRAMS);
    const rarestFirst = keys.filter((_, at) => at % step === 0).map(fetchOnce);
    rarestFirst.sort((a, b) => sizeOf(a) - sizeOf(b));

    let candidates: Uint32Array | undefined;
    for (const encoded of rarestFirst) {
      if (candidates && candidates.length * POSTINGS_PER_CHECK < sizeOf(encoded)) break;
      candidates = candidates ? intersect(candidates, decode(encoded)) : decode(encoded);
    }
    for (const part of parts) {
      const narrower = typeof part === "string" || candidates?.length === 0 ? undefined : evaluate(part);
      if (narrower) candidates = candidates ? intersect(candidates, narrower) : narrower;
    }
    return candidates;
  }

  return evaluate(requirement);
}
