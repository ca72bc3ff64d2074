import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { AskAnswer, FixAnswer } from "../../contract/operations/research.js";
import type { RunEvent } from "../../contract/run-events.js";
import { replaceFile } from "../replace-file.js";
import { readHeaders } from "./read-runs.js";
import { heldHere, RUN_FORMAT, type RunHeader, readRecords, runFolder } from "./run-folder.js";

export type RunTask = Pick<RunHeader, "kind" | "title" | "repo" | "commit" | "model" | "fingerprint">;

export interface SavedRun {
  id: string;
  resumed: boolean;
  /** What was stored under a key, by this process or by one that was stopped. */
  recall(key: string): unknown;
  /** Stores a value, and returns once it is on disk. */
  remember(key: string, value: unknown): void;
  record(event: RunEvent): void;
  /** Without an answer, or with one that a limit cut short, the run can be resumed. */
  close(answer?: FixAnswer | AskAnswer): void;
}

const journalEntry = z.object({ key: z.string(), value: z.unknown() });

/** Takes up the newest unfinished run of the task, or starts one. */
export function openSavedRun(home: string, task: RunTask, { fresh }: { fresh: boolean }): SavedRun {
  const resumable = (saved: RunHeader): boolean =>
    saved.fingerprint === task.fingerprint && saved.status === "unfinished";
  const earlier = fresh ? undefined : readHeaders(home).headers.find(resumable);
  const id = earlier?.id ?? randomBytes(5).toString("hex");
  const startedAt = earlier?.startedAt ?? new Date().toISOString();
  const folder = runFolder(home, id);
  const file = (name: string): string => join(folder, name);

  function writeHeader(status: RunHeader["status"], verdict: RunHeader["verdict"]): void {
    const header: RunHeader = { format: RUN_FORMAT, id, ...task, startedAt, status, verdict, pid: process.pid };
    replaceFile(file("run.json"), `${JSON.stringify(header, null, 2)}\n`);
  }

  mkdirSync(folder, { recursive: true });
  writeHeader("running", null);
  heldHere.add(folder);
  // Replaying the journal makes all of these again.
  writeFileSync(file("events.jsonl"), "");
  for (const name of ["result.json", "findings.md", "fix.patch"]) rmSync(file(name), { force: true });
  const journal = new Map(readRecords(file("journal.jsonl"), journalEntry).map(({ key, value }) => [key, value]));

  return {
    id,
    resumed: earlier !== undefined,
    recall: (key) => journal.get(key),
    remember(key, value) {
      // The newline comes first, so that a record never continues a line that a kill cut short.
      appendFileSync(file("journal.jsonl"), `\n${JSON.stringify({ key, value })}`, { flush: true });
      journal.set(key, value);
    },
    record: (event) => appendFileSync(file("events.jsonl"), `${JSON.stringify(event)}\n`),
    close(answer) {
      heldHere.delete(folder);
      const outcome = answer && "verdict" in answer ? answer : undefined;
      if (outcome) replaceFile(file("findings.md"), outcome.findings);
      if (outcome?.patch) replaceFile(file("fix.patch"), outcome.patch);
      if (answer) replaceFile(file("result.json"), JSON.stringify(answer));
      writeHeader(answer && !answer.stopped ? "finished" : "unfinished", outcome?.verdict ?? null);
    },
  };
}
