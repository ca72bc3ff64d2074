import type { z } from "zod";
import type { Bisection, bisect, validate } from "../contract/operations/validation.js";
import type { Supervision } from "../contract/progress.js";
import type { Validation } from "../contract/validation.js";
import { openRepository, resolveCommit } from "../data/git/repository.js";
import { requireCrashes } from "../parse/report/parse-report.js";
import { findCulprit } from "./bisect/bisect.js";
import { openValidator } from "./open-validator.js";
import { requireTarget } from "./read-target.js";

export interface ValidationContext extends Supervision {
  home: string;
  /** The repository's folder: `input.repo`, resolved. */
  repo: string;
}

/** The `validate` operation. A named target must already be laid under the input's own options. */
export async function runValidate(
  input: z.output<typeof validate.input>,
  context: ValidationContext & { trusted: boolean },
): Promise<Validation> {
  const { path: repo } = await openRepository(context.repo);
  const commit = await resolveCommit(repo, input.rev ?? "HEAD");
  const target = await requireTarget(input);
  const crash = input.report === undefined ? undefined : requireCrashes(input.report)[0];
  const validator = await openValidator(context.home, input);
  const request = { repo, commit, target, crash, patch: input.patch, trusted: context.trusted };
  return validator.validate(request, context).finally(validator.close);
}

/** The `bisect` operation. Whoever has an index fills `input.suspect` from triage. */
export async function runBisect(input: z.output<typeof bisect.input>, context: ValidationContext): Promise<Bisection> {
  const { path: repo } = await openRepository(context.repo);
  const good = await resolveCommit(repo, input.good);
  const bad = await resolveCommit(repo, input.bad);
  const suspects = await Promise.all((input.suspect ?? []).map((name) => resolveCommit(repo, name)));
  const target = await requireTarget(input);
  const crash = input.report === undefined ? undefined : requireCrashes(input.report)[0];
  const validator = await openValidator(context.home, input);
  return findCulprit(validator, { repo, good, bad, suspects, target, crash }, context).finally(validator.close);
}
