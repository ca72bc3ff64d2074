import { Piscina } from "piscina";
import { CallerError, EnvironmentError, errorOf } from "../contract/errors.js";
import { packageFile } from "../data/package-file.js";
import { firstLane, LANES, type LaneName } from "./lanes.js";
import { callerLeft } from "./problems.js";
import type { Answerer } from "./query-routes.js";
import type { QueryReply, QueryTask, WorkerSettings } from "./query-worker.js";
import { Turns } from "./turns.js";
import { createWorktrees } from "./worktrees.js";

export interface PoolOptions {
  home: string;
  /** Lets `repo` be a path, and default to the repository around this folder. Never set for a network caller. */
  cwd?: string | undefined;
  deadlineSeconds: number;
}

export interface QueryPool {
  answer: Answerer;
  close(): Promise<void>;
}

const LONGEST_QUEUE = 1000;
/**
 * How long a query keeps running after its caller disconnects. Browsers abort requests at every click, and letting a
 * short query finish is cheaper than replacing its thread.
 */
const ABANDONED_MS = 1000;

const closing = (): EnvironmentError => new EnvironmentError("busy", "The server is stopping.", "Ask again later.");

/** Runs queries on worker threads, because SQLite blocks and a query can be stopped only by terminating its thread. */
export function createQueryPool({ home, cwd, deadlineSeconds }: PoolOptions): QueryPool {
  const lanes = Object.fromEntries(
    Object.entries(LANES).map(([lane, { minThreads, maxThreads, ...settings }]) => {
      const threads = new Piscina<QueryTask, QueryReply>({
        filename: packageFile("dist/api/query-worker.js"),
        workerData: { home, cwd, ...settings } satisfies WorkerSettings,
        minThreads,
        maxThreads,
        idleTimeout: 300_000,
        recordTiming: false,
      });
      return [lane, { threads, turns: new Turns(maxThreads) }];
    }),
  ) as Record<LaneName, { threads: Piscina<QueryTask, QueryReply>; turns: Turns }>;
  const worktrees = createWorktrees(home, cwd);
  let isClosed = false;

  async function runIn(lane: LaneName, task: QueryTask, signal: AbortSignal): Promise<string> {
    const { threads, turns } = lanes[lane];
    if (turns.waiting >= LONGEST_QUEUE) {
      throw new EnvironmentError("busy", `${LONGEST_QUEUE} queries are already waiting.`, "Try again shortly.");
    }
    const work = (): Promise<QueryReply> =>
      // Refuse work after closing, since a destroyed pool would start a new thread for it.
      isClosed ? Promise.reject(closing()) : threads.run({ ...task, crowded: turns.running > 1 }, { signal });
    const reply = await turns.run(work, task.fromBusyClient, signal);
    if (typeof reply === "string") return reply;
    if ("handTo" in reply) return runIn(reply.handTo, task, signal);
    throw Object.assign(errorOf(reply.failure), { cause: reply.stack });
  }

  const answer: Answerer = async (name, input, callerSignal, fromBusyClient = false) => {
    const stop = new AbortController();
    const timers = [setTimeout(() => stop.abort(), deadlineSeconds * 1000)];
    const abandon = (): unknown => timers.push(setTimeout(() => stop.abort(), ABANDONED_MS));
    if (callerSignal.aborted) abandon();
    callerSignal.addEventListener("abort", abandon);
    try {
      const status = input.worktree ? await worktrees.statusOf(input.repo as string | undefined) : undefined;
      return await runIn(firstLane(name, input), { name, input, status, fromBusyClient }, stop.signal);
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
    async close() {
      isClosed = true;
      worktrees.close();
      await Promise.all(Object.values(lanes).map(({ threads }) => threads.destroy()));
    },
  };
}
