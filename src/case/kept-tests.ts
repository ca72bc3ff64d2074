import { describeConditions } from "../contract/experiments.js";
import type { Challenge, Check, Refutation } from "../contract/operations/case-lab.js";
import { type Concern, passes, type RunResult, type Target, type Validation } from "../contract/validation.js";
import type { SavedCase, Step } from "../data/cases/saved-case.js";
import { digest } from "../data/digest.js";
import type { Bytes } from "../parse/diff/bytes.js";
import type { Case } from "./case.js";
import { isTest, runTarget, targetWith } from "./target.js";

/** A crash may be intermittent, so a kept test that once crashed a patch gets this many runs on each later patch. */
const RUNS_AFTER_A_CRASH = 3;

export type Trial = Challenge["results"][number];

/** A test, ready to run. A test that the lab chose counts against a patch only if the patch makes its result worse. */
export interface TestToTry {
  id: string;
  name: string;
  target: Target;
  expect?: string | undefined;
  /** `written` tests come with their author's claim that a correct patch passes them. The lab chose the others. */
  origin: "written" | "tree" | "failed-allocation";
}

export function testToTry(current: Case, check: Check): TestToTry {
  const { source, failAlloc, waitAt, expect, claim } = check;
  const what = source ? `a test${claim ? ` ("${claim}")` : ""}` : "the reproducer";
  const name = [what, ...describeConditions(check).map((condition) => `with ${condition}`)].join(" ");
  const id = digest([source, failAlloc, waitAt, expect]);
  return { id, name, target: targetWith(current, check), expect, origin: "written" };
}

const fails = ({ outcome }: RunResult): boolean => outcome === "crashed" || outcome === "lost";
const isWrong = ({ output, exitStatus }: RunResult, { expect, origin }: TestToTry): boolean =>
  origin !== "failed-allocation" && (expect === undefined ? Boolean(exitStatus) : !output.includes(expect));
const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function stillCrashes(name: string, { summary }: RunResult): Refutation {
  return { verdict: "still-crashes", message: `${capitalised(name)} still shows the reported bug: ${summary}` };
}

/** How a patched run refutes the patch, or null if it does not. The unpatched build is run only if needed to decide. */
async function judge(test: TestToTry, run: RunResult, unpatched: () => Promise<RunResult>): Promise<Refutation | null> {
  const { name, origin, target, expect } = test;
  if (run.approach?.sameBug) return stillCrashes(name, run);
  if (run.outcome === "not-started" || !(fails(run) || isWrong(run, test))) return null;
  const before = await unpatched();
  const subject = capitalised(name);
  if (fails(run)) {
    const isNew = !fails(before) || (before.approach?.sameBug ?? false);
    const message = `${subject} ${isNew ? "fails in a new way" : "fails with and without the patch"}: ${run.summary}`;
    if (!isNew)
      return origin === "written" ? { message: `${message} It may be a sibling path, or another bug.` } : null;
    // Many programs are not meant to survive a failed allocation, so this is a concern and not a verdict.
    return target.kind === "program" && target.failAlloc?.length
      ? { message }
      : { verdict: "different-crash", message };
  }
  const wrong = expect === undefined ? `exits with status ${run.exitStatus}` : `does not print "${expect}"`;
  const passedBefore = before.outcome === "clean" && !isWrong(before, test);
  const message = `${subject} ${wrong}. Without the patch it ${passedBefore ? "passes" : fails(before) ? "crashes" : "fails in that way too"}.`;
  if (origin === "tree") return passedBefore ? { verdict: "tests-failed", message } : null;
  return { message: `${message} What it expects is its author's claim.` };
}

/** Runs a test on a diff, and records what came of it. */
export async function tryTest(
  current: Case,
  test: TestToTry,
  diff: Bytes,
  runs = 1,
): Promise<Trial & { run: RunResult }> {
  let run = await runTarget(current, test.target, diff);
  for (let made = 1; made < runs && run.outcome === "clean"; made++) run = await runTarget(current, test.target, diff);
  const refutation = await judge(test, run, () => runTarget(current, test.target, ""));
  const passed = run.outcome === "clean" && !isWrong(run, test) && !run.unmet?.length;
  const isAsBefore = !refutation && test.origin === "tree" && (fails(run) || isWrong(run, test));
  const trial = {
    test: test.name,
    summary: run.summary + (isAsBefore ? " It fails without the patch too." : ""),
    refutation,
  };
  current.saved.append({
    type: "trial",
    id: test.id,
    diff: digest(diff),
    passed,
    ...trial,
    console: current.saved.keepConsole(run.console, run.startsAt),
  });
  return { ...trial, run };
}

type StepOf<Type extends Step["type"]> = Extract<Step, { type: Type }>;

/**
 * The case's kept tests, or its trials (runs of a test on a patch), except those of tests that were later withdrawn.
 */
function standing<Type extends "test" | "trial">(saved: SavedCase, type: Type): StepOf<Type>[] {
  let found: StepOf<"test" | "trial">[] = [];
  for (const { step } of saved.entries()) {
    if (step.type === "withdrawal") found = found.filter(({ id }) => id !== step.id);
    else if (step.type === type) found.push(step as StepOf<Type>);
  }
  return found as StepOf<Type>[];
}

export const keptTests = (saved: SavedCase): StepOf<"test">[] => standing(saved, "test");

/**
 * Withdraws earlier tests with the same claim, since a test that only failed its own check may have been mistaken. A
 * test that ever crashed a patch stays.
 */
export function withdrawEarlier({ saved }: Case, id: string, claim: string | undefined): void {
  const hasDecided = (other: string): boolean =>
    standing(saved, "trial").some((trial) => trial.id === other && trial.refutation?.verdict);
  for (const kept of keptTests(saved)) {
    const isReplaced = claim !== undefined && kept.check.claim === claim && kept.id !== id;
    if (isReplaced && !kept.crashed && !hasDecided(kept.id)) saved.append({ type: "withdrawal", id: kept.id });
  }
}

export function keepTest({ saved }: Case, id: string, check: Check, crashed: boolean): void {
  if (!keptTests(saved).some((kept) => kept.id === id)) saved.append({ type: "test", id, check, crashed });
}

/** Records that an experiment showed the reported bug with these edits. That refutes them, whatever it was run for. */
export function noteCrash(current: Case, check: Check, diff: Bytes, run: RunResult): void {
  const { id, name } = testToTry(current, check);
  const trial = { test: name, summary: run.summary, refutation: stillCrashes(name, run), passed: false };
  current.saved.append({ type: "trial", id, diff: digest(diff), ...trial });
  if (isTest(check)) keepTest(current, id, check, true);
}

export function trialsOf(saved: SavedCase, diff: Bytes): StepOf<"trial">[] {
  return standing(saved, "trial").filter((trial) => trial.diff === digest(diff));
}

export function untriedTests(saved: SavedCase, diff: Bytes): StepOf<"test">[] {
  const tried = trialsOf(saved, diff);
  return keptTests(saved).filter(({ id }) => !tried.some((trial) => trial.id === id));
}

export async function runKeptTests(current: Case, diff: Bytes): Promise<void> {
  for (const { check, crashed } of untriedTests(current.saved, diff))
    await tryTest(current, testToTry(current, check), diff, crashed ? RUNS_AFTER_A_CRASH : 1);
}

/** Updates a verdict with the tests that were run on the same diff. A later pass never undoes a refutation. */
export function withTrials(saved: SavedCase, diff: Bytes, validation: Validation): Validation {
  const trials = trialsOf(saved, diff);
  if (!passes(validation) || trials.length === 0) return validation;
  const refuting = new Map(trials.flatMap(({ id, refutation }) => (refutation ? [[id, refutation] as const] : [])));
  const decisive = [...refuting.values()].find(({ verdict }) => verdict);
  const concerns = [...refuting.values()]
    .filter((refutation) => refutation !== decisive)
    .map(({ message }): Concern => ({ kind: "refuted", message }));
  const furtherTests = new Set(trials.filter(({ id, passed }) => passed && !refuting.has(id)).map(({ id }) => id)).size;
  const overturned = decisive?.verdict && { verdict: decisive.verdict, summary: decisive.message, confidence: null };
  return { ...validation, ...overturned, concerns: [...validation.concerns, ...concerns], furtherTests };
}
