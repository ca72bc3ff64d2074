/** The process in which one job runs, so that its blocking work, its memory and its crashes stay out of the server. */
import { once } from "node:events";
import { type Failure, failureOf } from "../../contract/errors.js";
import type { JobInput, JobKind, WorkEvent } from "../../contract/jobs.js";
import type { Progress } from "../../contract/progress.js";
import { createEvidence } from "../evidence.js";
import { connectInProcess } from "../in-process.js";
import { performWork } from "../work.js";

export interface JobOrder {
  home: string;
  cwd: string | undefined;
  kind: JobKind;
  input: unknown;
}

export type JobMessage = { event: WorkEvent } | { outcome: { result: unknown } | { failure: Failure } };

const COUNT_INTERVAL_MS = 500;
const ORPHAN_GRACE_MS = 3000;

const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());
process.on("disconnect", () => {
  stop.abort();
  // The server has died, and the next one will restart this job. Kill the whole process group, builds included.
  setTimeout(() => process.kill(-process.pid, "SIGKILL"), ORPHAN_GRACE_MS).unref();
});

function send(message: JobMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

const lastCounted = new Map<string, number>();
function onProgress(progress: Progress): void {
  const { stage, done, total } = progress;
  if (done !== undefined && done !== total) {
    if (Date.now() - (lastCounted.get(stage) ?? 0) < COUNT_INTERVAL_MS) return;
    lastCounted.set(stage, Date.now());
  }
  send({ event: { type: "progress", ...progress } });
}

const [{ home, cwd, kind, input }] = (await once(process, "message")) as [JobOrder];
const evidence = createEvidence({ home, cwd });
const outcome = await performWork(kind, input as JobInput<JobKind>, {
  home,
  cwd,
  client: connectInProcess(evidence),
  trusted: false,
  signal: stop.signal,
  onProgress,
  onEvent: (event) => send({ event: { type: "run", event } }),
}).then(
  (result) => ({ result }),
  (error) => ({ failure: failureOf(error) }),
);
evidence.close();
await send({ outcome });
process.exit();
