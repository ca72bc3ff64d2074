import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CallerError } from "../contract/errors.js";
import { isPath } from "../contract/scope.js";
import type { WorkContext } from "../contract/work-context.js";
import { findRepository, namesOf, openRepository } from "./git/repository.js";
import { indexAt, listIndexes } from "./index/catalog.js";
import { findIndex } from "./index/find-index.js";

/** A repository's folder, and the name under which the config file knows it. */
export interface Clone {
  name: string;
  path: string;
}

/** The clone to build from. It need not be indexed if the caller can name its folder. */
export async function findClone(
  repo: string | undefined,
  { home, cwd }: Pick<WorkContext, "home" | "cwd">,
): Promise<Clone> {
  const indexes = listIndexes(home);
  if (cwd && !indexes.some(({ name }) => name === repo)) {
    const named = repo && (isPath(repo) ? await openRepository(resolve(cwd, repo)) : undefined);
    const around = named || (await findRepository(resolve(cwd, repo ?? "."))) || (await findRepository(cwd));
    if (around && (named || repo === undefined || repo === around.name)) {
      const index = indexAt(indexes, around.path);
      return { name: (index ?? around).name, path: around.path };
    }
  }
  const { name, repositoryPath } = await findIndex(home, repo, cwd);
  if (existsSync(repositoryPath)) return { name, path: repositoryPath };
  // A prebuilt index records another machine's path, so use the current clone if it has the index's name.
  const around = cwd && (await findRepository(cwd));
  if (around && namesOf(around).includes(name)) return { name, path: around.path };
  const problem = `This needs the repository of ${name}, which is no longer at ${repositoryPath}.`;
  throw new CallerError("not-a-repository", problem, "Run `faultline index` on a clone of it.");
}

/** The clone of the index that queries go to, which need not be the one that contains the current directory. */
export async function findIndexedClone(repo: string | undefined, context: WorkContext): Promise<Clone> {
  const index = context.server ? undefined : await findIndex(context.home, repo, context.cwd);
  return findClone(repo && isPath(repo) ? repo : (index?.name ?? repo), context);
}
