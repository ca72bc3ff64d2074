import type { QueryInput, QueryName, QueryOutput } from "../contract/queries.js";
import type { CodeScope } from "../contract/scope.js";
import type { OpenIndex } from "./open-index.js";
import type { Snapshot } from "./snapshot.js";

/** The services and settings that a query handler receives. */
export interface Context {
  home: string;
  signal: AbortSignal | undefined;
  /** Set when the other cores are busy, so that starting more threads would only add overhead. */
  oneThread?: boolean | undefined;
  /** Streams results as they are found. A handler leaves the results that it emits out of its answer. */
  emit?: ((results: object[]) => Promise<void>) | undefined;
  open(repo: string | undefined): Promise<OpenIndex>;
  snapshot(scope: CodeScope): Promise<Snapshot>;
}

export type Handler<Name extends QueryName> = (input: QueryInput<Name>, context: Context) => Promise<QueryOutput<Name>>;
