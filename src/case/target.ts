import { basename } from "node:path";
import { CallerError } from "../contract/errors.js";
import { describeConditions, type Test } from "../contract/experiments.js";
import {
  type BaselineRequest,
  hasReproducer,
  INPUT_VARIABLE,
  type RunRequest,
  type RunResult,
  type Target,
  takesTests,
} from "../contract/validation.js";
import { endOf } from "../contract/wording.js";
import { type Bytes, portablePatch } from "../parse/diff/bytes.js";
import type { Case } from "./case.js";

const EXCERPT = { lines: 20, characters: 2000 };

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

/** The lab request for the case's target. It is untrusted, since anyone may have written the edits and tests. */
export function requestOf({ saved, clone, triage }: Case): BaselineRequest {
  const { target } = saved.record;
  // A backport's case has no report.
  const crash = triage.crash.text ? triage.crash : undefined;
  if (target) return { repo: clone.repository, commit: clone.commit, target, crash, trusted: false };
  throw refuse("This case has no target to build.", "Give it one, as with `target`.");
}

export function requireEdits({ saved }: Case): Bytes {
  const diff = saved.diff();
  if (diff) return diff;
  throw refuse("This case has no edits.", "Make one first.");
}

export function canReproduce({ saved: { record } }: Case): boolean {
  return record.target !== undefined && hasReproducer(record.target);
}

export function canTest({ saved: { record } }: Case): boolean {
  return record.target !== undefined && takesTests(record.target);
}

export const isTest = (test: Test): boolean => test.source !== undefined || describeConditions(test).length > 0;

/** The text that a person would call the reproducer. */
export function textOfReproducer(target: Target): string | undefined {
  if (target.kind === "program") return takesTests(target) ? decoded(target.input) : target.run;
  return (
    decoded(target.files?.find(({ path, data }) => path === "run" && data.startsWith("IyE"))?.data) ?? target.reproducer
  );
}

const decoded = (data: string | undefined): string | undefined => data && Buffer.from(data, "base64").toString();

/**
 * The case's target, with a test in place of its reproducer. A test without source keeps the target's reproducer, and
 * an empty test keeps its forced conditions (`failAlloc`, `waitAt`) too.
 */
export function targetWith(current: Case, test: Test): Target {
  const { target } = requestOf(current);
  const { source, failAlloc, waitAt } = test;
  if (source === undefined) {
    if (hasReproducer(target)) return isTest(test) ? { ...target, failAlloc, waitAt } : target;
    const remedy = takesTests(target) ? "Give a test as `source`." : "Compile or validate the edits instead.";
    throw refuse("This case's target has no reproducer.", remedy);
  }
  if (!takesTests(target)) {
    const remedy = `Open a case whose --run reads its input from $${INPUT_VARIABLE}.`;
    throw refuse("This target's command takes no test.", remedy);
  }
  if (target.kind === "program") return { ...target, failAlloc, waitAt, input: Buffer.from(source).toString("base64") };

  const reproducer = source.replaceAll("\r\n", "\n").trimStart();
  // An interpreter would be copied from the host, so a test may use only `sh` and the target's `hostPrograms`.
  const [, interpreter = "sh"] = /^#!\s*(?:\S*\/env\s+(?:-S\s+)?)?(\S+)/.exec(reproducer) ?? [];
  const allowed = ["sh", ...(target.hostPrograms ?? []).map((path) => basename(path))];
  if (allowed.includes(basename(interpreter))) return { ...target, failAlloc, waitAt, reproducer };
  throw refuse(`The guest has no ${basename(interpreter)}.`, "Write the test in C, or start it with #!/bin/sh.");
}

/** One run of a target, with a diff or without. */
export async function runTarget(
  current: Case,
  target: Target,
  diff: Bytes,
  watching: Pick<RunRequest, "probes" | "explainsMiss"> = {},
): Promise<RunResult> {
  const request = { ...requestOf(current), target, patches: diff ? [portablePatch(diff)] : [], ...watching };
  return (await current.parts.lab()).run(request, current.parts);
}

/** The start of a run's crash, or else the end of what it printed. */
export function excerptOf({ crashes: [crash], output }: RunResult): string {
  if (crash) return crash.text.split("\n").slice(0, EXCERPT.lines).join("\n").slice(0, EXCERPT.characters);
  return endOf(output, EXCERPT.lines).slice(-EXCERPT.characters);
}
