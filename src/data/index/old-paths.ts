// Release 0.1.0 stored every byte of a path that is not UTF-8 as U+FFFD, so two such files could share one name.
import type { Database } from "./database.js";
import { listRevisions, readManifest } from "./revisions.js";

/** The progress of the repair: absent in an index of 0.1.0, "code" until the history is reindexed, and then "all". */
const SETTING = "spelled-paths";
/** SQL that matches the stored paths which `spellPath` might encode differently than 0.1.0 did. */
const IS_OLD = `instr(path, char(65533)) OR path GLOB '*\\[123][0-7][0-7]*'`;
/** A fake extractor version. A revision marked with it is reindexed, and is never the base for indexing another. */
const OUTDATED = "old-paths";

export interface MisspeltRevision {
  sha: string;
  date: number;
  /** A name that stands for several of its files. */
  shared: string | undefined;
}

/** The revisions whose files have to be listed again. */
export function revisionsWithOldPaths(database: Database): MisspeltRevision[] {
  const isChecked = database.setting(SETTING) !== undefined;
  const revisions = listRevisions(database).filter(({ extractor }) => !isChecked || extractor === OUTDATED);
  if (revisions.length === 0) return [];
  const files = database.rows<{ id: number; path: string }>(`SELECT id, path FROM files WHERE ${IS_OLD} ORDER BY path`);
  if (files.length === 0) return [];
  return revisions.flatMap(({ sha, date }) => {
    const manifest = readManifest(database, sha);
    const paths = files.flatMap(({ id, path }) => (manifest?.files.has(id) ? path : []));
    return paths.length > 0 ? { sha, date, shared: paths.find((path, at) => path === paths[at + 1]) } : [];
  });
}

export function hasOldHistoryPaths(database: Database): boolean {
  return database.setting(SETTING) !== "all" && database.row(`SELECT 1 FROM paths WHERE ${IS_OLD}`) !== undefined;
}

/** Marks what has to be read again. Call it before any path is added, since a new one may look like an old one. */
export function markOldPaths(database: Database): void {
  if (database.setting(SETTING) !== undefined) return;
  database.transaction(() => {
    for (const { sha } of revisionsWithOldPaths(database)) {
      database.run("UPDATE revisions SET extractor = ? WHERE sha = ?", OUTDATED, sha);
    }
    database.setSetting(SETTING, hasOldHistoryPaths(database) ? "code" : "all");
  });
}

/** Call inside the transaction that puts a newly read history in place. */
export function markHistoryPathsNew(database: Database): void {
  database.setSetting(SETTING, "all");
}
