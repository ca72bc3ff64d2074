import { join } from "node:path";
import { failureOf } from "../contract/errors.js";
import { amount } from "../contract/wording.js";
import { isLocked, lockFolder } from "../data/file-lock.js";
import { withObjectView } from "../data/git/object-view.js";
import { countCommitsBeyond, readCommitDates } from "../data/git/refs.js";
import { findCommits } from "../data/git/repository.js";
import { differingFiles } from "../data/git/trees.js";
import type { IndexLocation } from "../data/index/catalog.js";
import type { Database } from "../data/index/database.js";
import { hasOldHistoryPaths } from "../data/index/old-paths.js";
import { CATCHING_UP } from "../data/index/revision-names.js";
import { type Commit, listRefs, listRevisions, type Revision, replaceRefs } from "../data/index/revisions.js";
import { explainStorageError } from "../data/index/storage-errors.js";
import { EXTRACTOR_VERSION } from "../parse/source/extract.js";
import { indexCode } from "./code-stage.js";
import { compareShallowEnds, indexHistory } from "./history-stage.js";
import { writeIndex } from "./write-index.js";

/** These limits keep a catch-up to a few seconds, which a query can wait for. */
const MOST_FILES = 1000;
const MOST_COMMITS = 1000;
const REVISIONS_TRIED = 3;

export interface Refusal {
  /** Why the commit was not indexed, as a sentence. */
  reason: string;
  /** Asking again is of no use until the index changes. */
  lasts: boolean;
}

/**
 * Indexes a commit that lies near an indexed revision, with that revision's stages. Unlike `index`, it reads no other
 * branch and embeds nothing. `database` is the caller's own connection, for reading.
 */
export async function catchUp(location: IndexLocation, database: Database, sha: string): Promise<Refusal | undefined> {
  let unlock: (() => void) | undefined;
  try {
    // Queries that arrive together wait for the first, but none waits for `index`, which may take minutes.
    unlock = await lockFolder(location.folder, "catch-up", {});
    const isBegun = database.setting(CATCHING_UP) === sha;
    if (!isBegun && listRevisions(database).some((revision) => revision.sha === sha)) return undefined;
    if (isLocked(join(location.folder, "write.lock"))) return { reason: "The index is being written.", lasts: false };

    const commit = { sha, date: (await readCommitDates(location.repositoryPath, [sha])).get(sha) ?? 0 };
    const base = await chooseBase(location.repositoryPath, database, commit);
    if (typeof base === "string") return { reason: base, lasts: true };
    await writeIndex(location, {}, (writable) => addRevision(location, writable, commit, base));
    return undefined;
  } catch (error) {
    return { reason: failureOf(explainStorageError(error, location.folder)).problem, lasts: false };
  } finally {
    unlock?.();
  }
}

/** An indexed revision close enough to index the commit from quickly, or else the reason why there is none. */
async function chooseBase(folder: string, database: Database, { sha, date }: Commit): Promise<Revision | string> {
  const others = listRevisions(database).filter((revision) => revision.sha !== sha);
  const usable = others.filter(({ extractor }) => extractor === null || extractor === String(EXTRACTOR_VERSION));
  if ((others.length > 0 && usable.length === 0) || hasOldHistoryPaths(database)) {
    return "An older Faultline built the index, so much of it has to be read again.";
  }
  if ((await compareShallowEnds(folder, database)).wasDeepened) {
    return "The clone was deepened, so its history has to be read again.";
  }

  const nearest = usable.toSorted((one, other) => Math.abs(one.date - date) - Math.abs(other.date - date));
  const withHistory = others.flatMap((revision) => (revision.commitCount === null ? [] : revision.sha));
  for (const base of nearest.slice(0, REVISIONS_TRIED)) {
    // After a force push the repository may lack the base commit, which is then skipped.
    const files = await differingFiles(folder, base.sha, sha).catch(() => undefined);
    if (!files || files.length > MOST_FILES) continue;
    const commits =
      base.commitCount === null ? 0 : await countCommitsBeyond(folder, sha, withHistory, MOST_COMMITS + 1);
    if (commits <= MOST_COMMITS) return base;
  }
  return `It is not within ${amount(MOST_FILES)} files and commits of an indexed revision.`;
}

async function addRevision(location: IndexLocation, database: Database, commit: Commit, base: Revision): Promise<void> {
  const view = join(location.folder, "object-view");
  database.setSetting(CATCHING_UP, commit.sha);
  await withObjectView(location.repositoryPath, view, async () => {
    if (base.fileCount !== null) await indexCode(view, database, [commit], {});
    if (base.commitCount !== null) await indexHistory(view, database, [commit], [], {});
  });
  // Only refs that resolve to this commit are updated. The others keep their recorded commits, so that the index can
  // still answer for them.
  const refs = listRefs(database);
  const branches = refs.flatMap(({ name }) => (name.startsWith("refs/tags/") ? [] : name));
  const shas = await findCommits(location.repositoryPath, branches);
  const moved = new Set(branches.filter((_, at) => shas[at] === commit.sha));
  database.transaction(() => {
    replaceRefs(
      database,
      refs.map((ref) => (moved.has(ref.name) ? { ...ref, sha: commit.sha } : ref)),
    );
    database.setSetting(CATCHING_UP, undefined);
  });
}
