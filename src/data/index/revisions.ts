import { Bitmap } from "./bitmap.js";
import type { Database } from "./database.js";

export interface Revision {
  sha: string;
  /** The commit date, in seconds. */
  date: number;
  /** The version of the extractor that parsed its files; null until the code stage is complete. */
  extractor: string | null;
  fileCount: number | null;
  /** Files that were missing from the clone or past the size limit. */
  unreadCount: number | null;
  /** null until the history stage is complete. */
  commitCount: number | null;
}

export interface Manifest {
  files: Bitmap;
  chunks: Bitmap;
}

export interface Ref {
  /** In full: `HEAD`, `refs/tags/v6.1`. */
  name: string;
  sha: string;
}

export type Commit = Pick<Revision, "sha" | "date">;

export const shortRefName = (name: string): string => name.replace(/^refs\/(heads|tags|remotes)\//, "");

/** Newest first. */
export function listRevisions(database: Database): Revision[] {
  return database.rows<Revision>(
    `SELECT sha, date, extractor, file_count AS fileCount, unread_count AS unreadCount, commit_count AS commitCount
     FROM revisions ORDER BY date DESC, commit_count DESC, rowid DESC`,
  );
}

export function readManifest(database: Database, sha: string): Manifest | undefined {
  const row = database.row<{ files: Buffer; chunks: Buffer }>(
    "SELECT files, chunks FROM revisions WHERE sha = ? AND files IS NOT NULL",
    sha,
  );
  return row && { files: Bitmap.decode(row.files), chunks: Bitmap.decode(row.chunks) };
}

export function completeCode(
  database: Database,
  commit: Commit,
  extractor: string,
  manifest: Manifest,
  unread: number,
): void {
  database.run(
    `INSERT INTO revisions (sha, date, extractor, file_count, unread_count, files, chunks) VALUES (?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET extractor = excluded.extractor, file_count = excluded.file_count,
       unread_count = excluded.unread_count, files = excluded.files, chunks = excluded.chunks`,
    commit.sha,
    commit.date,
    extractor,
    manifest.files.count(),
    unread,
    manifest.files.encode(),
    manifest.chunks.encode(),
  );
}

export function completeHistory(database: Database, commit: Commit, commitCount: number): void {
  database.run(
    `INSERT INTO revisions (sha, date, commit_count) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET commit_count = excluded.commit_count`,
    commit.sha,
    commit.date,
    commitCount,
  );
}

export function forgetHistories(database: Database): void {
  database.run("UPDATE revisions SET commit_count = NULL");
  recordErasure(database);
}

export function deleteRevision(database: Database, sha: string): void {
  database.run("DELETE FROM revisions WHERE sha = ?", sha);
  recordErasure(database);
}

/** A counter that rises whenever data that a query may be reading is deleted. All other writes only add. */
export const lastErasure = (database: Database): string | undefined => database.setting("last-erasure");

export function recordErasure(database: Database): void {
  database.setSetting("last-erasure", String(Number(lastErasure(database) ?? 0) + 1));
}

export function listRefs(database: Database): Ref[] {
  return database.rows<Ref>("SELECT name, sha FROM refs ORDER BY name");
}

/** Adds the refs that are new, and moves none that is already recorded. */
export function addRefs(database: Database, refs: Ref[]): void {
  database.transaction(() => {
    for (const { name, sha } of refs) database.run("INSERT INTO refs VALUES (?, ?) ON CONFLICT DO NOTHING", name, sha);
  });
}

export function replaceRefs(database: Database, refs: Ref[]): void {
  database.transaction(() => {
    database.run("DELETE FROM refs");
    for (const { name, sha } of refs) database.run("INSERT INTO refs VALUES (?, ?)", name, sha);
  });
}
