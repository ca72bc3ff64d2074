import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import { CallerError, EnvironmentError, errorOf } from "../contract/errors.js";
import type { QueryName } from "../contract/queries.js";
import { packageFile } from "../data/package-file.js";
import { callerLeft } from "./problems.js";
import type { Answerer } from "./query-routes.js";
import type { QueryReply, QueryTask, WorkerSettings } from "./query-worker.js";

export interface PoolOptions {
  home: string;
  /** Lets `repo` be a path, and default to the repository around this folder. Never set for a network caller. */
  cwd?: string | undefined;
  deadlineSeconds: number;
}

export interface QueryPool {
  answer: Answerer;
  /** Settles once the first threads have loaded. What is wrong with an index is left for a query to report. */
  warmUp(): Promise<void>;
  close(): Promise<void>;
}

const CORES = availableParallelism();

/** Each kind of query has threads of its own, so that none waits behind a slower kind. */
const LANES = {
  lookups: { niceness: 0, minThreads: 1, maxThreads: Math.max(2, CORES >> 1) },
  lists: { niceness: 5, minThreads: 1, maxThreads: Math.max(2, CORES >> 1) },
  // More threads than cores: a short search shares a core with long ones, and does not wait for them to end.
  searches: { niceness: 10, minThreads: 1, maxThreads: Math.max(8, 2 * CORES) },
  // Each of these keeps a model in memory.
  meanings: { niceness: 10, minThreads: 0, maxThreads: 2 },
};
type Lane = keyof typeof LANES;

/** Lookups read a few rows whatever the input, and lists about a page's worth. Any other query is a search. */
const LANE_OF: Partial<Record<QueryName, Lane>> = {
  def: "lookups",
  at: "lookups",
  lines: "lookups",
  outline: "lookups",
  revisions: "lookups",
  compare: "lists",
  callers: "lists",
  callees: "lists",
  show: "lists",
  links: "lists",
  similar: "meanings",
};
const LARGEST_PAGE = 5000;
const LONGEST_QUEUE = 1000;
/** Browsers drop their queries at every click. Letting a short one finish is cheaper than starting a new thread. */
const ABANDONED_MS = 1000;

function laneFor(name: QueryName, { limit = 1 }: { limit?: number }): Lane {
  const isUnbounded = name !== "similar" && name !== "revisions" && (limit === 0 || limit > LARGEST_PAGE);
  return isUnbounded ? "searches" : (LANE_OF[name] ?? "searches");
}

/** Answers on worker threads, because SQLite blocks and only ending its thread stops a query. */
export function createQueryPool({ home, cwd, deadlineSeconds }: PoolOptions): QueryPool {
  const lanes = Object.fromEntries(
    Object.entries(LANES).map(([lane, { niceness, ...threads }]) => [
      lane,
      new Piscina<QueryTask, QueryReply>({
        filename: packageFile("dist/api/query-worker.js"),
        workerData: { home, cwd, niceness } satisfies WorkerSettings,
        ...threads,
        idleTimeout: 300_000,
        recordTiming: false,
      }),
    ]),
  ) as Record<Lane, Piscina<QueryTask, QueryReply>>;

  const answer: Answerer = async (name, input, callerSignal) => {
    const lane = lanes[laneFor(name, input)];
    if (lane.queueSize >= LONGEST_QUEUE) {
      throw new EnvironmentError("busy", `${LONGEST_QUEUE} queries are already waiting.`, "Try again shortly.");
    }
    const stop = new AbortController();
    const timers = [setTimeout(() => stop.abort(), deadlineSeconds * 1000)];
    const abandon = (): unknown => timers.push(setTimeout(() => stop.abort(), ABANDONED_MS));
    callerSignal.addEventListener("abort", abandon);
    try {
      const reply = await lane.run({ name, input }, { signal: stop.signal });
      if (typeof reply === "string") return reply;
      throw Object.assign(errorOf(reply.failure), { cause: reply.stack });
    } catch (error) {
      if (!stop.signal.aborted) throw error;
      if (callerSignal.aborted) throw callerLeft();
      const problem = `The query was stopped after ${deadlineSeconds} s.`;
      throw new CallerError("deadline", problem, "Narrow it, or start the server with a longer --deadline.");
    } finally {
      for (const timer of timers) clearTimeout(timer);
      callerSignal.removeEventListener("abort", abandon);
    }
  };

  return {
    answer,
    async warmUp() {
      const task: QueryTask = { name: "revisions", input: { limit: 1 } };
      await Promise.allSettled([lanes.lookups, lanes.lists, lanes.searches].map((lane) => lane.run(task)));
    },
    async close() {
      await Promise.all(Object.values(lanes).map((lane) => lane.destroy()));
    },
  };
}
