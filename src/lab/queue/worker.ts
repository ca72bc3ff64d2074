import { once } from "node:events";
import { hostname } from "node:os";
import { type Job, WaitingError, Worker } from "bullmq";
import { FaultlineError } from "../../contract/errors.js";
import type { WorkerOptions } from "../../contract/operations/worker.js";
import type { Progress, Supervision } from "../../contract/progress.js";
import { createLocalValidator } from "../local-validator.js";
import { describeMachine } from "../machine.js";
import {
  connectRedis,
  interestKey,
  type JobData,
  type JobResult,
  jobData,
  KEY_SECONDS,
  progressKey,
  QUEUE_NAME,
  unreachableRedis,
} from "./jobs.js";
import { fetchCommit } from "./mirror.js";

const WATCH_MILLISECONDS = 500;

/** Takes validations from the queue, one at a time, until `stop` is aborted. A job in progress is then requeued. */
export async function runWorker(
  home: string,
  options: WorkerOptions,
  stop: AbortSignal,
  log: (line: string) => void,
): Promise<void> {
  const machine = describeMachine(home, options, "worker");
  // Fail now if the sandbox does not work, rather than take jobs from other workers only to refuse them.
  await machine.confine("kernel", false);
  const validator = createLocalValidator(machine);
  const redis = await connectRedis(options.queue, null);
  const name = `${hostname()}:${process.pid}`;

  function perform(job: JobData & { trusted: boolean }, supervision: Supervision): Promise<unknown> {
    if (job.kind === "validate") return validator.validate(job, supervision);
    if (job.kind === "compile") return validator.compile(job, supervision);
    return job.kind === "run" ? validator.run(job, supervision) : validator.baseline(job, supervision);
  }

  async function answer(data: unknown, supervision: Supervision): Promise<JobResult> {
    const job = jobData.parse(data);
    try {
      const local = { repo: await fetchCommit(machine.home, job.repo, job.commit, supervision), trusted: false };
      return { worker: name, answer: await perform({ ...job, ...local }, supervision) };
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      return { worker: name, failure: { code: error.code, problem: error.problem, remedy: error.remedy } };
    }
  }

  async function take(job: Job, token?: string, leaseLost?: AbortSignal): Promise<JobResult> {
    const unwanted = new AbortController();
    let latest: Progress | undefined;
    async function keepInTouch(): Promise<void> {
      if (!(await redis.exists(interestKey(job.id ?? "")))) unwanted.abort(new Error("nobody waits for it any more"));
      if (latest) await redis.set(progressKey(job.id ?? ""), JSON.stringify(latest), "EX", KEY_SECONDS);
    }
    await keepInTouch();
    const watch = setInterval(() => redis.status === "ready" && keepInTouch().catch(() => {}), WATCH_MILLISECONDS);
    const signal = AbortSignal.any([stop, unwanted.signal, ...(leaseLost ? [leaseLost] : [])]);
    function onProgress(progress: Progress): void {
      latest = progress;
    }

    log(`started ${job.id}`);
    try {
      return await answer(job.data, { signal, onProgress });
    } catch (error) {
      if (!stop.aborted) throw error;
      await job.moveToWait(token);
      log(`returned ${job.id}`);
      throw new WaitingError();
    } finally {
      clearInterval(watch);
    }
  }

  const lease = Math.round(options.lease * 1000);
  const timing = { lockDuration: lease, stalledInterval: lease, maxStalledCount: 3 };
  const worker = new Worker(QUEUE_NAME, take, { connection: redis, ...timing });
  worker.on("completed", (job) => log(`finished ${job.id}`));
  worker.on("failed", (job, error) => log(`dropped ${job?.id}: ${error.message}`));
  worker.on("error", (error) => log(`error: ${error.message}`));
  worker.on("lockRenewalFailed", (ids) => {
    for (const id of ids) worker.cancelJob(id, "its lease ran out");
  });
  try {
    // BullMQ checks the Redis version here. Without this call it would only log a failure, and never take a job.
    await worker.waitUntilReady().catch((error: unknown) => Promise.reject(unreachableRedis(options.queue, error)));
    log(`${name} is waiting for jobs`);
    if (!stop.aborted) await once(stop, "abort");
  } finally {
    await worker.close(redis.status !== "ready");
    redis.disconnect();
  }
}
