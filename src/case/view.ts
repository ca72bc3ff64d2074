import type { CaseInput, CaseOutput } from "../contract/cases.js";
import { FaultlineError } from "../contract/errors.js";
import type { CaseSummary } from "../contract/operations/case.js";
import { describeOutcome } from "../contract/run-events.js";
import { foreignCursor } from "../contract/scope.js";
import { caseIds, SavedCase, type Step } from "../data/cases/saved-case.js";
import { pathsOf } from "../patch/changes.js";
import { verdictOn } from "./validate.js";

export function summaryOf(saved: SavedCase): CaseSummary {
  const { triage, openedAt } = saved.record;
  const diff = saved.diff();
  const validation = verdictOn(saved, diff);
  const outcome = saved.standingFinish()?.conclusion.outcome ?? null;
  return {
    case: saved.id,
    title: triage.crash.title,
    repo: triage.repo,
    commit: triage.commit,
    openedAt,
    edited: pathsOf(diff),
    verdict: validation?.verdict ?? (outcome === "patch" ? "unvalidated" : null),
    concernCount: validation?.concerns.length ?? 0,
    outcome,
  };
}

export function describeStep(step: Step): string | undefined {
  switch (step.type) {
    case "edit":
    case "experiment":
      return step.summary;
    case "verdict":
      return `validate: ${describeOutcome(step.validation)}: ${step.validation.summary}`;
    case "trial":
      if (step.refutation) return `refute: ${step.refutation.message}`;
      return step.passed ? `refute: ${step.test} passed` : undefined;
    case "withdrawal":
      return "withdrew a test, for a corrected one with the same claim";
    case "test":
      return "kept that test for every later patch";
    case "finish":
      return `finish: ${step.conclusion.outcome}`;
    case "undo":
      return "undo";
    case "reset":
    case "attempt":
      return undefined;
  }
}

export function viewOf(saved: SavedCase): CaseOutput<"case-show"> {
  const steps = saved.entries().flatMap(({ at, trajectory, step }) => {
    const text = describeStep(step);
    const whose = trajectory === saved.trajectory ? "" : `(trajectory ${trajectory}) `;
    return text && (saved.trajectory === 0 || !whose) ? { at, text: whose + text } : [];
  });
  return { ...summaryOf(saved), steps, patch: saved.standingFinish()?.patch ?? null, notes: [] };
}

/** A case that cannot be read is named in `notes`, and hides no other. */
export function listCases(home: string, { limit, cursor }: CaseInput<"case-list">): CaseOutput<"case-list"> {
  const notes: string[] = [];
  const all = caseIds(home).flatMap((id) => {
    try {
      return SavedCase.read(home, id);
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      notes.push(error.message);
      return [];
    }
  });
  all.sort((a, b) => b.record.openedAt.localeCompare(a.record.openedAt));
  const start = all.findIndex(({ id }) => id === cursor) + 1;
  if (cursor !== undefined && start === 0) throw foreignCursor();
  const results = all.slice(start, limit ? start + limit : undefined).map(summaryOf);
  const truncated = start + results.length < all.length;
  return { results, truncated, next: (truncated && results.at(-1)?.case) || null, notes };
}
