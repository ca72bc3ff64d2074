import type { Bitmap } from "../bitmap.js";
import type { Database } from "../database.js";
import { unite } from "../postings/reader.js";

/** After SQLite has been asked for the copies of this many chunks, it is cheaper to read all the copies once. */
const MOST_ASKED = 20_000;
const COPIES = "FROM shared_chunks WHERE id != content";

/** The chunks of one revision. A posting list names only the chunk that stores a content, and not its copies. */
export class HeldChunks {
  readonly #database: Database;
  readonly #held: Bitmap;
  #asked = 0;
  #copiesByContent: Map<number, number[]> | undefined;

  constructor(database: Database, held: Bitmap) {
    this.#database = database;
    this.#held = held;
  }

  /** Those that are listed or are a copy of one that is, sorted and without duplicates. */
  among(listed: Uint32Array): Uint32Array {
    const lists = [listed, Uint32Array.from(this.#copiesOf(listed))];
    return unite(lists.map((list) => list.filter((chunk) => this.#held.has(chunk))));
  }

  #copiesOf(listed: Uint32Array): number[] {
    this.#asked += listed.length;
    if (this.#asked <= MOST_ASKED) {
      const sql = `SELECT id ${COPIES} AND content IN (SELECT value FROM json_each(?))`;
      return this.#database.column<number>(sql, `[${listed.join()}]`);
    }
    this.#copiesByContent ??= this.#readCopies();
    const found: number[] = [];
    for (const chunk of listed) {
      const copies = this.#copiesByContent.get(chunk);
      if (copies) found.push(...copies);
    }
    return found;
  }

  #readCopies(): Map<number, number[]> {
    const copies = new Map<number, number[]>();
    for (const { id, content } of this.#database.rows<{ id: number; content: number }>(
      `SELECT id, content ${COPIES}`,
    )) {
      if (this.#held.has(id)) copies.set(content, [...(copies.get(content) ?? []), id]);
    }
    return copies;
  }
}
