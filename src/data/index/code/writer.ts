import { Bitmap } from "../bitmap.js";
import type { Database } from "../database.js";
import { CODE_LISTS, type CodeList } from "../postings/keys.js";
import { PostingsWriter, removeDocuments } from "../postings/writer.js";
import { listRevisions, type Manifest, readManifest, recordErasure } from "../revisions.js";

/** Why a file has no text in the index. It is stored in place of the language. */
export const UNREAD_REASONS = ["missing", "too-large"] as const;

export interface ChunkRecord {
  firstLine: number;
  /** Compressed. */
  text: Uint8Array;
  /** Compressed; undefined where no fact starts in the chunk. */
  facts: Uint8Array | undefined;
  keys: Record<CodeList, Uint32Array>;
}

export interface BlobRecord {
  oid: string;
  language: string;
  lineCount: number;
  unparsed: number;
  definitionCount: number;
  /** None for a binary, an empty or an unread file. */
  chunks: ChunkRecord[];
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

  constructor(database: Database, extractor: string) {
    this.#database = database;
    this.#extractor = extractor;
    this.#postings = CODE_LISTS.map((list) => [list, new PostingsWriter(database, list)] as const);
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

  addBlob({ oid, language, lineCount, unparsed, chunks }: BlobRecord): void {
    const database = this.#database;
    if (this.findBlob(oid, language)) return;
    database.begin();
    const firstChunk = (database.value<number>("SELECT seq FROM sqlite_sequence WHERE name = 'chunks'") ?? 0) + 1;
    const row = [oid, language, this.#extractor, firstChunk, chunks.length, lineCount, unparsed];
    const blob = database.run("INSERT INTO blobs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", ...row);
    for (const { firstLine, text, facts, keys } of chunks) {
      const id = database.run("INSERT INTO chunks VALUES (NULL, ?, ?)", blob, firstLine);
      database.run("INSERT INTO chunk_text VALUES (?, ?)", id, text);
      if (facts) database.run("INSERT INTO chunk_facts VALUES (?, ?)", id, facts);
      for (const [list, postings] of this.#postings) postings.add(id, keys[list]);
    }
    if (this.#postings.some(([, postings]) => postings.full)) this.commit();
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
    this.#database.commit();
  }
}

/** Deletes every file version that no revision holds. Call inside a transaction. */
export function sweepCode(database: Database): void {
  const held = new Bitmap();
  for (const { sha } of listRevisions(database)) {
    for (const file of readManifest(database, sha)?.files ?? []) held.add(file);
  }
  for (const file of database.column<number>("SELECT id FROM files")) {
    if (!held.has(file)) database.run("DELETE FROM files WHERE id = ?", file);
  }
  database.run("DELETE FROM blobs WHERE id NOT IN (SELECT blob FROM files)");
  const chunks = database.column<number>("DELETE FROM chunks WHERE blob NOT IN (SELECT id FROM blobs) RETURNING id");
  for (const chunk of chunks) {
    database.run("DELETE FROM chunk_text WHERE id = ?", chunk);
    database.run("DELETE FROM chunk_facts WHERE id = ?", chunk);
  }
  for (const list of CODE_LISTS) removeDocuments(database, list, new Set(chunks));
  recordErasure(database);
}
