import type { Client } from "../contract/client.js";
import { queries } from "../contract/queries.js";
import { isPath, type Scope } from "../contract/scope.js";
import { findRepository, openRepository } from "../data/git/repository.js";

/** A server knows repositories by name only: turns `--repo PATH`, or the folder we are in, into that name. */
export async function remoteRepository(client: Client, repo: string | undefined): Promise<string | undefined> {
  if (repo !== undefined) return isPath(repo) ? (await openRepository(repo)).name : repo;
  const around = await findRepository(".").catch(() => undefined);
  if (!around) return undefined;
  const { results } = await client.query("revisions", {});
  return results.some((revision) => revision.repo === around.name) ? around.name : undefined;
}

/** A client whose queries take `repo` as the command line does. */
export function withLocalNames(client: Client): Client {
  const names = new Map<string | undefined, Promise<string | undefined>>();
  return {
    ...client,
    async query(name, input, options) {
      const { repo } = input as Scope;
      // A query that has no revision either needs no repository, or spans them all.
      if (repo === undefined && !("rev" in queries[name].input.shape)) return client.query(name, input, options);
      if (!names.has(repo)) names.set(repo, remoteRepository(client, repo));
      return client.query(name, { ...input, repo: await names.get(repo) }, options);
    },
  };
}
