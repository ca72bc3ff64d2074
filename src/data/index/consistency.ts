import { Bitmap } from "./bitmap.js";
import type { Database } from "./database.js";
import { HistoryReader } from "./history/reader.js";
import { listRevisions, readManifest } from "./revisions.js";

/** Each query finds a row if a batch was stored only in part. */
const PARTIAL_BATCHES: Record<string, string> = {
  "a file version lacks its text": `SELECT 1 WHERE (SELECT total(chunk_count) FROM blobs) != (SELECT count(*) FROM chunks)
    UNION SELECT 1 FROM chunks LEFT JOIN shared_chunks USING (id) WHERE coalesce(content, id) NOT IN (SELECT id FROM chunk_text)`,
  "a change lacks its text": "SELECT 1 FROM change_copies WHERE original NOT IN (SELECT id FROM change_text)",
  "a file lacks its version": "SELECT 1 FROM files WHERE blob NOT IN (SELECT id FROM blobs)",
  "a commit lacks its message": "SELECT 1 WHERE (SELECT count(*) FROM commits) != (SELECT count(*) FROM messages)",
};

/** Lists violations of the invariant that each indexing stage of a revision is either absent or complete. */
export function findInconsistencies(database: Database): string[] {
  const problems = Object.entries(PARTIAL_BATCHES).flatMap(([problem, sql]) => (database.row(sql) ? problem : []));
  const history = new HistoryReader(database);
  const { graph } = history;
  if (graph.firstChanges[graph.size] !== database.value("SELECT count(*) FROM changes")) {
    problems.push("the commit graph does not match the diffs");
  }

  const files = Bitmap.of(database.column<number>("SELECT id FROM files"));
  for (const { sha, commitCount } of listRevisions(database)) {
    const revision = `revision ${sha.slice(0, 12)}`;
    const held = readManifest(database, sha)?.files.toArray() ?? [];
    if (!held.every((file) => files.has(file))) problems.push(`${revision} lacks files`);
    if (commitCount !== null && commitCount !== graph.ancestors(...history.withHash(sha)).count()) {
      problems.push(`${revision} lacks commits`);
    }
  }
  return problems;
}
