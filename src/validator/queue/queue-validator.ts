import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { z } from "zod";
import { EnvironmentError, errorOf } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import { baseline, type Validator, validation } from "../../contract/validation.js";
import {
  connectRedis,
  interestKey,
  type JobData,
  type JobResult,
  jobResult,
  QUEUE_NAME,
  unreachableRedis,
} from "./jobs.js";

const POLL_MILLISECONDS = 250;
const INTEREST_SECONDS = 120;
const RETRIES = 20;
/** Results wait this long for a caller who is slow to collect them. */
const KEEP = { age: 3600 };
const progress = z.object({
  stage: z.string(),
  message: z.string().exactOptional(),
  done: z.number().exactOptional(),
  total: z.number().exactOptional(),
});

/** Hands each request to whichever worker is free. They fetch from `remote`, or else from the repository's own path. */
export async function createQueueValidator(url: string, remote: string | undefined): Promise<Validator> {
  const redis = await connectRedis(url, RETRIES);
  const queue = new Queue<JobData>(QUEUE_NAME, { connection: redis });
  // An outage shows as a failed command.
  queue.on("error", () => {});
  const reach = <Reply>(command: Promise<Reply>): Promise<Reply> =>
    command.catch((error: unknown) => Promise.reject(unreachableRedis(url, error)));

  async function follow(id: string, { signal, onProgress }: Supervision): Promise<JobResult> {
    let shown = "";
    for (;;) {
      signal?.throwIfAborted();
      const job = await reach(queue.getJob(id));
      if (job?.returnvalue) return jobResult.parse(job.returnvalue);
      if (!job || job.finishedOn) {
        const reason = job?.failedReason ?? "it is no longer in Redis";
        throw new EnvironmentError("tool-failed", `The job was not finished: ${reason}.`, "Read the workers' output.");
      }
      const step = progress.safeParse(job.progress).data ?? { stage: "queue", message: "waiting for a worker" };
      if (JSON.stringify(step) !== shown) onProgress?.(step);
      shown = JSON.stringify(step);
      await reach(redis.set(interestKey(id), "", "EX", INTEREST_SECONDS));
      await sleep(POLL_MILLISECONDS);
    }
  }

  async function submit(data: JobData, supervision: Supervision = {}): Promise<JobResult> {
    const jobId = randomUUID();
    await reach(redis.set(interestKey(jobId), "", "EX", INTEREST_SECONDS));
    try {
      const options = { jobId, removeOnComplete: KEEP, removeOnFail: KEEP };
      await reach(queue.add(data.kind, { ...data, repo: remote ?? data.repo }, options));
      const result = await follow(jobId, supervision);
      if (result.failure)
        throw errorOf({ ...result.failure, problem: `On ${result.worker}: ${result.failure.problem}` });
      return result;
    } finally {
      // Without Redis the key expires by itself. A job that a worker holds cannot be removed, and ends with the key.
      if (redis.status === "ready") await Promise.allSettled([redis.del(interestKey(jobId)), queue.remove(jobId)]);
    }
  }

  return {
    async baseline({ trusted: _, ...request }, supervision) {
      return baseline.parse((await submit({ kind: "baseline", ...request }, supervision)).answer);
    },
    async validate({ trusted: _, ...request }, supervision) {
      const { answer, worker } = await submit({ kind: "validate", ...request }, supervision);
      const result = validation.parse(answer);
      return { ...result, notes: [...result.notes, `Validated by the worker ${worker}.`] };
    },
    async close() {
      await queue.close();
      redis.disconnect();
    },
  };
}
