import type { Database } from "../database.js";
import { VarintReader, VarintWriter } from "../varint.js";
import type { ListName } from "./keys.js";

// A page is a sequence of entries in key order: the delta from the previous key, the byte length of the document list,
// and the documents as deltas. A delta of 0 repeats a document, which is how BM25 gets its term frequencies.
const PAGE_BYTES = 1500;
export const KEY_SPACE = 2 ** 32;

export interface Segment {
  id: number;
  firstDocument: number;
  lastDocument: number;
  postings: number;
}

export function listSegments(database: Database, list: ListName): Segment[] {
  return database.rows<Segment>(
    `SELECT id, first_document AS firstDocument, last_document AS lastDocument, postings
     FROM segments WHERE list = ? ORDER BY first_document`,
    list,
  );
}

export function deleteSegment(database: Database, { id }: Segment): void {
  database.run("DELETE FROM posting_pages WHERE id >= ? AND id < ?", id * KEY_SPACE, (id + 1) * KEY_SPACE);
  database.run("DELETE FROM segments WHERE id = ?", id);
}

export function deleteList(database: Database, list: ListName): void {
  for (const segment of listSegments(database, list)) deleteSegment(database, segment);
}

export function renameList(database: Database, from: ListName, to: ListName): void {
  database.run("UPDATE segments SET list = ? WHERE list = ?", to, from);
}

/** Writes one segment. Postings must be added in order of key, then document. */
export class SegmentWriter {
  readonly #database: Database;
  readonly #id: number;
  readonly #page = new VarintWriter();
  readonly #documents = new VarintWriter();
  #lastKeyOnPage = 0;
  #key = 0;
  #document = 0;
  #postings = 0;

  constructor(database: Database, list: ListName, firstDocument: number, lastDocument: number) {
    this.#database = database;
    this.#id = database.run("INSERT INTO segments VALUES (NULL, ?, ?, ?, 0)", list, firstDocument, lastDocument);
  }

  add(key: number, document: number): void {
    if (key !== this.#key) {
      this.#endEntry();
      this.#key = key;
    }
    this.#documents.write(document - this.#document);
    this.#document = document;
    this.#postings++;
  }

  finish(): void {
    this.#endEntry();
    this.#endPage();
    this.#database.run("UPDATE segments SET postings = ? WHERE id = ?", this.#postings, this.#id);
  }

  #endEntry(): void {
    if (this.#documents.length === 0) return;
    // A long entry gets a page to itself, so that looking up its neighbours does not read it.
    if (this.#page.length + this.#documents.length > PAGE_BYTES) this.#endPage();
    this.#page.write(this.#key - this.#lastKeyOnPage);
    this.#page.write(this.#documents.length);
    this.#page.append(this.#documents);
    this.#lastKeyOnPage = this.#key;
    this.#documents.length = 0;
    this.#document = 0;
  }

  #endPage(): void {
    if (this.#page.length === 0) return;
    const id = this.#id * KEY_SPACE + this.#lastKeyOnPage;
    this.#database.run("INSERT INTO posting_pages VALUES (?, ?)", id, this.#page.view());
    this.#page.length = 0;
    this.#lastKeyOnPage = 0;
  }
}

/** The encoded documents of one key, if the page has it. */
export function findEntry(page: Uint8Array, key: number): Uint8Array | undefined {
  const reader = new VarintReader(page);
  for (let current = 0; !reader.done; ) {
    current += reader.read();
    const length = reader.read();
    if (current === key) return page.subarray(reader.position, reader.position + length);
    reader.position += length;
  }
  return undefined;
}

/** Walks a segment's entries in key order, a page in memory at a time. */
export class SegmentCursor {
  /** Infinity past the end. */
  key = 0;
  readonly #database: Database;
  readonly #end: number;
  #pageId: number;
  #reader = new VarintReader(new Uint8Array());

  constructor(database: Database, { id }: Segment) {
    this.#database = database;
    this.#pageId = id * KEY_SPACE - 1;
    this.#end = (id + 1) * KEY_SPACE;
    this.#advance();
  }

  /** Copies the current entry and moves to the next. */
  copyTo(writer: SegmentWriter, keep: (document: number) => boolean): void {
    const reader = this.#reader;
    const length = reader.read();
    const end = reader.position + length;
    for (let document = 0; reader.position < end; ) {
      document += reader.read();
      if (keep(document)) writer.add(this.key, document);
    }
    this.#advance();
  }

  #advance(): void {
    if (!this.#reader.done) {
      this.key += this.#reader.read();
      return;
    }
    const page = this.#database.row<{ id: number; data: Buffer }>(
      "SELECT id, data FROM posting_pages WHERE id > ? AND id < ? ORDER BY id LIMIT 1",
      this.#pageId,
      this.#end,
    );
    if (page) {
      this.#pageId = page.id;
      this.#reader = new VarintReader(page.data);
    }
    this.key = page ? this.#reader.read() : Number.POSITIVE_INFINITY;
  }
}
