import { availableParallelism } from "node:os";
import type { QueryName } from "../contract/queries.js";

export type LaneName = "lookups" | "short" | "medium" | "long" | "meanings";

/** A query that reaches a stopping point after this long is dropped, and starts again in a slower lane. */
interface HandOver {
  afterMs: number;
  /** For a client that sends one query after another. */
  ofBusyClientAfterMs?: number;
  to: LaneName;
}

export interface Lane {
  niceness: number;
  minThreads: number;
  maxThreads: number;
  /** Its threads load the C parser as they start, and not during the first query that needs it. */
  loadsParser?: boolean;
  handOver?: HandOver;
  /** In place of `handOver`, for a query that finds others in the lane. */
  handOverInCrowd?: HandOver;
}

const CORES = availableParallelism();

/** Each kind of query has threads of its own, so that none waits behind a slower kind. */
export const LANES: Record<LaneName, Lane> = {
  lookups: {
    niceness: 0,
    loadsParser: true,
    minThreads: 2,
    maxThreads: Math.max(2, CORES >> 1),
    handOver: { afterMs: 0, to: "medium" },
  },
  short: {
    niceness: 1,
    minThreads: 1,
    maxThreads: Math.max(2, CORES),
    handOver: { afterMs: 120, to: "long" },
    handOverInCrowd: { afterMs: 120, ofBusyClientAfterMs: 30, to: "medium" },
  },
  medium: { niceness: 8, minThreads: 0, maxThreads: Math.max(2, CORES), handOver: { afterMs: 500, to: "long" } },
  // More threads than cores: a search of a second shares a core with far longer ones, and does not wait for their end.
  long: { niceness: 16, minThreads: 1, maxThreads: Math.max(4, 2 * CORES) },
  // Each of these keeps a model in memory.
  meanings: { niceness: 12, minThreads: 0, maxThreads: 2 },
};

/**
 * A lookup reads a few rows whatever its input. A short query stops at a full page, or can be handed over.
 * A medium one may walk a long history, and cannot be stopped meanwhile.
 */
const FIRST_LANE: Record<QueryName, LaneName> = {
  def: "lookups",
  at: "lookups",
  lines: "lookups",
  outline: "lookups",
  revisions: "lookups",

  callers: "short",
  callees: "short",
  refs: "short",
  grep: "short",
  commits: "short",

  compare: "medium",
  show: "medium",
  "show-file": "medium",
  "find-files": "medium",
  history: "medium",
  blame: "medium",
  quoting: "medium",
  links: "medium",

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
