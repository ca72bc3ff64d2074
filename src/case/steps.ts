import { CallerError } from "../contract/errors.js";
import type { CaseStep, StepDetail } from "../contract/operations/case.js";
import { describeOutcome } from "../contract/run-events.js";
import type { Entry, SavedCase, Step } from "../data/cases/saved-case.js";
import { textOf } from "../parse/diff/bytes.js";
import { diffOfVerdict } from "./validate.js";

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

/** The log entries that are shown as steps. The log is append-only, so a step's number never changes. */
const toldEntries = (saved: SavedCase): Entry[] => saved.entries().filter(({ step }) => describeStep(step));

/** The case itself lists every trajectory's steps, and a trajectory only its own. */
export function stepsOf(saved: SavedCase): CaseStep[] {
  return toldEntries(saved).flatMap(({ at, trajectory, step }, index) => {
    if (saved.trajectory !== 0 && trajectory !== saved.trajectory) return [];
    const whose = trajectory === saved.trajectory ? "" : `(trajectory ${trajectory}) `;
    return { number: index + 1, at, type: step.type, trajectory, text: whose + describeStep(step) };
  });
}

export function detailOf(saved: SavedCase, number: number): StepDetail {
  const step = toldEntries(saved)[number - 1]?.step;
  if (!step) {
    throw new CallerError("not-found", `Case ${saved.id} has no step ${number}.`, "`faultline case show` lists them.");
  }
  switch (step.type) {
    case "edit":
      return { diff: textOf(step.diff) };
    case "experiment":
      return { source: step.source, probes: step.probes, approach: step.approach, ...saved.readConsole(step.console) };
    case "trial":
      return saved.readConsole(step.console);
    case "test":
      return { source: step.check.source };
    case "verdict":
      return { validation: step.validation, diff: textOf(diffOfVerdict(saved, step.key)) };
    case "finish":
      return { explanation: step.conclusion.explanation };
    default:
      return {};
  }
}
