import { contentHash } from "../content-hash.js";
import type { Database } from "../database.js";
import { CODE_LISTS, type CodeList } from "../postings/keys.js";
import { PostingsWriter } from "../postings/writer.js";
import type { Manifest } from "../revisions.js";
import { TrigramCounter } from "./trigram-counts.js";

/** Why a file has no text in the index. It is stored in place of the language. */
export const UNREAD_REASONS = ["missing", "too-large"] as const;

export interface ChunkRecord {
  firstLine: number;
  /** Compressed. */
  text: Uint8Array;
  /** Compressed; undefined where no fact starts in the chunk. */
  facts: Uint8Array | undefined;
  filter: Uint8Array | undefined;
  keys: Record<CodeList, Uint32Array>;
}

export interface BlobRecord {
  oid: string;
  language: string;
  lineCount: number;
  unparsed: number;
  definitionCount: number;
  /** Empty for a file that is binary, empty, too large or missing from the clone. */
  chunks: ChunkRecord[];
  /** Whether its chunks may be shared with other versions. Their facts then count lines from the chunk's start. */
  sharesChunks: boolean;
}

export interface StoredBlob {
  id: number;
  firstChunk: number;
  chunkCount: number;
}

/** Adds file versions in batches. A batch and its postings are one transaction, so a blob is whole or absent. */
export class CodeWriter {
  readonly #database: Database;
  readonly #extractor: string;
  readonly #postings: (readonly [CodeList, PostingsWriter])[];
  readonly #trigramCounts: TrigramCounter;

  constructor(database: Database, extractor: string) {
    this.#database = database;
    this.#extractor = extractor;
    this.#postings = CODE_LISTS.map((list) => [list, new PostingsWriter(database, list)] as const);
    this.#trigramCounts = new TrigramCounter(database);
  }

  findBlob(oid: string, language: string): StoredBlob | undefined {
    return this.#database.row<StoredBlob>(
      `SELECT id, first_chunk AS firstChunk, chunk_count AS chunkCount
       FROM blobs WHERE oid = ? AND language = ? AND extractor = ?`,
      oid,
      language,
      this.#extractor,
    );
  }

  addBlob({ oid, language, lineCount, unparsed, chunks, sharesChunks }: BlobRecord): void {
    const database = this.#database;
    if (this.findBlob(oid, language)) return;
    database.begin();
    const firstChunk = (database.value<number>("SELECT seq FROM sqlite_sequence WHERE name = 'chunks'") ?? 0) + 1;
    const row = [oid, language, this.#extractor, firstChunk, chunks.length, lineCount, unparsed];
    const blob = database.run("INSERT INTO blobs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", ...row);
    for (const chunk of chunks) {
      const id = database.run("INSERT INTO chunks VALUES (NULL, ?, ?)", blob, chunk.firstLine);
      const content = sharesChunks ? this.#share(id, chunk) : id;
      if (content === id) this.#addContent(id, chunk);
    }
    if (this.#postings.some(([, postings]) => postings.full)) this.commit();
  }

  /** Returns the first chunk with this text and these facts, which may be this one. */
  #share(id: number, { text, facts }: ChunkRecord): number {
    const hash = contentHash(text, facts);
    const earlier = this.#database.value<number>(
      `SELECT content FROM chunk_hashes JOIN chunk_text ON chunk_text.id = content
       LEFT JOIN chunk_facts ON chunk_facts.id = content WHERE hash = ? AND chunk_text.data = ? AND chunk_facts.data IS ?`,
      hash,
      text,
      facts,
    );
    if (earlier === undefined) this.#database.run("INSERT OR IGNORE INTO chunk_hashes VALUES (?, ?)", hash, id);
    this.#database.run("INSERT INTO shared_chunks VALUES (?, ?)", id, earlier ?? id);
    return earlier ?? id;
  }

  #addContent(id: number, { text, facts, filter, keys }: ChunkRecord): void {
    this.#database.run("INSERT INTO chunk_text VALUES (?, ?)", id, text);
    if (facts) this.#database.run("INSERT INTO chunk_facts VALUES (?, ?)", id, facts);
    if (filter) this.#database.run("INSERT INTO chunk_filters VALUES (?, ?)", id, filter);
    for (const [list, postings] of this.#postings) postings.add(id, keys[list]);
    this.#trigramCounts.add(keys["code-trigrams"]);
  }

  addFile(manifest: Manifest, path: string, blob: StoredBlob): void {
    this.#database.begin();
    manifest.files.add(
      this.#findFile(path, blob) ?? this.#database.run("INSERT INTO files VALUES (NULL, ?, ?)", path, blob.id),
    );
    for (let at = 0; at < blob.chunkCount; at++) manifest.chunks.add(blob.firstChunk + at);
  }

  removeFile(manifest: Manifest, path: string, blob: StoredBlob): void {
    const file = this.#findFile(path, blob);
    if (file !== undefined) manifest.files.delete(file);
    const copies = this.#database.column<number>("SELECT id FROM files WHERE blob = ?", blob.id);
    if (copies.some((copy) => manifest.files.has(copy))) return;
    for (let at = 0; at < blob.chunkCount; at++) manifest.chunks.delete(blob.firstChunk + at);
  }

  #findFile(path: string, blob: StoredBlob): number | undefined {
    return this.#database.value<number>("SELECT id FROM files WHERE path = ? AND blob = ?", path, blob.id);
  }

  commit(): void {
    for (const [, postings] of this.#postings) postings.flush();
    this.#trigramCounts.flush();
    this.#database.commit();
  }
}
