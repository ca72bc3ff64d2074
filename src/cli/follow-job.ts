import { CallerError, errorOf } from "../contract/errors.js";
import type { Job, JobEvent, JobKind, JobOutput } from "../contract/jobs.js";
import { describeEvent } from "../contract/run-events.js";
import { passes } from "../contract/validation.js";
import type { Session } from "./session.js";

export function showWorkEvent(event: JobEvent, session: Session): void {
  const { onProgress } = session.supervise();
  if (event.type === "progress") onProgress(event);
  const line = event.type === "run" && describeEvent(event.event);
  if (line) onProgress({ stage: line });
}

/** Shows a server's job as if it ran here, and returns it once it is done. */
export async function followJob(id: string, session: Session): Promise<Job> {
  const { jobs } = await session.client();
  for await (const event of jobs.follow(id, session.supervise())) showWorkEvent(event, session);
  const job = await jobs.get(id);
  if (job.state === "done") return job;
  throw job.failure
    ? errorOf(job.failure)
    : new CallerError("cancelled", `Job ${id} was cancelled.`, "Start it again.");
}

/** The exit code for a result: 1 if the work finished with a negative answer, such as a failed patch, and else 0. */
export function exitCodeOf(kind: JobKind, result: unknown): number {
  if (kind === "backport") {
    const { results, validation } = result as JobOutput<"backport">;
    return results.some(({ status }) => status === "conflict") || (validation && !passes(validation)) ? 1 : 0;
  }
  const {
    verdict = "crash-gone",
    outcome = "clean",
    compiles,
    culprit,
    answer,
    reproduced,
    refuted,
  } = result as Record<string, unknown>;
  const ranBadly = "console" in (result as object) && outcome !== "clean";
  const fellShort = [compiles, reproduced].includes(false) || [culprit, answer].includes(null) || refuted === true;
  return verdict !== "crash-gone" || ranBadly || fellShort ? 1 : 0;
}
