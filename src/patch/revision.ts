import { CallerError } from "../contract/errors.js";
import type { QueryName, QueryOutput, QueryRequest } from "../contract/queries.js";

export interface KnownCommit {
  sha: string;
  subject: string;
  message: string;
}

/** One revision of a repository, as far as a patch and its message are checked against it. */
export interface Revision {
  /** Queries the index at this revision, overriding any revision that the input names. */
  query<Name extends QueryName>(name: Name, input: QueryRequest<Name>): Promise<QueryOutput<Name>>;
  /** Looks a commit up by hash; undefined unless it is one that a patch or an answer may cite. */
  findCommit(hash: string): Promise<KnownCommit | undefined>;
}

/** Awaits a lookup, and turns a CallerError such as "not found" into undefined. */
export async function orAbsent<Value>(lookup: Promise<Value>): Promise<Value | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof CallerError) return undefined;
    throw error;
  }
}
