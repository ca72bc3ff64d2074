import { Redis } from "ioredis";
import { z } from "zod";
import { CallerError, EnvironmentError } from "../../contract/errors.js";
import { failureSchema } from "../../contract/problem.js";
import { baselineRequest, runRequest, validationRequest } from "../../contract/validation.js";

/** The number changes with the jobs' format, so that no worker takes a job that it would misread. */
export const QUEUE_NAME = "faultline-validation-3";

/** In a job, `repo` is the URL to fetch from. `trusted` is not sent, since a worker could not believe it. */
export const jobData = z.discriminatedUnion("kind", [
  baselineRequest.omit({ trusted: true }).extend({ kind: z.literal("baseline") }),
  validationRequest.omit({ trusted: true }).extend({ kind: z.literal("validate") }),
  runRequest.omit({ trusted: true }).extend({ kind: z.literal("run") }),
  validationRequest.omit({ trusted: true }).extend({ kind: z.literal("compile") }),
]);
export type JobData = z.infer<typeof jobData>;

export const jobResult = z.object({
  worker: z.string(),
  answer: z.unknown().optional(),
  failure: failureSchema.optional(),
});
export type JobResult = z.infer<typeof jobResult>;

/** The client waiting for a job refreshes this key. If it cancels or dies, the key goes and the worker stops. */
export const interestKey = (jobId: string): string => `${QUEUE_NAME}:interest:${jobId}`;

/** The key for a worker's latest step. Reading BullMQ's own progress fetches the whole job, config and patch too. */
export const progressKey = (jobId: string): string => `${QUEUE_NAME}:progress:${jobId}`;
/** The time to live of both keys. */
export const KEY_SECONDS = 120;
export const RETRY_SECONDS = 1;

/** Lines of INFO that mark a server on which each of BullMQ's scripts would fail, and a worker would spin. */
const UNFIT = { "role:slave": "it is a read-only replica", "cluster_enabled:1": "it is part of a cluster" };

export function unreachableRedis(url: string, error: unknown): EnvironmentError {
  // Only the host is shown, since the URL may hold a password.
  const problem = `Redis at ${new URL(url).host} cannot be used: ${(error as Error).message.replace(/\.$/, "")}.`;
  return new EnvironmentError(
    "unreachable",
    problem,
    "Give --queue a running Redis 5 or later: one server, and no replica.",
  );
}

/** Fails at once if Redis is not there. Later outages are ridden out for `retries` attempts, or for ever if null. */
export async function connectRedis(url: string, retries: number | null): Promise<Redis> {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new CallerError("bad-input", "--queue is not a Redis URL.", "Give one such as redis://localhost:6379.");
  }
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: retries,
    retryStrategy: () => RETRY_SECONDS * 1000,
  });
  let cause: unknown;
  redis.on("error", (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    const facts = (await redis.info()).split("\r\n");
    const unfit = Object.entries(UNFIT).find(([line]) => facts.includes(line));
    if (unfit) throw new Error(unfit[1]);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw unreachableRedis(url, cause ?? error);
  }
}
