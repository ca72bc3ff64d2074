import type { Case } from "../case/case.js";
import { subjectFor } from "../case/finish.js";
import { validateCase } from "../case/validate.js";
import type { Conclusion } from "../contract/operations/case-finish.js";
import type { CandidateSummary } from "../contract/operations/research.js";
import type { Review } from "../contract/run-events.js";
import { type Concern, passes, type Validation, type Verdict } from "../contract/validation.js";
import { digest } from "../data/digest.js";
import { type Bytes, textOf } from "../parse/diff/bytes.js";
import { essenceOf } from "../patch/changes.js";
import type { Source } from "../patch/message.js";
import type { AgentRun } from "./run.js";

export interface Candidate {
  number: number;
  diff: Bytes;
  /** A hash that is the same for patches that differ only in comments or layout. */
  essence: string;
  validation: Validation;
  /** The commit message. Until a model finishes with this patch, the subject is made from the crash's title. */
  conclusion: Conclusion & { subject: string };
  source?: Source | undefined;
  review?: Review | undefined;
  /** The trajectories that ended with this patch as their best. */
  trajectories: number[];
}

const BEST_FIRST: Verdict[] = [
  "crash-gone",
  "unvalidated",
  "tests-failed",
  "different-crash",
  "still-crashes",
  "boot-failed",
  "build-failed",
  "does-not-apply",
  "not-reproduced",
];
/** Concerns about the patch itself, which another patch might not raise. */
const OF_THE_PATCH: Concern["kind"][] = [
  "masking",
  "path-not-reached",
  "reproducer-fails",
  "reproducer-timeout",
  "new-warning",
  "refuted",
];

export const flawsOf = ({ concerns }: Validation): Concern[] =>
  concerns.filter(({ kind }) => OF_THE_PATCH.includes(kind));

export function ranked(candidates: Candidate[]): Candidate[] {
  function standing({ validation, review, trajectories, essence, diff, source }: Candidate): number[] {
    const votes = candidates.flatMap((other) => (other.essence === essence ? other.trajectories : []));
    return [
      BEST_FIRST.indexOf(validation.verdict),
      // A failed test outweighs a reviewer's opinion.
      validation.concerns.filter(({ kind }) => kind === "refuted").length,
      // A patch that no trajectory ended with was abandoned by its author, so it ranks lower.
      Number(trajectories.length === 0),
      flawsOf(validation).length,
      Number(review?.judgement === "hides-symptom"),
      Number(Boolean(review?.objection)),
      Number(review?.judgement !== "removes-cause"),
      -votes.length,
      // A model's shorter patch wins. Reverts and later fixes keep triage's order.
      source || trajectories.length === 0 ? 0 : diff.split("\n").length,
    ];
  }
  return candidates.toSorted((a, b) => {
    const other = standing(b);
    return standing(a).reduce((order, value, index) => order || value - (other[index] ?? 0), 0);
  });
}

export function reviewConcerns({ review }: Candidate): Concern[] {
  if (review?.judgement !== "hides-symptom") return [];
  return [{ kind: "masking", message: "The review found that it only hides the symptom." }];
}

export const concernsOf = (candidate: Candidate): Concern[] => [
  ...candidate.validation.concerns,
  ...reviewConcerns(candidate),
];

export function summaryOf(candidate: Candidate): CandidateSummary {
  const { number, trajectories, source, conclusion, diff, validation, review = null } = candidate;
  return {
    number,
    trajectories,
    origin: source?.origin ?? "model",
    source: source ? { sha: source.sha, subject: source.subject, date: source.date, author: source.name } : null,
    subject: conclusion.subject,
    diff: textOf(diff),
    verdict: validation.verdict,
    concerns: concernsOf(candidate),
    review,
  };
}

/** Gives a candidate the message that a model wrote, with citations that do not exist removed from the subject. */
export async function adopt(current: Case, candidate: Candidate, conclusion: Conclusion): Promise<void> {
  candidate.conclusion = { ...conclusion, subject: await subjectFor(current, conclusion.subject ?? "") };
}

/** Every patch that a run has validated. */
export class Candidates {
  readonly all: Candidate[] = [];
  private readonly byDiff = new Map<Bytes, Promise<Candidate>>();

  constructor(private readonly run: AgentRun) {}

  /** Validates a case's current edits. A patch with a `source` is the repository's own code, and so is trusted. */
  async submit(current: Case, known: { subject?: string; source?: Source } = {}): Promise<Candidate> {
    const diff = current.saved.diff();
    const earlier = this.byDiff.get(diff);
    if (earlier) return this.update(current, await earlier);
    const candidate = this.validate(current, diff, known);
    this.byDiff.set(diff, candidate);
    return candidate;
  }

  /** Validates a passing candidate again, against any reproducer and tests that the case has gained since. */
  async update(current: Case, candidate: Candidate): Promise<Candidate> {
    const { number, diff, source, validation: before } = candidate;
    if (!passes(before)) return candidate;
    candidate.validation = await validateCase(current, source !== undefined, diff);
    const { verdict, summary, concerns } = candidate.validation;
    if (verdict !== before.verdict || concerns.length !== before.concerns.length)
      this.run.emit({ type: "verdict", candidate: number, verdict, summary, concerns });
    return candidate;
  }

  private async validate(current: Case, diff: Bytes, known: { subject?: string; source?: Source }): Promise<Candidate> {
    const { run } = this;
    const { trajectory, record } = current.saved;
    const { title } = current.triage.crash;
    const { subject = `mend ${title}`.slice(0, 200), source } = known;
    const number = this.byDiff.size + 1;
    run.emit({
      type: "candidate",
      trajectory,
      candidate: number,
      origin: source?.origin ?? "model",
      subject,
      diff: textOf(diff),
    });
    if (record.target) run.emit({ type: "phase", trajectory, phase: "validation" });
    const validation = await validateCase(current, source !== undefined);
    const { verdict, summary, concerns } = validation;
    run.emit({ type: "verdict", candidate: number, verdict, summary, concerns });

    const essence = digest((await current.changes()).map(({ path, after }) => [path, essenceOf(path, after)]));
    const explanation = "The model wrote no message for this patch.";
    const conclusion = { outcome: "patch" as const, subject, explanation };
    const candidate = { number, diff, essence, validation, conclusion, source, trajectories: [] };
    this.all.push(candidate);
    return candidate;
  }
}
