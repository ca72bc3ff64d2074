import type { Baseline, BaselineRequest, Concern } from "../../contract/validation.js";
import { percent } from "../confidence.js";
import type { Run } from "../rig.js";

const ENDLESS_LOOP = /\bfor\s*\([^;()]*;\s*;|\bwhile\s*\(\s*(1|true)\s*\)|\bsleep\s*\(\s*\d{4,}/;

/** Reasons why these clean runs may prove less than they seem to. */
export function doubts(
  { target, crash }: BaselineRequest,
  baseline: Baseline,
  runs: Run[],
  confidence: number,
): Concern[] {
  const concerns: Concern[] = [];
  const status = runs.find((run) => run.status)?.status;
  if (status) {
    const message = `The reproducer exits with status ${status}, so it may no longer get as far as the crash.`;
    concerns.push({ kind: "reproducer-fails", message });
  }
  if (
    target.kind === "kernel" &&
    runs.some((run) => run.status === null) &&
    !ENDLESS_LOOP.test(target.reproducer ?? "")
  ) {
    const message = "The reproducer was still running when the time was up, and its source shows no endless loop.";
    concerns.push({ kind: "reproducer-timeout", message });
  }
  if (confidence < target.confidence) {
    const message = `These runs give ${percent(confidence)} confidence, short of ${percent(target.confidence)}.`;
    concerns.push({ kind: "low-confidence", message });
  }
  if (crash && (crash.function === null || baseline.crash?.function === null)) {
    const message = "The unpatched build's crash is of the reported kind, but there is no stack to compare.";
    concerns.push({ kind: "unconfirmed-crash", message });
  }
  return concerns;
}
