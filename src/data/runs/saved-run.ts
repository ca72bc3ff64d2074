import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import type { RunAnswer } from "../../contract/operations/runs.js";
import type { RunEvent } from "../../contract/run-events.js";
import { tryLock } from "../file-lock.js";
import { replaceFile } from "../replace-file.js";
import { readHeaders } from "./read-runs.js";
import { appendRecord, RUN_FORMAT, type RunHeader, readRecords, runFolder, runLock } from "./run-folder.js";

export type RunTask = Pick<RunHeader, "kind" | "title" | "repo" | "commit" | "model" | "fingerprint">;

export interface SavedRun {
  id: string;
  resumed: boolean;
  /** The value stored under a key, by this process or by an earlier one that was interrupted. */
  recall(key: string): unknown;
  /** Stores a value, and returns once it is on disk. */
  remember(key: string, value: unknown): void;
  record(event: RunEvent): void;
  /** Saves the answer and unlocks the run. With no answer, or one cut short by a limit, the run can be resumed. */
  close(answer?: RunAnswer): void;
}

/** Long enough to wait out a process that only tests the lock while it lists the runs. */
const LOCK_PATIENCE_MILLISECONDS = 1000;

export const journalEntry = z.object({ key: z.string(), value: z.unknown() });

/** Resumes the task's newest unfinished run for which `fits` returns true, or starts a new run. */
export function openSavedRun(
  home: string,
  task: RunTask,
  { fresh, fits = () => true }: { fresh: boolean; fits?: ((id: string) => boolean) | undefined },
): SavedRun {
  const resumable = (saved: RunHeader): boolean =>
    saved.fingerprint === task.fingerprint && saved.status === "unfinished" && fits(saved.id);
  const earlier = fresh ? undefined : readHeaders(home).headers.find(resumable);
  const id = earlier?.id ?? randomBytes(5).toString("hex");
  const startedAt = earlier?.startedAt ?? new Date().toISOString();
  const folder = runFolder(home, id);
  const file = (name: string): string => join(folder, name);

  function writeHeader(status: RunHeader["status"], verdict: RunHeader["verdict"]): void {
    const header: RunHeader = { format: RUN_FORMAT, id, ...task, startedAt, status, verdict };
    replaceFile(file("run.json"), `${JSON.stringify(header, null, 2)}\n`);
  }

  const lock = tryLock(runLock(folder), LOCK_PATIENCE_MILLISECONDS);
  if (!lock) {
    throw new EnvironmentError("busy", `Another process has just resumed run ${id}.`, "Wait for it, or add --fresh.");
  }
  writeHeader("running", null);
  // These files are cleared, since replaying the journal recreates them.
  writeFileSync(file("events.jsonl"), "");
  for (const name of ["result.json", "findings.md", "fix.patch"]) rmSync(file(name), { force: true });
  const journal = new Map(readRecords(file("journal.jsonl"), journalEntry).map(({ key, value }) => [key, value]));

  return {
    id,
    resumed: earlier !== undefined,
    recall: (key) => journal.get(key),
    remember(key, value) {
      appendRecord(file("journal.jsonl"), { key, value });
      journal.set(key, value);
    },
    record: (event) => appendFileSync(file("events.jsonl"), `${JSON.stringify(event)}\n`),
    close(answer) {
      const outcome = answer && "verdict" in answer ? answer : undefined;
      try {
        if (outcome) replaceFile(file("findings.md"), outcome.findings);
        if (outcome?.patch) replaceFile(file("fix.patch"), outcome.patch);
        if (answer) replaceFile(file("result.json"), JSON.stringify(answer));
        writeHeader(answer && !answer.stopped ? "finished" : "unfinished", outcome?.verdict ?? null);
      } finally {
        lock.release();
      }
    },
  };
}
