// About how many chunks hold each trigram, so that a search can pick the rare ones without reading any posting list.
// Only speed depends on them: they leave out what format 1 indexed, and do not fall when a revision is removed.
import { compress, decompress } from "../compression.js";
import type { Database } from "../database.js";
import { TRIGRAM_COUNT } from "../postings/keys.js";

function readCounts(database: Database): Uint32Array | undefined {
  const data = database.value<Buffer>("SELECT data FROM trigram_counts");
  return data && new Uint32Array(Uint8Array.from(decompress(data)).buffer);
}

const known = new WeakMap<Database, Uint32Array>();

/** The counts by trigram. A connection caches the first that it finds, and never refreshes them. */
export function trigramCounts(database: Database): Uint32Array | undefined {
  const counts = known.get(database) ?? readCounts(database);
  if (counts) known.set(database, counts);
  return counts;
}

export class TrigramCounter {
  readonly #database: Database;
  readonly #counts: Uint32Array;
  #changed = false;

  constructor(database: Database) {
    this.#database = database;
    this.#counts = readCounts(database) ?? new Uint32Array(TRIGRAM_COUNT);
  }

  add(keys: Uint32Array): void {
    const counts = this.#counts;
    for (let at = 0; at < keys.length; at++) {
      const key = keys[at] ?? 0;
      counts[key] = (counts[key] ?? 0) + 1;
    }
    this.#changed = true;
  }

  /** Call inside a transaction. */
  flush(): void {
    if (!this.#changed) return;
    this.#database.run("REPLACE INTO trigram_counts VALUES (1, ?)", compress(Buffer.from(this.#counts.buffer)));
    this.#changed = false;
  }
}
