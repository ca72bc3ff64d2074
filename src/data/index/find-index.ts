import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { findRepository, type Repository } from "../git/repository.js";
import { type IndexLocation, listIndexes } from "./catalog.js";

export interface FoundIndex extends IndexLocation {
  /** The repository around `cwd`, if that has no index and this one was taken for being the only one. */
  insteadOf?: string | undefined;
}

/** The index that a caller means. With `cwd`, `repo` may be a path, and defaults to the repository around it. */
export async function findIndex(home: string, repo: string | undefined, cwd: string | undefined): Promise<FoundIndex> {
  const isBuilt = ({ databaseFile }: IndexLocation): boolean => existsSync(databaseFile);
  const named = repo !== undefined && listIndexes(home, repo).find(isBuilt);
  if (named) return named;

  const indexes = listIndexes(home).filter(isBuilt);
  const folder = cwd === undefined ? undefined : resolve(cwd, repo ?? ".");
  const exact = indexes.find(({ repositoryPath }) => repositoryPath === folder);
  if (exact) return exact;

  const repository = folder && existsSync(folder) ? await findRepository(folder) : undefined;
  const own = repository && indexOf(indexes, repository);
  // Names such as HEAD then mean what they do in the caller's clone, and not what they did on the index's builder.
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

/** An index whose repository is gone still serves a repository of its name: it was moved, or built elsewhere. */
function indexOf(indexes: IndexLocation[], repository: Repository): IndexLocation | undefined {
  return (
    indexes.find(({ repositoryPath }) => repositoryPath === repository.path) ??
    indexes.find(({ name, repositoryPath }) => name === repository.name && !existsSync(repositoryPath))
  );
}
