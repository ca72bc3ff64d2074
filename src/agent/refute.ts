import type { Case } from "../case/case.js";
import { takePatch } from "../case/edit.js";
import { keptTests } from "../case/kept-tests.js";
import { challengeOf, refuteCase } from "../case/refute.js";
import { validateCase } from "../case/validate.js";
import { CallerError } from "../contract/errors.js";
import type { RefuteAnswer, RefuteInput } from "../contract/operations/experiments.js";
import { passes } from "../contract/validation.js";
import { openSources } from "../lab/sources.js";
import type { Bytes } from "../parse/diff/bytes.js";
import { checkModels, inCaseRun } from "./case-run.js";
import { reviewPatch } from "./flows/review.js";
import { methodOf } from "./method.js";
import type { FixParts } from "./parts.js";
import { requireTarget } from "./reproduce.js";
import { modelNamed } from "./start-run.js";

/** Converts a patch, in any form that `validate` accepts, to one diff against the case's revision. */
async function diffOfPatch({ clone }: Case, patch: string): Promise<Bytes> {
  const sources = await openSources(clone.repository, clone.commit);
  try {
    const applied = await sources.apply(clone.commit, patch);
    if ("tree" in applied) return await sources.diff(clone.commit, applied.tree);
    const problem = `The patch does not apply to ${clone.commit.slice(0, 12)}: ${applied.refusal.split("\n")[0]}.`;
    throw new CallerError("bad-input", problem, "Give --rev the revision that it was made for.");
  } finally {
    await sources.close();
  }
}

/** Puts a patch in a case, and lets the lab and then a model look for a test that it fails. */
export function runRefute(input: RefuteInput, parts: FixParts): Promise<RefuteAnswer> {
  requireTarget(parts);
  return inCaseRun({ kind: "refute", subject: input.patch }, input, parts, async (run, current) => {
    const modelName = input.model;
    const author = modelName && { run, modelName, model: modelNamed(modelName, run.settings, parts), trajectory: 1 };
    await checkModels(run, author ? [author] : []);
    const diff = await diffOfPatch(current, input.patch);
    takePatch(current, diff, "took the patch");
    const first = await validateCase(current);
    const subject = /^Subject: (.*)/m.exec(input.patch)?.[1] ?? "";
    const candidate = {
      number: 1,
      diff,
      validation: first,
      conclusion: { outcome: "patch" as const, subject, explanation: "" },
    };
    const method = { ...methodOf(run.settings), experiments: true };
    const review = await run.withinLimits(async () => {
      if (passes(first) && author) return reviewPatch({ run, current, method, author }, candidate);
      if (passes(first)) await refuteCase(current, {});
      return undefined;
    });

    const validation = await validateCase(current).catch(() => first);
    const challenge = challengeOf(current);
    const failed = ["still-crashes", "different-crash", "tests-failed"].includes(validation.verdict);
    if (!passes(validation) && !failed) {
      throw new CallerError(
        "bad-input",
        `The patch cannot be tried: ${validation.summary}`,
        "`validate` shows the log.",
      );
    }
    const tests = keptTests(current.saved).map(({ check }) => check);
    return {
      ...challenge,
      refuted: challenge.refuted || failed,
      validation,
      tests,
      review: review ?? null,
      ...run.outcome(),
    };
  });
}
