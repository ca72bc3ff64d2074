import type { z } from "zod";
import { CallerError } from "../contract/errors.js";
import type { RunInput } from "../contract/operations/run.js";
import type { Bisection, bisect, TargetOptions, validate } from "../contract/operations/validation.js";
import type { Scope } from "../contract/scope.js";
import { type Attendance, hasReproducer, type RunResult, type Validation } from "../contract/validation.js";
import type { WorkContext } from "../contract/work-context.js";
import { withConfiguredTarget } from "../data/configured.js";
import { findClone } from "../data/find-clone.js";
import { openRepository, resolveCommit } from "../data/git/repository.js";
import { diffWorktree } from "../data/git/worktree-diff.js";
import { requireCrashes } from "../parse/report/parse-report.js";
import { findCulprit } from "./bisect/bisect.js";
import { openValidator } from "./open-validator.js";
import { requireTarget } from "./read-target.js";

type LabContext = Pick<WorkContext, "home" | "cwd" | "signal" | "onProgress">;

/** The repository's folder, and the input with defaults filled in from its configured target. */
async function locate<Input extends TargetOptions & Scope & { target?: string | undefined }>(
  given: Input,
  context: LabContext,
): Promise<{ repo: string; input: Input }> {
  const { name, path } = await findClone(given.repo, context);
  return { repo: (await openRepository(path)).path, input: await withConfiguredTarget(given, name) };
}

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

async function baseCommit(repo: string, { rev, worktree }: Scope & { worktree: boolean }): Promise<string> {
  const commit = await resolveCommit(repo, rev ?? "HEAD");
  if (worktree && commit !== (await resolveCommit(repo, "HEAD")))
    throw refuse("--worktree lies over HEAD, and --rev names another commit.", "Leave out one of them.");
  return commit;
}

/** The uncommitted changes as a patch, with the commit that it applies to. */
export async function worktreePatch(scope: Scope, context: LabContext): Promise<{ patch: string; rev: string }> {
  const { path } = await openRepository((await findClone(scope.repo, context)).path);
  const rev = await baseCommit(path, { ...scope, worktree: true });
  const patch = await diffWorktree(path);
  if (!patch) throw refuse(`${path} has no uncommitted changes.`, "Edit its files, or give a patch.");
  return { patch, rev };
}

/** The `validate` operation. */
export async function runValidate(
  given: z.output<typeof validate.input>,
  context: LabContext & { trusted: boolean },
): Promise<Validation> {
  const { repo, input } = await locate(given, context);
  const commit = await resolveCommit(repo, input.rev ?? "HEAD");
  const target = await requireTarget(input);
  const crash = input.report === undefined ? undefined : requireCrashes(input.report)[0];
  const validator = await openValidator(context.home, input);
  const request = { repo, commit, target, crash, patch: input.patch, trusted: context.trusted };
  return validator.validate(request, context).finally(validator.close);
}

/** The `run` operation. */
export async function runTarget(given: RunInput, context: LabContext, attendance: Attendance = {}): Promise<RunResult> {
  const { repo, input } = await locate(given, context);
  const isAttended = input.shell || input.gdb;
  if (isAttended && input.queue)
    throw refuse("--shell and --gdb need the guest on this machine.", "Leave out --queue.");
  const commit = await baseCommit(repo, input);

  const target = await requireTarget(input);
  if (isAttended && target.kind === "program")
    throw refuse("--shell and --gdb are for a guest.", "Give --config or --kernel.");
  if (input.gdb && (input.probe ?? target.failAlloc ?? target.waitAt))
    throw refuse("--probe, --fail-alloc and --wait-at need the guest's debugger.", "Leave out them or --gdb.");
  if (input.shell && target.kind === "kernel") target.reproducer ??= "#!/bin/sh\n";
  if (!hasReproducer(target))
    throw refuse("There is no reproducer to run.", "Give --repro or --shell, or --run for a program.");

  const patches = [input.worktree ? await diffWorktree(repo) : "", input.patch ?? ""].filter(Boolean);
  const validator = await openValidator(context.home, input);
  return validator
    .run({ repo, commit, target, patches, probes: input.probe, trusted: true }, context, attendance)
    .finally(validator.close);
}

/** The `bisect` operation. A caller that has an index fills `input.suspect` from triage. */
export async function runBisect(given: z.output<typeof bisect.input>, context: LabContext): Promise<Bisection> {
  const { repo, input } = await locate(given, context);
  const good = await resolveCommit(repo, input.good);
  const bad = await resolveCommit(repo, input.bad);
  const suspects = await Promise.all((input.suspect ?? []).map((name) => resolveCommit(repo, name)));
  const target = await requireTarget(input);
  const crash = input.report === undefined ? undefined : requireCrashes(input.report)[0];
  const validator = await openValidator(context.home, input);
  return findCulprit(validator, { repo, good, bad, suspects, target, crash }, context).finally(validator.close);
}
