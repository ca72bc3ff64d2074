import type { CaseInput, CaseOutput } from "../contract/cases.js";
import { FaultlineError } from "../contract/errors.js";
import type { CaseSummary } from "../contract/operations/case.js";
import { foreignCursor } from "../contract/scope.js";
import { hasReproducer, takesTests, type Validation } from "../contract/validation.js";
import { type CaseRecord, caseIds, SavedCase } from "../data/cases/saved-case.js";
import { textOf } from "../parse/diff/bytes.js";
import { pathsOf } from "../patch/changes.js";
import { detailOf, stepsOf } from "./steps.js";
import { verdictOn } from "./validate.js";

/** The verdict on the edits as they are, with the concerns that a review added to the lab's. */
function standingVerdict(saved: SavedCase): Validation | undefined {
  const validation = verdictOn(saved, saved.diff());
  const ofReview = saved.standingFinish()?.provenance.concerns ?? [];
  return validation && { ...validation, concerns: [...validation.concerns, ...ofReview] };
}

export function summaryOf(saved: SavedCase): CaseSummary {
  const { triage, openedAt } = saved.record;
  const diff = saved.diff();
  const validation = standingVerdict(saved);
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

function targetOf({ target, targetName }: CaseRecord): CaseOutput<"case-show">["target"] {
  if (!target) return null;
  return {
    name: targetName ?? null,
    kind: target.kind,
    hasReproducer: hasReproducer(target),
    takesTests: takesTests(target),
  };
}

export function viewOf(
  saved: SavedCase,
  { step, triage }: Partial<CaseInput<"case-show">> = {},
): CaseOutput<"case-show"> {
  const finish = saved.standingFinish();
  return {
    ...summaryOf(saved),
    target: targetOf(saved.record),
    steps: stepsOf(saved),
    diff: textOf(saved.diff()),
    validation: standingVerdict(saved) ?? null,
    explanation: finish?.conclusion.explanation ?? null,
    patch: finish?.patch ?? null,
    detail: step === undefined ? undefined : detailOf(saved, step),
    triage: triage ? saved.record.triage : undefined,
    notes: [],
  };
}

/** Lists the cases, newest first. An unreadable case is reported in `notes`, and does not fail the listing. */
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
