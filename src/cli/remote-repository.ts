import type { Client } from "../contract/client.js";
import { queries } from "../contract/queries.js";
import { type CodeScope, isPath, type Scope } from "../contract/scope.js";
import { findCommit, findRepository, namesOf, openRepository, type Repository } from "../data/git/repository.js";

/** The clone that `--repo PATH` names, or else the one that contains the current directory. */
function cloneOf(repo: string | undefined): Promise<Repository | undefined> {
  return repo !== undefined && isPath(repo) ? openRepository(repo) : findRepository(".").catch(() => undefined);
}

/** A server knows repositories by name only: turns `--repo PATH`, or the folder we are in, into that name. */
export async function remoteRepository(client: Client, repo: string | undefined): Promise<string | undefined> {
  if (repo !== undefined && !isPath(repo)) return repo;
  const clone = await cloneOf(repo);
  if (!clone) return undefined;
  const names = namesOf(clone);
  if (repo !== undefined && names.every((name) => name === clone.name)) return clone.name;
  const { results } = await client.query("revisions", { limit: 0 });
  const known = names.find((name) => results.some((revision) => revision.repo === name));
  return known ?? (repo === undefined ? undefined : clone.name);
}

/**
 * Returns a note if the server answered from another repository or commit than the local clone would suggest. A server
 * has its own HEAD and branches and cannot see the current directory, and most answers' text hides that.
 */
async function differences(
  { repo, rev = "HEAD" }: Scope,
  answered: { repo: string; commit: string },
): Promise<string[]> {
  const clone = answered.commit.startsWith(rev) ? undefined : await cloneOf(repo);
  if (!clone) return [];
  if (!namesOf(clone).includes(answered.repo)) {
    return repo === undefined ? [`${clone.path} is not indexed on the server, so this is from ${answered.repo}.`] : [];
  }
  const own = await findCommit(clone.path, rev);
  if (!own || own === answered.commit) return [];
  return [`This is as of ${answered.commit.slice(0, 12)}, and ${rev} in ${clone.path} is ${own.slice(0, 12)}.`];
}

/** Wraps a client so that, as on the command line, `repo` may be a path and defaults to the current clone. */
export function withLocalNames(client: Client): Client {
  const names = new Map<string | undefined, Promise<string | undefined>>();
  return {
    ...client,
    async query(name, input, options) {
      const scope = input as CodeScope;
      const { repo } = scope;
      // A query with no `rev` field needs no repository or spans them all, so it gets no default.
      if (repo === undefined && !("rev" in queries[name].input.shape)) return client.query(name, input, options);
      if (!names.has(repo)) names.set(repo, remoteRepository(client, repo));
      const answer = await client.query(name, { ...input, repo: await names.get(repo) }, options);
      if ("commit" in answer && answer.commit && answer.repo)
        answer.notes.unshift(...(await differences(scope, { repo: answer.repo, commit: answer.commit })));
      if (scope.worktree)
        answer.notes.unshift("The working tree is that of the server's clone, which may not be yours.");
      return answer;
    },
  };
}
