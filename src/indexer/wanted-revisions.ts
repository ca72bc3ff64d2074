import { CallerError } from "../contract/errors.js";
import { listTags, readCommitDates } from "../data/git/refs.js";
import { findCommits, resolveCommit } from "../data/git/repository.js";
import type { Database } from "../data/index/database.js";
import { revisionsWithOldPaths } from "../data/index/old-paths.js";
import type { Commit } from "../data/index/revisions.js";

export type WantedRevision = Commit & { rev: string };

/** The commits that `--rev` and `--tags` name, or HEAD. */
export async function wantedRevisions(folder: string, revs: string[] = [], tags?: string): Promise<WantedRevision[]> {
  const wanted: { rev: string; sha: string }[] = [];
  for (const rev of revs.length > 0 || tags !== undefined ? revs : ["HEAD"]) {
    wanted.push({ rev, sha: await resolveCommit(folder, rev) });
  }
  const names = tags === undefined ? [] : await findTags(folder, tags);
  const shas = await findCommits(
    folder,
    names.map((tag) => `refs/tags/${tag}`),
  );
  for (const [at, tag] of names.entries()) {
    const sha = shas[at];
    // Skip a tag that names a tree and not a commit, as Linux's v2.6.11 does.
    if (sha) wanted.push({ rev: tag, sha });
  }
  if (wanted.length === 0) {
    throw new CallerError(
      "not-found",
      `No tag of a commit matches "${tags}".`,
      "Give OLDER..NEWER, or a glob such as 'v6.*'.",
    );
  }
  const dates = await readCommitDates(
    folder,
    wanted.map(({ sha }) => sha),
  );
  return wanted.map((revision) => ({ ...revision, date: dates.get(revision.sha) ?? 0 }));
}

/** The other revisions that need reindexing because 0.1.0 mangled their non-UTF-8 paths, if git still has them. */
export async function withOldPaths(folder: string, database: Database, wanted: Commit[]): Promise<Commit[]> {
  const old = revisionsWithOldPaths(database).filter(({ sha }) => !wanted.some((commit) => commit.sha === sha));
  const held = await findCommits(
    folder,
    old.map(({ sha }) => sha),
  );
  return old.filter((_, at) => held[at]);
}

async function findTags(folder: string, tags: string): Promise<string[]> {
  const [from = "", to] = tags.split("..");
  if (to === undefined) return listTags(folder, { glob: tags });
  return listTags(folder, { from: await resolveCommit(folder, from), to: await resolveCommit(folder, to || "HEAD") });
}
