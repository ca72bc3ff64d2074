import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { z } from "zod";
import { EnvironmentError, errorOf } from "../../contract/errors.js";
import type { Supervision } from "../../contract/progress.js";
import { baseline, compilation, runResult, type Validator, validation } from "../../contract/validation.js";
import { parseJson } from "../../data/parse-json.js";
import {
  connectRedis,
  interestKey,
  type JobData,
  type JobResult,
  jobResult,
  KEY_SECONDS,
  progressKey,
  QUEUE_NAME,
  RETRY_SECONDS,
  unreachableRedis,
} from "./jobs.js";

const POLL_MILLISECONDS = 250;
/** An outage is ridden out for as long as the worker would go on with the job. */
const RETRIES = KEY_SECONDS / RETRY_SECONDS;
/** Results wait this long for a caller who is slow to collect them. */
const KEEP = { age: 3600 };
const WAITING = { stage: "queue", message: "waiting for a worker" };
const progress = z.object({
  stage: z.string(),
  message: z.string().exactOptional(),
  done: z.number().exactOptional(),
  total: z.number().exactOptional(),
});

/** Hands each request to whichever worker is free. Workers fetch from `remote`, or else the repository's own path. */
export async function createQueueValidator(url: string, remote: string | undefined): Promise<Validator> {
  const redis = await connectRedis(url, RETRIES);
  const queue = new Queue<JobData>(QUEUE_NAME, { connection: redis });
  // Error events are ignored, since an outage also shows as a failed command.
  queue.on("error", () => {});

  /** Awaits a Redis command, but rejects at once on cancellation: the command itself blocks during an outage. */
  function reach<Reply>(command: Promise<Reply>, signal: AbortSignal | undefined): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const listener = signal && addAbortListener(signal, () => reject(signal.reason));
      command
        .then(resolve, (error) => reject(unreachableRedis(url, error)))
        .finally(() => listener?.[Symbol.dispose]());
    });
  }
  const showInterest = (id: string): Promise<unknown> => redis.set(interestKey(id), "", "EX", KEY_SECONDS);

  async function follow(id: string, { signal, onProgress }: Supervision): Promise<JobResult> {
    let shown: string | null | undefined;
    for (;;) {
      const asked = Promise.all([queue.getJobState(id), redis.get(progressKey(id)), showInterest(id)]);
      const [state, step] = await reach(asked, signal);
      if (["completed", "failed", "unknown"].includes(state)) break;
      if (step !== shown) onProgress?.(progress.safeParse(parseJson(step ?? "")).data ?? WAITING);
      shown = step;
      await sleep(POLL_MILLISECONDS, undefined, { signal });
    }
    const job = await reach(queue.getJob(id), signal);
    if (job?.returnvalue) return jobResult.parse(job.returnvalue);
    const reason = job?.failedReason ?? "it is no longer in Redis, which was restarted or has evicted it";
    throw new EnvironmentError("tool-failed", `The job was not finished: ${reason}.`, "Read the workers' output.");
  }

  async function submit(data: JobData, supervision: Supervision = {}): Promise<JobResult> {
    const jobId = randomUUID();
    try {
      await reach(showInterest(jobId), supervision.signal);
      const options = { jobId, removeOnComplete: KEEP, removeOnFail: KEEP };
      await reach(queue.add(data.kind, { ...data, repo: remote ?? data.repo }, options), supervision.signal);
      const result = await follow(jobId, supervision);
      if (result.failure)
        throw errorOf({ ...result.failure, problem: `On ${result.worker}: ${result.failure.problem}` });
      return result;
    } finally {
      // If Redis is down, the key expires by itself. An active job cannot be removed, but stops once the key is gone.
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
    async run({ trusted: _, ...request }, supervision) {
      const { answer, worker } = await submit({ kind: "run", ...request }, supervision);
      const result = runResult.parse(answer);
      return { ...result, notes: [...result.notes, `Run by the worker ${worker}.`] };
    },
    async compile({ trusted: _, ...request }, supervision) {
      return compilation.parse((await submit({ kind: "compile", ...request }, supervision)).answer);
    },
    async close() {
      await queue.close();
      redis.disconnect();
    },
  };
}
