import type { QueryInput, QueryName, QueryOutput } from "../contract/queries.js";
import type { CodeScope } from "../contract/scope.js";
import type { OpenIndex } from "./open-index.js";
import type { Snapshot } from "./snapshot.js";

/** What a handler may ask for. */
export interface Context {
  home: string;
  signal: AbortSignal | undefined;
  /** The other cores are busy, so more threads would only cost their start. */
  oneThread?: boolean | undefined;
  /** Takes results as they are found. A handler that gives them here leaves them out of its answer. */
  emit?: ((results: object[]) => Promise<void>) | undefined;
  open(repo: string | undefined): Promise<OpenIndex>;
  snapshot(scope: CodeScope): Promise<Snapshot>;
}

export type Handler<Name extends QueryName> = (input: QueryInput<Name>, context: Context) => Promise<QueryOutput<Name>>;
