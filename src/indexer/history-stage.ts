import type { Supervision } from "../contract/progress.js";
import { listCommits } from "../data/git/log.js";
import { readShallowEnds } from "../data/git/refs.js";
import { findCommits } from "../data/git/repository.js";
import type { Database } from "../data/index/database.js";
import { adoptDraft, DRAFT, dropDraft, openDraft } from "../data/index/history/draft.js";
import { historyEpoch, recordShallowEnds, shallowEnds, startEpoch } from "../data/index/history/epoch.js";
import { countCommits } from "../data/index/history/graph.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { HistoryWriter } from "../data/index/history/writer.js";
import { hasOldHistoryPaths, markHistoryPathsNew } from "../data/index/old-paths.js";
import { type Commit, completeHistory, listRevisions, type Ref } from "../data/index/revisions.js";
import { Workers } from "../data/workers.js";
import type { HistoryBatch } from "./history-worker.js";

const COMMITS_PER_TASK = 400;

/** Indexes every commit of the revisions and of the repository's branches and tags that the index lacks. */
export async function indexHistory(
  folder: string,
  database: Database,
  revisions: Commit[],
  refs: Ref[],
  supervision: Supervision,
): Promise<{ commits: number; added: number }> {
  const wanted = [...revisions, ...listRevisions(database)];
  const tips = [...wanted, ...refs].map(({ sha }) => sha);
  const before = countCommits(database);
  const { ends, formerEnds, wasDeepened } = await compareShallowEnds(folder, database);

  if (wasDeepened || hasOldHistoryPaths(database)) {
    openDraft(database, ends);
    await addCommits(folder, new HistoryWriter(database, DRAFT), { tips, known: [] }, supervision);
    database.transaction(() => {
      adoptDraft(database, ends);
      markHistoryPathsNew(database);
      completeRevisions(database, wanted);
    });
  } else {
    database.transaction(() => {
      dropDraft(database);
      if (!historyEpoch(database)) startEpoch(database);
      recordShallowEnds(database, [...ends, ...formerEnds]);
    });
    await addCommits(folder, new HistoryWriter(database), { tips, known: headsOf(database) }, supervision);
    database.transaction(() => completeRevisions(database, wanted));
  }
  const commits = countCommits(database);
  return { commits, added: Math.max(commits - before, 0) };
}

function headsOf(database: Database): string[] {
  const history = new HistoryReader(database);
  return history.graph.heads().map((id) => history.commit(id).sha);
}

function completeRevisions(database: Database, wanted: Commit[]): void {
  const complete = listRevisions(database).flatMap(({ sha, commitCount }) => (commitCount === null ? [] : sha));
  const history = new HistoryReader(database);
  for (const revision of wanted.filter(({ sha }) => !complete.includes(sha))) {
    const [id] = history.withHash(revision.sha);
    if (id !== undefined) completeHistory(database, revision, history.graph.ancestors(id).count());
  }
}

/** Adds the ancestors of `tips` that the writer lacks. Ancestors of `known` are not even listed. */
async function addCommits(
  folder: string,
  writer: HistoryWriter,
  { tips, known }: { tips: string[]; known: string[] },
  { signal, onProgress }: Supervision,
): Promise<void> {
  onProgress?.({ stage: "history", message: "listing commits" });
  const list = await listCommits(folder, tips, known, signal);
  const workers = new Workers<string[], HistoryBatch>("dist/indexer/history-worker.js", signal, folder);
  let done = 0;

  function* tasks(): Generator<string[]> {
    for (let start = 0; start < list.length; start += COMMITS_PER_TASK) {
      // Skip stored commits. git lists them again for a resumed draft, or if it has lost a `known` head.
      const listed = list.slice(start, start + COMMITS_PER_TASK);
      const fresh = listed.filter((sha) => writer.idOf(sha) === undefined);
      done += listed.length - fresh.length;
      if (fresh.length > 0) yield fresh;
    }
  }

  try {
    for await (let batch of workers.map(tasks())) {
      for (;;) {
        for (const record of batch.records) writer.add(record);
        done += batch.records.length;
        if (batch.rest.length === 0) break;
        batch = await workers.run(batch.rest);
      }
      onProgress?.({ stage: "history", message: "commits", done, total: list.length });
    }
    writer.commit();
  } finally {
    await workers.close();
  }
}

/** The clone's shallow boundary commits, and those that only the index still has as such. */
export async function compareShallowEnds(
  folder: string,
  database: Database,
): Promise<{ ends: string[]; formerEnds: string[]; wasDeepened: boolean }> {
  const ends = await readShallowEnds(folder);
  const formerEnds = shallowEnds(database).filter((sha) => !ends.includes(sha));
  // git also drops a boundary when it prunes the commit, so the clone was deepened only if one of them still exists.
  return { ends, formerEnds, wasDeepened: (await findCommits(folder, formerEnds)).some(Boolean) };
}
