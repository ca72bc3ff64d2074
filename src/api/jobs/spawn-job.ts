import { fork } from "node:child_process";
import { setPriority } from "node:os";
import type { WorkEvent } from "../../contract/jobs.js";
import type { JobEnding } from "../../data/job-store.js";
import { packageFile } from "../../data/package-file.js";
import type { JobMessage, JobOrder } from "./job-process.js";

export interface RunningJob {
  /** Settles once the process is gone. */
  ended: Promise<JobEnding>;
  stop(): void;
}

const STOP_GRACE_MS = 5000;
/** Jobs run at a priority no higher than that of any query (see `LANES`). */
const JOB_NICENESS = 16;

export function spawnJob(order: JobOrder, onEvent: (event: WorkEvent) => void): RunningJob {
  // The server's token is removed from the environment, so that nothing the job builds or runs inherits it.
  const { FAULTLINE_TOKEN: _, ...env } = process.env;
  // A separate process group shields the job from the terminal's Ctrl-C, and lets all its children be killed at once.
  const child = fork(packageFile("dist/api/jobs/job-process.js"), {
    detached: true,
    env,
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let outcome: JobEnding | undefined;
  let lastWords = "";
  let killer: NodeJS.Timeout | undefined;

  /** Ignores errors: the process may already be gone, or the server may lack the right to set that priority. */
  function tryOnProcess(action: (pid: number) => void): void {
    try {
      if (child.pid) action(child.pid);
    } catch {}
  }
  const killGroup = (): void => tryOnProcess((pid) => process.kill(-pid, "SIGKILL"));

  tryOnProcess((pid) => setPriority(pid, JOB_NICENESS));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    lastWords = (lastWords + text).slice(-4000);
  });
  child.on("message", (message: JobMessage) => {
    if ("event" in message) onEvent(message.event);
    else outcome = message.outcome;
  });
  child.on("exit", killGroup);
  child.on("error", (error) => {
    lastWords = error.message;
  });
  child.send?.(order, () => {});

  const ended = new Promise<JobEnding>((resolve) => {
    child.on("close", (code, signal) => {
      clearTimeout(killer);
      const reason = /^.*error.*$/im.exec(lastWords)?.[0] ?? signal ?? `exit code ${code}`;
      const problem = `The job's process died (${reason}).`;
      const remedy = "Check the server's memory and disk, then start the job again.";
      resolve(outcome ?? { failure: { code: "internal", problem, remedy } });
    });
  });

  return {
    ended,
    stop() {
      if (killer) return;
      child.kill("SIGTERM");
      killer = setTimeout(killGroup, STOP_GRACE_MS);
    },
  };
}
