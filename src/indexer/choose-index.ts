import { existsSync, mkdirSync } from "node:fs";
import { lockFolder } from "../data/file-lock.js";
import { mainRepositoryOf } from "../data/git/git-folders.js";
import { findCommits, findRepository, openRepository, type Repository } from "../data/git/repository.js";
import { type IndexLocation, indexAt, listIndexes, pathSeenFrom, registerIndex } from "../data/index/catalog.js";
import { Database } from "../data/index/database.js";
import { listRevisions } from "../data/index/revisions.js";

/** The repository that a folder or the name of an index stands for. */
export async function chooseRepository(home: string, repo: string): Promise<Repository> {
  const named = listIndexes(home).find(({ name }) => name === repo);
  const here = named && existsSync(repo) ? await findRepository(repo) : undefined;
  // A mere subfolder that shares an index's name does not hide the index.
  return here?.name === repo ? here : openRepository(named ? pathSeenFrom(named, process.cwd()) : repo);
}

/** The repository's index: the one it has, the one it had before it was moved, or a new one. */
export async function chooseIndex(home: string, repository: Repository): Promise<IndexLocation> {
  mkdirSync(home, { recursive: true });
  const unlock = await lockFolder(home, "catalog", {});
  try {
    const indexes = listIndexes(home);
    const own = indexAt(indexes, repository.path);
    if (own) return own;
    // A linked worktree may be removed at any time, so the index is registered for its main repository.
    const main = mainRepositoryOf(repository.path) ?? repository;
    for (let copy = 1; ; copy++) {
      const name = copy === 1 ? main.name : `${main.name}-${copy}`;
      const taken = indexes.find((index) => index.name === name);
      if (!taken || (await wasMoved(taken, repository))) return registerIndex(home, name, main.path);
    }
  } finally {
    unlock();
  }
}

async function wasMoved({ repositoryPath, databaseFile }: IndexLocation, repository: Repository): Promise<boolean> {
  if (existsSync(repositoryPath)) return false;
  if (!existsSync(databaseFile)) return true;
  const database = new Database(databaseFile, "read");
  const shas = listRevisions(database).map(({ sha }) => sha);
  database.close();
  return shas.length === 0 || (await findCommits(repository.path, shas)).some(Boolean);
}
