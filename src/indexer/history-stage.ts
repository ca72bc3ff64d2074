import type { Supervision } from "../contract/progress.js";
import { type CommitList, listCommits } from "../data/git/log.js";
import { readShallowEnds } from "../data/git/refs.js";
import type { Database } from "../data/index/database.js";
import { countCommits } from "../data/index/history/graph.js";
import { HistoryReader } from "../data/index/history/reader.js";
import { HistoryWriter, historyEpoch, resetHistory, shallowEnds } from "../data/index/history/writer.js";
import { type Commit, completeHistory, listRevisions, type Ref } from "../data/index/revisions.js";
import type { HistoryBatch } from "./history-worker.js";
import { Workers } from "./workers.js";

const COMMITS_PER_TASK = 400;

/** Indexes every commit of the revisions and of the repository's branches and tags that the index lacks. */
export async function indexHistory(
  folder: string,
  database: Database,
  revisions: Commit[],
  refs: Ref[],
  supervision: Supervision,
): Promise<{ commits: number; added: number }> {
  // Every known revision, since a run that was stopped while it renumbered the commits left them without history.
  const wanted = [...revisions, ...listRevisions(database)];
  await startEpochIfNeeded(folder, database);

  const before = new HistoryReader(database);
  const tips = [...wanted, ...refs].map(({ sha }) => sha);
  const known = before.graph.heads().map((id) => before.commit(id).sha);
  supervision.onProgress?.({ stage: "history", message: "listing commits" });
  const list = await listCommits(folder, tips, known, supervision.signal);
  if (list.length > 0) await addCommits(folder, database, list, supervision);

  const after = list.length > 0 ? new HistoryReader(database) : before;
  const complete = new Set(
    listRevisions(database).flatMap(({ sha, commitCount }) => (commitCount === null ? [] : sha)),
  );
  database.transaction(() => {
    for (const revision of wanted.filter(({ sha }) => !complete.has(sha))) {
      const [id] = after.withHash(revision.sha);
      if (id !== undefined) completeHistory(database, revision, after.graph.ancestors(id).count());
    }
  });
  return { commits: after.graph.size, added: after.graph.size - before.graph.size };
}

/** Parents come before children, so a shallow clone that was deepened has to be numbered anew. */
async function startEpochIfNeeded(folder: string, database: Database): Promise<void> {
  const ends = await readShallowEnds(folder);
  const recorded = shallowEnds(database);
  const deepened = recorded.some((sha) => !ends.includes(sha));
  database.transaction(() => {
    if (deepened || !historyEpoch(database)) resetHistory(database);
    database.setSetting("shallow-ends", ends.join(" "));
  });
}

async function addCommits(
  folder: string,
  database: Database,
  list: CommitList,
  { signal, onProgress }: Supervision,
): Promise<void> {
  const writer = new HistoryWriter(database);
  const workers = new Workers<string[], HistoryBatch>("history-worker.js", signal, folder);
  const first = countCommits(database);
  let skipped = 0;

  function* tasks(): Generator<string[]> {
    for (let start = 0; start < list.length; start += COMMITS_PER_TASK) {
      // git lists known commits again when it has lost the head through which we knew them.
      const listed = list.slice(start, start + COMMITS_PER_TASK);
      const fresh = listed.filter((sha) => writer.idOf(sha) === undefined);
      skipped += listed.length - fresh.length;
      if (fresh.length > 0) yield fresh;
    }
  }

  try {
    for await (let batch of workers.map(tasks())) {
      for (;;) {
        for (const record of batch.records) writer.add(record);
        if (batch.rest.length === 0) break;
        batch = await workers.run(batch.rest);
      }
      onProgress?.({
        stage: "history",
        message: "commits",
        done: countCommits(database) - first + skipped,
        total: list.length,
      });
    }
    writer.commit();
  } finally {
    await workers.close();
  }
}
