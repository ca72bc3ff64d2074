import { Bitmap } from "../bitmap.js";
import type { Database } from "../database.js";
import { CODE_LISTS } from "../postings/keys.js";
import { removeDocuments } from "../postings/writer.js";
import { listRevisions, readManifest, recordErasure } from "../revisions.js";

const CONTENT_TABLES = ["chunk_text", "chunk_facts", "chunk_filters"];

/** Deletes every file version that no revision contains. Call inside a transaction. */
export function sweepCode(database: Database): void {
  const held = new Bitmap();
  for (const { sha } of listRevisions(database)) {
    for (const file of readManifest(database, sha)?.files ?? []) held.add(file);
  }
  for (const file of database.column<number>("SELECT id FROM files")) {
    if (!held.has(file)) database.run("DELETE FROM files WHERE id = ?", file);
  }
  database.run("DELETE FROM blobs WHERE id NOT IN (SELECT blob FROM files)");
  const deleted = [
    "DELETE FROM chunks WHERE blob NOT IN (SELECT id FROM blobs) RETURNING id",
    "DELETE FROM shared_chunks WHERE id NOT IN (SELECT id FROM chunks) RETURNING content",
  ].flatMap((sql) => database.column<number>(sql));
  // A chunk's content outlives it while another chunk shares it.
  const shared = Bitmap.of(database.column<number>("SELECT content FROM shared_chunks"));
  const unused = new Set(deleted.filter((content) => !shared.has(content)));
  for (const content of unused) {
    for (const table of CONTENT_TABLES) database.run(`DELETE FROM ${table} WHERE id = ?`, content);
  }
  database.run("DELETE FROM chunk_hashes WHERE content NOT IN (SELECT content FROM shared_chunks)");
  for (const list of CODE_LISTS) removeDocuments(database, list, unused);
  recordErasure(database);
}
