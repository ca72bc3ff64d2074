import type { Triage } from "../contract/operations/crash.js";
import type { FixInput } from "../contract/operations/research.js";
import { type Baseline, type BaselineRequest, type Validation, validation } from "../contract/validation.js";
import { confidenceForPatch } from "../lab/confidence.js";
import type { FixParts } from "./parts.js";
import type { Run } from "./run.js";

/** What every part of one `fix` works from. */
export interface FixTask extends Pick<FixParts, "repository" | "target" | "validator" | "onProgress"> {
  run: Run;
  input: FixInput;
  triage: Triage;
  /** The target has a reproducer. */
  reproduces: boolean;
  /** The patches that the reproducer has run on. */
  tested: Set<string>;
}

function requestOf({ repository, run, target, triage, input }: FixTask): BaselineRequest | undefined {
  // With no model, every patch is the repository's own code.
  return target && { repo: repository, commit: run.scope.commit, target, crash: triage.crash, trusted: !input.model };
}

/** What the reproducer does without a patch; undefined if there is none. */
export async function takeBaseline(task: FixTask): Promise<Baseline | undefined> {
  const { run, validator, onProgress } = task;
  const request = requestOf(task);
  if (!request || !task.reproduces) return undefined;
  run.emit({ type: "phase", trajectory: 0, phase: "validation" });
  return validator.baseline(request, { signal: run.signal, onProgress });
}

export async function validateDiff(task: FixTask, diff: string): Promise<Validation> {
  const { run, validator, onProgress } = task;
  const request = requestOf(task);
  if (!request) {
    const summary = "No target was given, so the patch was neither built nor run.";
    const nothing = { baseline: null, patched: null, confidence: null, tests: null, sandboxed: false, seconds: 0 };
    return { verdict: "unvalidated", summary, commit: run.scope.commit, concerns: [], log: "", notes: [], ...nothing };
  }
  const { target } = request;
  const confidence = target.runs ? target.confidence : confidenceForPatch(task.tested.size + 1, target.confidence);
  const result = await run.once(["validate", target, diff], validation, () =>
    validator.validate(
      { ...request, target: { ...target, confidence }, patch: diff },
      { signal: run.signal, onProgress },
    ),
  );
  if (result.patched) task.tested.add(diff);
  return result;
}
