import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { topAround } from "../git/git-folders.js";
import { findRepository, namesOf, type Repository } from "../git/repository.js";
import { type IndexLocation, indexAt, listIndexes, pathSeenFrom } from "./catalog.js";

export interface FoundIndex extends IndexLocation {
  /** The repository that contains `cwd`, if it has no index and this index was chosen for being the only one. */
  insteadOf?: string | undefined;
}

/** The index that a caller means. With `cwd`, `repo` may be a path, and defaults to the repository around it. */
export async function findIndex(home: string, repo: string | undefined, cwd: string | undefined): Promise<FoundIndex> {
  const isBuilt = ({ databaseFile }: IndexLocation): boolean => existsSync(databaseFile);
  const named = repo !== undefined && listIndexes(home, repo).find(isBuilt);
  if (named) return { ...named, repositoryPath: pathSeenFrom(named, cwd) };

  const indexes = listIndexes(home).filter(isBuilt);
  const folder = cwd === undefined ? undefined : resolve(cwd, repo ?? ".");
  const exact = indexes.find(({ repositoryPath }) => repositoryPath === folder);
  if (exact) return exact;

  // Return the caller's worktree as the path, so that names such as HEAD resolve there and not in the indexed one.
  const top = folder && topAround(folder);
  const shared = top && indexAt(indexes, top);
  if (shared) return { ...shared, repositoryPath: top };

  const repository = folder && existsSync(folder) ? await findRepository(folder) : undefined;
  const own = repository && (indexAt(indexes, repository.path) ?? borrowedIndex(indexes, repository));
  if (own) return { ...own, repositoryPath: repository.path };
  if (repo === undefined && indexes.length === 1 && indexes[0]) return { ...indexes[0], insteadOf: repository?.path };

  const names = indexes.map(({ name }) => name).join(", ");
  if (repo === undefined && indexes.length > 1) {
    throw new CallerError(
      "bad-input",
      `Several repositories are indexed: ${names}.`,
      "Choose one with --repo, or with the `repo` parameter.",
    );
  }
  if (repository || repo === undefined) {
    const problem = repository ? `${repository.path} is not indexed.` : "Nothing is indexed yet.";
    throw new CallerError("not-indexed", problem, `Run \`faultline index ${repository?.path ?? "REPO"}\`.`);
  }
  const remedy = names ? `Choose one of ${names}, or index it.` : "Run `faultline index REPO`.";
  if (folder && existsSync(folder))
    throw new CallerError("not-a-repository", `${repo} is not a git repository.`, remedy);
  throw new CallerError("not-indexed", `No indexed repository is named "${repo}".`, remedy);
}

/** Finds an index of this repository's name whose recorded path is gone, as after a move or a copy from elsewhere. */
function borrowedIndex(indexes: IndexLocation[], repository: Repository): IndexLocation | undefined {
  const orphans = indexes.filter(({ repositoryPath }) => !existsSync(repositoryPath));
  const [found] = namesOf(repository).flatMap((wanted) => orphans.filter(({ name }) => name === wanted));
  return found && { ...found, isBorrowed: true };
}
