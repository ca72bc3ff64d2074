import type { z } from "zod";
import type { Bisection, bisect, validate } from "../contract/operations/validation.js";
import type { Supervision } from "../contract/progress.js";
import type { Validation } from "../contract/validation.js";
import { openRepository, resolveCommit } from "../data/git/repository.js";
import { requireCrashes } from "../parse/report/parse-report.js";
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
  try {
    return await validator.validate(
      { repo, commit, target, crash, patch: input.patch, trusted: context.trusted },
      context,
    );
  } finally {
    await validator.close();
  }
}

/** The `bisect` operation. Whoever has an index fills `input.suspect` from triage. */
export async function runBisect(input: z.output<typeof bisect.input>, context: ValidationContext): Promise<Bisection> {
  await openValidator(context.home, input);
  throw new Error("unreachable");
}
