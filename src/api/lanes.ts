import { availableParallelism } from "node:os";
import type { QueryName } from "../contract/queries.js";

export type LaneName = "lookups" | "short" | "long" | "meanings";

export interface Lane {
  niceness: number;
  minThreads: number;
  maxThreads: number;
  /** Its threads load the C parser as they start, and not during the first query that needs it. */
  loadsParser?: boolean;
  /** A query that reaches a stopping point after this long is dropped, and starts again in a slower lane. */
  handOver?: { afterMs: number; to: LaneName };
}

const CORES = availableParallelism();

/** Each kind of query has threads of its own, so that none waits behind a slower kind. */
export const LANES: Record<LaneName, Lane> = {
  lookups: {
    niceness: 0,
    loadsParser: true,
    minThreads: 2,
    maxThreads: Math.max(2, CORES >> 1),
    handOver: { afterMs: 0, to: "short" },
  },
  short: { niceness: 6, minThreads: 1, maxThreads: Math.max(3, CORES), handOver: { afterMs: 120, to: "long" } },
  // More threads than cores: a search of a second shares a core with far longer ones, and does not wait for their end.
  long: { niceness: 12, minThreads: 1, maxThreads: Math.max(4, 2 * CORES) },
  // Each of these keeps a model in memory.
  meanings: { niceness: 12, minThreads: 0, maxThreads: 2 },
};

/** A lookup reads a few rows whatever its input. A short query stops at a full page, or can be handed over. */
const FIRST_LANE: Record<QueryName, LaneName> = {
  def: "lookups",
  at: "lookups",
  lines: "lookups",
  outline: "lookups",
  revisions: "lookups",

  callers: "short",
  callees: "short",
  refs: "short",
  compare: "short",
  grep: "short",
  commits: "short",
  show: "short",
  "show-file": "short",
  "find-files": "short",
  history: "short",
  blame: "short",
  quoting: "short",
  links: "short",

  "call-paths": "long",
  "missing-fixes": "long",
  introduced: "long",
  "introduced-diff": "long",
  review: "long",
  parse: "long",
  decode: "long",
  group: "long",
  triage: "long",

  similar: "meanings",
};

const LARGEST_PAGE = 5000;

export function firstLane(name: QueryName, { limit = 1 }: { limit?: number }): LaneName {
  const isUnbounded = name !== "similar" && name !== "revisions" && (limit === 0 || limit > LARGEST_PAGE);
  return isUnbounded ? "long" : FIRST_LANE[name];
}
