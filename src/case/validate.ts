import { passes, type Validation } from "../contract/validation.js";
import type { SavedCase } from "../data/cases/saved-case.js";
import { digest } from "../data/digest.js";
import { confidenceForPatch, percent } from "../lab/confidence.js";
import { type Bytes, portablePatch } from "../parse/diff/bytes.js";
import type { Case } from "./case.js";
import { runKeptTests, untriedTests, withTrials } from "./kept-tests.js";
import { requestOf, requireEdits } from "./target.js";

const keyOf = ({ record }: SavedCase, diff: Bytes): string => digest([record.target, diff]);

function latestVerdicts(saved: SavedCase): Map<string, Validation> {
  return new Map(saved.entries().flatMap(({ step }) => (step.type === "verdict" ? [[step.key, step.validation]] : [])));
}

/** The verdict on exactly these edits, if they have one. */
export function verdictOn(saved: SavedCase, diff: Bytes): Validation | undefined {
  const validation = latestVerdicts(saved).get(keyOf(saved, diff));
  return validation && withTrials(saved, diff, validation);
}

/** The edits that a verdict was given on. It is empty if the case's target has changed since. */
export function diffOfVerdict(saved: SavedCase, key: string): Bytes {
  const diffs = saved.entries().flatMap(({ step }) => (step.type === "edit" ? step.diff : []));
  return diffs.find((diff) => keyOf(saved, diff) === key) ?? "";
}

export const isFullyJudged = (saved: SavedCase, diff: Bytes): boolean =>
  verdictOn(saved, diff) !== undefined && untriedTests(saved, diff).length === 0;

/**
 * The number of the next validation attempt. Attempts whose patch never ran do not count, but a cancelled one does,
 * since its runs may have been seen.
 */
function nextNumber(saved: SavedCase): number {
  const steps = saved.entries().map(({ step }) => step);
  const neverRan = steps.filter((step) => step.type === "verdict" && step.validation.patched === null);
  return 1 + steps.filter(({ type }) => type === "attempt").length - neverRan.length;
}

function untested(commit: string): Validation {
  const summary = "No target was given, so the patch was neither built nor run.";
  const nothing = { baseline: null, patched: null, confidence: null, tests: null, sandboxed: false, seconds: 0 };
  return { verdict: "unvalidated", summary, commit, concerns: [], log: "", notes: [], ...nothing };
}

/**
 * Validates the edits. So that retrying cannot win a pass by luck, the same edits keep their verdict, and each new
 * patch has to reach a higher confidence. `trusted` is for a patch that is the repository's own code.
 */
export async function validateCase(current: Case, trusted = false, diff = requireEdits(current)): Promise<Validation> {
  const { saved, parts } = current;
  if (!saved.record.target) return untested(current.triage.commit);
  const key = keyOf(saved, diff);

  async function judge(): Promise<Validation> {
    const known = verdictOn(saved, diff);
    // `not-reproduced` says nothing about the patch, so it is not reused.
    if (known && known.verdict !== "not-reproduced") return known;
    const { target, ...request } = requestOf(current);
    const nth = nextNumber(saved);
    const confidence = target.runs ? target.confidence : confidenceForPatch(nth, target.confidence);
    const lab = await parts.lab();
    saved.append({ type: "attempt", key });
    const patch = portablePatch(diff);
    const validation = await lab.validate({ ...request, target: { ...target, confidence }, patch, trusted }, parts);
    if (validation.patched && confidence > target.confidence) {
      validation.notes.push(
        `This is patch ${nth} for this crash. So that none passes by luck, it needs a confidence of ${percent(confidence)}.`,
      );
    }
    saved.append({ type: "verdict", key, validation });
    return verdictOn(saved, diff) ?? validation;
  }
  async function judgeAndTest(): Promise<Validation> {
    const validation = await judge();
    if (passes(validation)) await runKeptTests(current, diff);
    return verdictOn(saved, diff) ?? validation;
  }
  return saved.exclusively("validation", judgeAndTest, parts.signal);
}
