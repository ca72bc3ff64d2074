import { setTimeout as sleep } from "node:timers/promises";
import { CallerError, EnvironmentError, failureOf } from "../../contract/errors.js";
import { hasEnded, type Job, type JobEvent, type JobFacts, type JobKind, type JobPage } from "../../contract/jobs.js";
import { foreignCursor } from "../../contract/scope.js";
import { type HeldJob, hasJobStore, JobStore, type NewJob } from "../../data/job-store.js";
import type { Log } from "../log.js";
import { factsOfResult, factsOfRun } from "./job-facts.js";
import { type RunningJob, spawnJob } from "./spawn-job.js";

export interface QueueOptions {
  home: string;
  cwd?: string | undefined;
  /** How many jobs may run at once. Jobs that write the index have one more slot of their own. */
  parallelJobs: number;
  /**
   * If set, the queue resumes jobs left by an earlier server, and leaves its unfinished jobs to the next one. Otherwise
   * its unfinished jobs are cancelled when it closes.
   */
  durable: boolean;
  log: Log;
}

export interface JobQueue {
  add(job: NewJob, facts: JobFacts): Job;
  get(id: string): Job;
  input(id: string): NewJob["input"];
  list(page: { limit: number; cursor?: string | undefined; case?: string | undefined }): JobPage;
  cancel(id: string): Job;
  /** The events after number `after`, until the job ends, the signal aborts or the queue closes. */
  follow(id: string, after: number, signal: AbortSignal): AsyncGenerator<{ number: number; event: JobEvent }>;
  /** Whether the job has ended, and has no event after number `after`. */
  isSpent(id: string, after: number): boolean;
  /** Stops the jobs' processes and ends every `follow`. Jobs can still be read and queued until `close`. */
  stop(): Promise<void>;
  close(): Promise<void>;
}

const LEASE_MS = 5000;
const RENEWAL_MS = 1000;
const FOLLOW_MS = 100;
const MOST_UNFINISHED = 100;
const MOST_LAPSES = 3;

const writesIndex = (kind: JobKind): boolean => kind === "index" || kind === "remove";

export function createJobQueue({ home, cwd, parallelJobs, durable, log }: QueueOptions): JobQueue {
  const running = new Map<string, RunningJob & { kind: JobKind; finished: Promise<void> }>();
  let opened: JobStore | undefined;
  let closing = false;

  /** Opens the job store if it exists. It is not created before the first job, so a read-only home can be served. */
  function existingStore(): JobStore | undefined {
    if (!opened && hasJobStore(home)) opened = new JobStore(home);
    return opened;
  }

  /** Runs `work` and logs any error, since a full disk must not kill a server that can still answer queries. */
  function inBackground(work: () => void): void {
    try {
      work();
    } catch (error) {
      log("job-store", { level: "error", problem: failureOf(error).problem });
    }
  }

  function schedule(): void {
    const store = existingStore();
    if (!store) return;
    const held = store.renew(Date.now() + LEASE_MS, durable && !closing);
    for (const [id, job] of running) {
      if (!held.some((kept) => kept.id === id)) job.stop();
    }
    for (const job of held) {
      const rivals = [...running.values()].filter(({ kind }) => writesIndex(kind) === writesIndex(job.kind));
      if (closing || running.has(job.id) || rivals.length >= (writesIndex(job.kind) ? 1 : parallelJobs)) continue;
      if (job.lapses < MOST_LAPSES) start(store, job);
      else giveUp(store, job);
    }
  }

  function giveUp(store: JobStore, { id }: HeldJob): void {
    const problem = `The server died ${MOST_LAPSES} times while it ran this job.`;
    store.move(id, "failed", { failure: { code: "internal", problem, remedy: "Check its memory and its log." } });
  }

  function start(store: JobStore, { id, kind }: HeldJob): void {
    store.move(id, "running");
    log("job", { id, kind, state: "running" });
    const job = spawnJob({ home, cwd, kind, input: store.input(id) }, (event) =>
      inBackground(() => {
        if (event.type === "run" && event.event.type === "started") store.amend(id, factsOfRun(kind, event.event));
        store.addEvent(id, event);
      }),
    );
    let stopped = false;
    const stop = (): void => {
      stopped = true;
      job.stop();
    };
    const finished = job.ended.then((outcome) =>
      inBackground(() => {
        running.delete(id);
        store.amend(id, factsOfResult(outcome.result));
        if (!stopped) store.move(id, outcome.failure ? "failed" : "done", outcome);
        else if (closing) store.move(id, "queued");
        const { state, failure } = get(id);
        log("job", { id, kind, state, code: failure?.code });
        schedule();
      }),
    );
    running.set(id, { ...job, stop, kind, finished });
  }

  function get(id: string): Job {
    const job = existingStore()?.get(id);
    if (job) return job;
    throw new CallerError("not-found", `There is no job "${id}".`, "List the jobs with `faultline jobs`.");
  }

  async function stopAll(): Promise<void> {
    closing = true;
    for (const job of running.values()) job.stop();
    await Promise.all([...running.values()].map((job) => job.finished));
  }

  schedule();
  const renewal = setInterval(() => inBackground(schedule), RENEWAL_MS).unref();

  return {
    get,
    input(id) {
      const input = existingStore()?.input(get(id).id);
      if (input) return input;
      throw new CallerError("not-found", `Job ${id} is too old to have kept its input.`, "Start a new one.");
    },
    add(job, facts) {
      opened ??= new JobStore(home);
      if (opened.unfinished() >= MOST_UNFINISHED) {
        throw new EnvironmentError("busy", `${MOST_UNFINISHED} jobs are already waiting.`, "Wait, or cancel some.");
      }
      const id = opened.add(job, facts, Date.now() + LEASE_MS);
      schedule();
      return get(id);
    },
    list({ limit, cursor, case: inCase }) {
      if (cursor !== undefined && !existingStore()?.get(cursor)) throw foreignCursor();
      const found = existingStore()?.list(limit ? limit + 1 : -1, cursor, inCase) ?? [];
      const results = limit ? found.slice(0, limit) : found;
      const truncated = found.length > results.length;
      return { results, truncated, next: (truncated && results.at(-1)?.id) || null };
    },
    cancel(id) {
      existingStore()?.move(id, "cancelled");
      schedule();
      return get(id);
    },
    // This polls the store instead of listening to the job, so it also works for a job that another process runs.
    async *follow(id, after, signal) {
      let last = after;
      let ended = hasEnded(get(id).state);
      while (!signal.aborted && !closing) {
        const events = existingStore()?.eventsAfter(id, last) ?? [];
        for (const entry of events) {
          last = entry.number;
          ended ||= entry.event.type === "state" && hasEnded(entry.event.state);
          yield entry;
        }
        if (events.length > 0) continue;
        if (ended) return;
        await sleep(FOLLOW_MS);
      }
    },
    isSpent: (id, after) => hasEnded(get(id).state) && existingStore()?.eventsAfter(id, after).length === 0,
    stop: stopAll,
    async close() {
      await stopAll();
      clearInterval(renewal);
      inBackground(() => {
        if (durable) opened?.release();
        else for (const { id } of opened?.renew(0, false) ?? []) opened?.move(id, "cancelled");
      });
      opened?.close();
    },
  };
}
