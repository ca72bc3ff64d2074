import { availableParallelism } from "node:os";
import type { QueryName } from "../contract/queries.js";

export type LaneName = "lookups" | "short" | "medium" | "long" | "meanings";

/** A query that checks its abort signal after `afterMs` is aborted, and restarted in the slower lane `to`. */
interface HandOver {
  afterMs: number;
  /** Replaces `afterMs` for a busy client: one that sends queries back to back, as a script does. */
  ofBusyClientAfterMs?: number;
  to: LaneName;
}

export interface Lane {
  niceness: number;
  minThreads: number;
  maxThreads: number;
  /** The lane's threads load the C parser at startup, and not during the first query that needs it. */
  loadsParser?: boolean;
  handOver?: HandOver;
  /** Replaces `handOver` for a query that starts while others are running in the lane. */
  handOverInCrowd?: HandOver;
}

const CORES = availableParallelism();

/** A lane is a thread pool for one class of query, so that no query waits behind a slower class. */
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
  // More threads than cores, so that a one-second search shares a core with far longer ones instead of waiting for
  // them.
  long: { niceness: 16, minThreads: 1, maxThreads: Math.max(4, 2 * CORES) },
  // Each of these threads keeps an embedding model in memory, so there are few.
  meanings: { niceness: 12, minThreads: 0, maxThreads: 2 },
};

/**
 * The lane in which each query starts. A lookup reads a few rows whatever its input. A short query stops at a full
 * page, or can be moved to a slower lane. A medium one may walk a long history, and cannot be interrupted meanwhile.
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
