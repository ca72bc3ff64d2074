import { prompt, quoted } from "../../case/prompts.js";
import type { EvalFixInput } from "../../contract/operations/eval-fix.js";
import type { FixAnswer } from "../../contract/operations/research.js";
import type { BaselineRequest, Target } from "../../contract/validation.js";
import { digest } from "../../data/digest.js";
import { parseReport } from "../../parse/report/parse-report.js";
import type { FixParts } from "../parts.js";
import { modelNamed } from "../start-run.js";

type Parts = Omit<FixParts, "target">;

export function withoutReproducer(target: Target): Target {
  const unforced = { ...target, failAlloc: undefined, waitAt: undefined };
  return unforced.kind === "kernel"
    ? { ...unforced, reproducer: undefined, files: undefined }
    : { ...unforced, input: undefined };
}

/** Validates each trajectory's final patch with the task's withheld reproducer, and returns the updated answer. */
export async function judgeAgain(
  answer: FixAnswer,
  request: BaselineRequest,
  report: string,
  parts: Parts,
): Promise<FixAnswer> {
  const [crash] = parseReport(report);
  const candidates = [...answer.candidates];
  for (const [index, candidate] of candidates.entries()) {
    if (index > 0 && candidate.trajectories.length === 0) continue;
    const { verdict, concerns } = await parts.validator.validate({ ...request, crash, patch: candidate.diff }, parts);
    candidates[index] = { ...candidate, verdict, concerns };
  }
  const { verdict, concerns } = candidates[0] ?? answer;
  return { ...answer, verdict, concerns, candidates };
}

/** Asks a model whether two patches fix the same cause in the same place. It is not told who wrote which. */
export async function labelMatch(input: EvalFixInput, parts: Parts, report: string, diffs: string[]): Promise<boolean> {
  const model = modelNamed(input.matchModel ?? "", { ...input, laterFixes: false, fresh: false }, parts);
  const unsigned = diffs.map((diff) =>
    diff.slice(Math.max(0, diff.search(/^(diff --git|---) /m))).replace(/^index .*\n/gm, ""),
  );
  const patches = unsigned.sort((a, b) => digest(a).localeCompare(digest(b))).map((diff) => quoted("patch", diff));
  const messages = [{ role: "user" as const, text: [quoted("crash", report), ...patches].join("\n\n") }];
  const reply = await model.complete({ instructions: prompt("match"), messages, tools: [] }, { signal: parts.signal });
  return /\bsame\W*$/i.test(reply.text.trim());
}
