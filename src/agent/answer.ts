import type { Case } from "../case/case.js";
import { takePatch } from "../case/edit.js";
import { conclude } from "../case/finish.js";
import { textOfReproducer } from "../case/target.js";
import { isFullyJudged } from "../case/validate.js";
import type { Conclusion } from "../contract/operations/case-finish.js";
import type { FixAnswer, FixInput } from "../contract/operations/research.js";
import { type Baseline, passes } from "../contract/validation.js";
import { NO_CHECKS } from "../patch/tree-scripts.js";
import { type Candidate, concernsOf, reviewConcerns, summaryOf } from "./candidates.js";
import { methodOf } from "./method.js";
import { reportOf } from "./report.js";
import type { AgentRun } from "./run.js";

export interface Findings {
  /** Best first. */
  candidates: Candidate[];
  /** A model's reason why no patch is needed. */
  conclusion?: Conclusion | undefined;
  explored: FixAnswer["explored"];
  baseline?: Baseline | undefined;
}

/** Finishes the case with the best result. The case keeps that patch as its edits, so anyone can go on from there. */
export async function answerOf(run: AgentRun, current: Case, input: FixInput, findings: Findings): Promise<FixAnswer> {
  const { candidates, explored, baseline } = findings;
  const [first] = candidates;
  // If the model concluded that no patch is needed, its earlier patches count as withdrawn.
  const stands = first && passes(first.validation) && first.trajectories.length > 0;
  const conclusion = stands ? undefined : findings.conclusion;
  const best = conclusion ? undefined : first;
  // A token or time limit may have ended the run before the best patch was run on the newest reproducer or kept test.
  const isJudged = best && (!current.saved.record.target || isFullyJudged(current.saved, best.diff));
  const concluded = conclusion ?? (isJudged && passes(best.validation) ? best.conclusion : undefined);
  const models = [...new Set([input.model, input.synthesisModel])].flatMap((model) => model ?? []);
  const provenance = { models, source: best?.source, concerns: best ? reviewConcerns(best) : [] };
  const options = { ...input, provenance, skipsTreeScripts: !methodOf(input).runsTreeScripts };
  const finished = await current.saved.holdingEdits(async () => {
    takePatch(current, best?.diff ?? "", best ? `took candidate ${best.number}` : "took no candidate");
    return concluded && conclude(current, concluded, options);
  });
  for (const note of [...(best?.validation.notes ?? []), ...(finished?.notes ?? [])]) run.note(note);
  if (best?.review?.objection) run.note("The review's objection to this patch still stands: see the findings.");

  const nothing =
    baseline?.reproduced === false
      ? { verdict: "not-reproduced" as const, summary: baseline.summary }
      : { verdict: "no-patch" as const, summary: "No candidate patch was found." };
  const unfinished = best &&
    !isJudged && { verdict: "unvalidated" as const, summary: "The best patch has not met every test." };
  const { verdict, summary } =
    finished ?? (best && passes(best.validation) && unfinished ? unfinished : (best?.validation ?? nothing));
  const { target, reproducerOrigin } = current.saved.record;
  const { checkpatch, maintainers } = finished ?? NO_CHECKS;
  return {
    verdict,
    summary,
    patch: finished?.patch ?? null,
    origin: best ? summaryOf(best).origin : null,
    concerns: best ? concernsOf(best) : [],
    title: current.triage.crash.title,
    findings: await reportOf(run, current, { verdict, summary, checkpatch, maintainers, best, conclusion, candidates }),
    checkpatch,
    maintainers,
    candidates: candidates.map(summaryOf),
    explored,
    ...run.outcome(),
    reach: best?.validation.reach,
    reproducer: reproducerOrigin && target && textOfReproducer(target),
    outcome: finished?.outcome,
  };
}
