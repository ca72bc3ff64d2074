import { CallerError } from "../contract/errors.js";
import {
  type Baseline,
  type BaselineRequest,
  type Compilation,
  hasReproducer,
  type RunResult,
} from "../contract/validation.js";
import { type Bytes, portablePatch } from "../parse/diff/bytes.js";
import type { Case } from "./case.js";

/** A case's edits may be anyone's, so the lab does not trust them. */
export function requestOf({ saved, clone, triage }: Case): BaselineRequest {
  const { target } = saved.record;
  if (target) return { repo: clone.repository, commit: clone.commit, target, crash: triage.crash, trusted: false };
  throw new CallerError("bad-input", "This case has no target to build.", "Give it one, as with `target`.");
}

export function requireEdits({ saved }: Case): Bytes {
  const diff = saved.diff();
  if (diff) return diff;
  throw new CallerError("bad-input", "This case has no edits.", "Make one first.");
}

export function canReproduce({ saved: { record } }: Case): boolean {
  return record.target !== undefined && hasReproducer(record.target);
}

/** What the reproducer does without a patch. */
export async function takeBaseline(current: Case, { trusted }: { trusted: boolean }): Promise<Baseline> {
  const baseline = await (await current.parts.lab()).baseline({ ...requestOf(current), trusted }, current.parts);
  current.saved.append({
    type: "experiment",
    summary: `baseline: ${baseline.summary}`,
    reproduced: baseline.reproduced,
  });
  return baseline;
}

export async function compileCase(current: Case): Promise<Compilation> {
  const request = { ...requestOf(current), patch: portablePatch(requireEdits(current)) };
  const compilation = await (await current.parts.lab()).compile(request, current.parts);
  current.saved.append({ type: "experiment", summary: `compile: ${compilation.summary}` });
  return compilation;
}

export async function runCase(current: Case, { unedited }: { unedited: boolean }): Promise<RunResult> {
  const request = requestOf(current);
  if (!canReproduce(current)) {
    throw new CallerError(
      "bad-input",
      "This case's target has no reproducer.",
      "Compile or validate the edits instead.",
    );
  }
  const diff = unedited ? "" : current.saved.diff();
  const patches = diff ? [portablePatch(diff)] : [];
  const result = await (await current.parts.lab()).run({ ...request, patches }, current.parts);
  const summary = `run ${diff ? "with" : "without"} edits: ${result.outcome}: ${result.summary}`;
  const reproduced = !diff && result.crashes.some(({ title }) => title === current.triage.crash.title);
  current.saved.append({ type: "experiment", summary, reproduced });
  return result;
}
