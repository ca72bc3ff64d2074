import type { z } from "zod";
import { CallerError } from "../contract/errors.js";
import type { RunInput } from "../contract/operations/run.js";
import type { Bisection, bisect, validate } from "../contract/operations/validation.js";
import type { Supervision } from "../contract/progress.js";
import { type Attendance, hasReproducer, type RunResult, type Validation } from "../contract/validation.js";
import { openRepository, resolveCommit } from "../data/git/repository.js";
import { diffWorktree } from "../data/git/worktree-diff.js";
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

/** The `run` operation. */
export async function runTarget(
  input: RunInput,
  context: ValidationContext,
  attendance: Attendance = {},
): Promise<RunResult> {
  const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);
  const isAttended = input.shell || input.gdb;
  if (isAttended && input.queue)
    throw refuse("--shell and --gdb need the guest on this machine.", "Leave out --queue.");
  const { path: repo } = await openRepository(context.repo);
  const commit = await resolveCommit(repo, input.rev ?? "HEAD");
  if (input.worktree && commit !== (await resolveCommit(repo, "HEAD")))
    throw refuse("--worktree lies over HEAD, and --rev names another commit.", "Leave out one of them.");

  const target = await requireTarget(input);
  if (isAttended && target.kind === "program")
    throw refuse("--shell and --gdb are for a guest.", "Give --config or --kernel.");
  if (input.shell && target.kind === "kernel") target.reproducer ??= "#!/bin/sh\n";
  if (!hasReproducer(target))
    throw refuse("There is no reproducer to run.", "Give --repro or --shell, or --run for a program.");

  const patches = [input.worktree ? await diffWorktree(repo) : "", input.patch ?? ""].filter(Boolean);
  const validator = await openValidator(context.home, input);
  return validator.run({ repo, commit, target, patches, trusted: true }, context, attendance).finally(validator.close);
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
