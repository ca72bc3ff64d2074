import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Client } from "../../contract/client.js";
import { CallerError } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import type { RunEvent } from "../../contract/run-events.js";
import { isPath } from "../../contract/scope.js";
import { findRepository, openRepository } from "../../data/git/repository.js";
import { listIndexes } from "../../data/index/catalog.js";
import { findIndex } from "../../data/index/find-index.js";

/** What long work is given, whether a command line or a job started it. */
export interface WorkContext extends Supervision {
  home: string;
  /** The caller's folder. Without one, `repo` can only be the name of an indexed repository. */
  cwd: string | undefined;
  /** Where the agent and bisection get their evidence. */
  client: Client;
  /** The address that `client` talks to, unless it reads the indexes under `home`. */
  server?: string | undefined;
  /** Whether a patch comes from the user's own command line. */
  trusted: boolean;
  onEvent?: ((event: RunEvent) => void) | undefined;
}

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
      const index = indexes.find(({ repositoryPath }) => repositoryPath === around.path);
      return { name: (index ?? around).name, path: around.path };
    }
  }
  const { name, repositoryPath } = await findIndex(home, repo, cwd);
  if (existsSync(repositoryPath)) return { name, path: repositoryPath };
  // A prebuilt index does not know where this machine's clone is.
  const around = cwd && (await findRepository(cwd));
  if (around && around.name === name) return { name, path: around.path };
  const problem = `This needs the repository of ${name}, which is no longer at ${repositoryPath}.`;
  throw new CallerError("not-a-repository", problem, "Run `faultline index` on a clone of it.");
}
