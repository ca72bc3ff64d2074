import type { CandidateSummary } from "../contract/operations/research.js";
import type { Origin, Review } from "../contract/run-events.js";
import type { Concern, Validation, Verdict } from "../contract/validation.js";
import type { CommitText } from "../data/git/commit-text.js";
import { type FixTask, validateDiff } from "./fix-task.js";
import { diffOf, essenceOf, type FileChange } from "./patch/changes.js";
import { abridge, quoted } from "./prompts.js";
import { digest } from "./run.js";

export interface Draft {
  origin: Origin;
  changes: FileChange[];
  subject: string;
  explanation: string;
  hypothesis: string;
  /** The commit that the model blames, unchecked. */
  fixes?: string | undefined;
  /** The commit that was applied or reverted, and the files of it that were not. */
  source?: CommitText & { sha: string; leftOut: string[] };
  /** The trajectory's findings and the files that it read. */
  research?: { findings: string; files: string[] };
}

export interface Candidate extends Draft {
  number: number;
  diff: string;
  validation: Validation;
  review?: Review | undefined;
  /** The attempts whose best patch this is. */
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
];

export const passes = ({ verdict }: Validation): boolean => verdict === "crash-gone" || verdict === "unvalidated";

export const flawsOf = ({ concerns }: Validation): Concern[] =>
  concerns.filter(({ kind }) => OF_THE_PATCH.includes(kind));

/** Why a candidate will not do, in words for the model; undefined if it will. */
export function objectionTo({ validation, review, diff }: Candidate): string | undefined {
  const { verdict, summary, log } = validation;
  const flaws = flawsOf(validation).map(({ kind, message }) => `Concern (${kind}): ${message}`);
  const reviewed = review?.objection ?? (review?.judgement === "hides-symptom" ? review.reasoning : undefined);
  if (passes(validation) && flaws.length === 0 && !reviewed) return undefined;
  return [
    quoted("diff", abridge(diff, 8000)),
    `Validation says ${verdict}: ${summary}`,
    ...flaws,
    passes(validation) ? "" : quoted("log", abridge(log, 8000, 0.7)),
    reviewed && `A reviewer objects: ${reviewed}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function standing({ validation, review, trajectories, diff, origin }: Candidate): number[] {
  return [
    BEST_FIRST.indexOf(validation.verdict),
    Number(review?.judgement === "hides-symptom"),
    flawsOf(validation).length,
    Number(Boolean(review?.objection)),
    Number(review?.judgement !== "removes-cause"),
    -trajectories.length,
    // History's candidates keep triage's order.
    origin === "model" ? diff.split("\n").length : 0,
  ];
}

export function ranked(candidates: Candidate[]): Candidate[] {
  return candidates.toSorted((a, b) => {
    const other = standing(b);
    return standing(a).reduce((order, value, index) => order || value - (other[index] ?? 0), 0);
  });
}

/** The validator's concerns, and the review's. */
export function concernsOf({ validation, review }: Candidate): Concern[] {
  if (review?.judgement !== "hides-symptom") return validation.concerns;
  return [...validation.concerns, { kind: "masking", message: "The review found that it only hides the symptom." }];
}

export function summaryOf(candidate: Candidate): CandidateSummary {
  const { number, trajectories, origin, source, subject, diff, validation, review = null } = candidate;
  const commit = source ? { sha: source.sha, subject: source.subject, date: source.date, author: source.name } : null;
  const concerns = concernsOf(candidate);
  return { number, trajectories, origin, source: commit, subject, diff, verdict: validation.verdict, concerns, review };
}

/** A run's patches. Those that differ only in comments or layout are one, and are validated once. */
export class Candidates {
  private readonly byEssence = new Map<string, Candidate>();

  constructor(private readonly task: FixTask) {}

  get all(): Candidate[] {
    return [...this.byEssence.values()];
  }

  async submit(draft: Draft, trajectory: number): Promise<Candidate> {
    const { run } = this.task;
    const key = digest(draft.changes.map(({ path, after }) => `${path}\n${essenceOf(path, after)}`).sort());
    const same = this.byEssence.get(key);
    if (same) {
      run.emit({ type: "note", text: `The same patch as candidate ${same.number}.` });
      return same;
    }
    const number = this.byEssence.size + 1;
    const diff = await diffOf(draft.changes);
    run.emit({ type: "candidate", trajectory, candidate: number, origin: draft.origin, subject: draft.subject, diff });
    if (this.task.target) run.emit({ type: "phase", trajectory, phase: "validation" });
    const validation = await validateDiff(this.task, diff);
    const { verdict, summary, concerns } = validation;
    run.emit({ type: "verdict", candidate: number, verdict, summary, concerns });
    const candidate = { ...draft, number, diff, validation, review: undefined, trajectories: [] };
    this.byEssence.set(key, candidate);
    return candidate;
  }
}
