import { CallerError } from "../contract/errors.js";
import type { QueryName, QueryOutput, QueryRequest } from "../contract/queries.js";

export interface KnownCommit {
  sha: string;
  subject: string;
  message: string;
}

/** One revision of a repository, as far as a patch and its message are checked against it. */
export interface Revision {
  /** Asks the index about this revision, whatever the input says. */
  query<Name extends QueryName>(name: Name, input: QueryRequest<Name>): Promise<QueryOutput<Name>>;
  /** A commit that may be named. */
  findCommit(hash: string): Promise<KnownCommit | undefined>;
}

/** For a question to which "there is no such thing" is an answer. */
export async function orAbsent<Value>(lookup: Promise<Value>): Promise<Value | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof CallerError) return undefined;
    throw error;
  }
}
