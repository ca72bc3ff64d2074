import type { z } from "zod";
import type { remove } from "../contract/operations/indexing.js";
import { findCommit } from "../data/git/repository.js";
import { sweepCode } from "../data/index/code/sweep.js";
import { findIndex } from "../data/index/find-index.js";
import { RevisionNames } from "../data/index/revision-names.js";
import { deleteRevision } from "../data/index/revisions.js";
import { writeIndex } from "./write-index.js";

/** Without `cwd`, `repo` can only be a name. */
export async function removeRevision(
  home: string,
  { repo, rev }: z.output<typeof remove.input>,
  cwd?: string,
): Promise<z.output<typeof remove.output>> {
  const location = await findIndex(home, repo, cwd);
  return writeIndex(location, {}, async (database) => {
    const { sha } = new RevisionNames(database, location.name).find(
      rev,
      await findCommit(location.repositoryPath, rev),
    );
    database.transaction(() => {
      deleteRevision(database, sha);
      sweepCode(database);
    });
    return { repo: location.name, commit: sha, freedBytes: database.reclaim(), notes: [] };
  });
}
