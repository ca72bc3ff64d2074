import { join } from "node:path";
import { CallerError } from "../../contract/errors.js";
import { triage } from "../../contract/operations/crash.js";
import type { Verdict } from "../../contract/validation.js";
import { digest } from "../digest.js";
import { readRun } from "../runs/read-runs.js";
import { readRecords, runFolder, runIds } from "../runs/run-folder.js";
import { journalEntry } from "../runs/saved-run.js";
import { caseIds, SavedCase } from "./saved-case.js";

/** The verdicts that are reached only by running the reproducer on the patched build. */
const AFTER_RUNS: Verdict[] = ["still-crashes", "different-crash", "tests-failed", "crash-gone"];

/** `name` is an id or the start of one, and may end in a trajectory's number, as in `3f9c.2`. */
export function findCase(home: string, name: string): SavedCase {
  const [start = "", trajectory = 0] = name.split(".");
  const cases = caseIds(home);
  const [id, other] = [...new Set([...cases, ...runIds(home)])].filter((known) => known.startsWith(start));
  if (!id || other) {
    const problem = id ? `Several cases start with "${start}".` : `There is no case "${start}".`;
    throw new CallerError("not-found", problem, "`faultline case list` lists them.");
  }
  const found = (cases.includes(id) ? SavedCase.read(home, id) : caseOfRun(home, id)).ofTrajectory(Number(trajectory));
  if (found.trajectory === 0 || found.ownSteps().length > 0) return found;
  throw new CallerError("not-found", `Case ${id} has no trajectory ${trajectory}.`, `Name the case as ${id}.`);
}

/** Creates a case from a run of release 0.1.0, which had no cases. It has no target, since such a run saved none. */
function caseOfRun(home: string, id: string): SavedCase {
  const { kind, startedAt, result } = readRun(home, { id });
  const [first] = readRecords(join(runFolder(home, id), "journal.jsonl"), journalEntry);
  const { data: triaged } = triage.output.safeParse(first?.value);
  if (kind !== "fix" || !triaged) {
    throw new CallerError("not-found", `Run ${id} holds no crash.`, `Read it with \`faultline runs show ${id}\`.`);
  }
  const saved = new SavedCase(home, id, { openedAt: startedAt, triage: triaged, laterFixes: true, machine: {} });
  const candidates = result && "candidates" in result ? result.candidates : [];
  for (const { number, subject, diff, verdict } of candidates.toSorted((a, b) => a.number - b.number)) {
    if (AFTER_RUNS.includes(verdict)) saved.append({ type: "attempt", key: digest(diff) });
    saved.append({ type: "experiment", summary: `candidate ${number} of the run, "${subject}": ${verdict}` });
  }
  const [best] = candidates;
  if (best) {
    const diff = Buffer.from(best.diff).toString("latin1");
    saved.append({ type: "edit", diff, summary: `took candidate ${best.number}` });
  }
  return saved.save();
}
