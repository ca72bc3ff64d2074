// Commits are numbered parents first, so deepening a shallow clone means renumbering them all. That is done in a second
// set of tables, the draft, in batches as usual, while queries go on using the first. One transaction would be simpler,
// but its WAL would grow as large as the history, and a kill would lose all of the work.
import type { Database } from "../database.js";
import { HISTORY_LISTS } from "../postings/keys.js";
import { deleteList, renameList } from "../postings/segment.js";
import { forgetHistories } from "../revisions.js";
import { recordShallowEnds, startEpoch } from "./epoch.js";

/** What the names of a draft's tables and posting lists start with. */
export const DRAFT = "draft_";

const TABLES = [
  "commits",
  "messages",
  "graph_pages",
  "paths",
  "changes",
  "change_text",
  "change_copies",
  "change_hashes",
  "links",
];
/** The setting that records the draft's tables, and the shallow boundary commits for which it was begun. */
const SETTING = "history-draft";

/** Resumes an interrupted run's draft if the clone's shallow boundary is unchanged, and otherwise starts a new one. */
export function openDraft(database: Database, ends: string[]): void {
  const description = [...TABLES, ...ends].join(" ");
  if (database.setting(SETTING) === description) return;
  database.transaction(() => {
    dropDraft(database);
    for (const table of TABLES) database.createTableLike(DRAFT + table, table);
    database.setSetting(SETTING, description);
  });
}

/** Call inside a transaction. */
export function dropDraft(database: Database): void {
  if (database.setting(SETTING) === undefined) return;
  for (const table of TABLES) database.dropTable(DRAFT + table);
  for (const list of HISTORY_LISTS) deleteList(database, `${DRAFT}${list}`);
  database.setSetting(SETTING, undefined);
}

/** Replaces the history with the draft. Call inside the transaction that marks the revisions complete again. */
export function adoptDraft(database: Database, ends: string[]): void {
  for (const table of TABLES) database.replaceTable(table, DRAFT + table);
  for (const list of HISTORY_LISTS) {
    deleteList(database, list);
    renameList(database, `${DRAFT}${list}`, list);
  }
  database.setSetting(SETTING, undefined);
  forgetHistories(database);
  recordShallowEnds(database, ends);
  startEpoch(database);
}
