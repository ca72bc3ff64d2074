import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import { CallerError, EnvironmentError, errorOf } from "../contract/errors.js";
import type { QueryName } from "../contract/queries.js";
import { packageFile } from "../data/package-file.js";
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

/** Queries that read a few rows whatever the input. They have threads of their own, which no search can occupy. */
const LOOKUPS: ReadonlySet<QueryName> = new Set(["def", "at", "lines", "outline", "compare", "revisions"]);
const LARGEST_LOOKUP = 5000;
const LONGEST_QUEUE = 1000;

/** Answers on worker threads, because SQLite blocks and only ending its thread stops a query. */
export function createQueryPool({ home, cwd, deadlineSeconds }: PoolOptions): QueryPool {
  const createLane = (background: boolean, minThreads: number, maxThreads: number): Piscina<QueryTask, QueryReply> =>
    new Piscina({
      filename: packageFile("dist/api/query-worker.js"),
      workerData: { home, cwd, background } satisfies WorkerSettings,
      minThreads,
      maxThreads,
      idleTimeout: 300_000,
      recordTiming: false,
    });
  const lookups = createLane(false, 1, Math.max(2, availableParallelism() >> 1));
  // More threads than cores: a short search shares a core with long ones, and does not wait for them to end.
  const searches = createLane(true, 1, Math.max(8, 2 * availableParallelism()));
  // Each thread that searches by meaning keeps a model in memory.
  const meanings = createLane(true, 0, 2);

  function laneFor(name: QueryName, { limit = 1 }: { limit?: number }): typeof lookups {
    if (name === "similar") return meanings;
    return LOOKUPS.has(name) && limit > 0 && limit <= LARGEST_LOOKUP ? lookups : searches;
  }

  const answer: Answerer = async (name, input, callerSignal) => {
    const lane = laneFor(name, input);
    if (lane.queueSize >= LONGEST_QUEUE) {
      throw new EnvironmentError("busy", `${LONGEST_QUEUE} queries are already waiting.`, "Try again shortly.");
    }
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, deadlineSeconds * 1000);
    // Only a search is stopped when its caller leaves: finishing the others is cheaper than starting a new thread.
    const abandoned = lane === searches ? callerSignal : undefined;
    abandoned?.addEventListener("abort", abort);
    try {
      const reply = await lane.run({ name, input }, { signal: stop.signal });
      if (typeof reply === "string") return reply;
      throw Object.assign(errorOf(reply.failure), { cause: reply.stack });
    } catch (error) {
      if (!stop.signal.aborted) throw error;
      const problem = abandoned?.aborted ? "The caller left." : `The query was stopped after ${deadlineSeconds} s.`;
      throw new CallerError("deadline", problem, "Narrow it, or start the server with a longer --deadline.");
    } finally {
      clearTimeout(timer);
      abandoned?.removeEventListener("abort", abort);
    }
  };

  return {
    answer,
    async warmUp() {
      await Promise.allSettled([lookups, searches].map((lane) => lane.run({ name: "revisions", input: {} })));
    },
    async close() {
      await Promise.all([lookups, searches, meanings].map((lane) => lane.destroy()));
    },
  };
}
