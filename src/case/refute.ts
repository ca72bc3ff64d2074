import { CallerError } from "../contract/errors.js";
import type { Challenge, Check } from "../contract/operations/case-lab.js";
import type { Case } from "./case.js";
import { changedFunctions } from "./changed-functions.js";
import { keepTest, type Trial, testToTry, trialsOf, tryTest, withdrawEarlier } from "./kept-tests.js";
import { canReproduce, excerptOf, isTest, requestOf, requireEdits } from "./target.js";
import { findTreeTests } from "./tree-tests.js";

const MOST_FAILED_ALLOCATIONS = 6;
const MOST_TREE_TESTS = 3;
const ALLOCATES = /\b\w*(?:alloc|dup)\w*\s*\(/;

/** Fails each function's first allocation, then its second, until the reproducer makes no more. */
async function failAllocations(current: Case, names: string[]): Promise<Trial[]> {
  const { waitAt } = requestOf(current).target;
  const trials: Trial[] = [];
  for (const name of names) {
    for (let nth = 1; trials.length < MOST_FAILED_ALLOCATIONS; nth++) {
      const check = { failAlloc: [`${name}:${nth}`], waitAt };
      const test = { ...testToTry(current, check), origin: "failed-allocation" as const };
      const { run, ...trial } = await tryTest(current, test, requireEdits(current)).catch(passOver);
      if (!run || run.unmet?.some((condition) => condition.endsWith(` in ${name}`))) break;
      trials.push(trial);
      if (trial.refutation?.verdict) keepTest(current, test.id, check, true);
    }
  }
  return trials;
}

async function runTreeTests(current: Case, functions: string[]): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const { path, target } of await findTreeTests(current, current.editedPaths(), functions)) {
    if (trials.length >= MOST_TREE_TESTS) break;
    const test = { id: path, name: `the tree's own ${path}`, target, origin: "tree" as const };
    const { run, ...trial } = await tryTest(current, test, requireEdits(current)).catch(passOver);
    if (run && run.outcome !== "not-started") trials.push(trial);
  }
  return trials;
}

/** Skips a test that the lab chose if it cannot be built or set up, since that is not the caller's mistake. */
function passOver(error: unknown): Trial & { run?: undefined } {
  if (error instanceof CallerError) return { test: "", summary: error.problem, refutation: null };
  throw error;
}

async function tryWithoutModel(current: Case): Promise<Trial[]> {
  const functions = await changedFunctions(current);
  const allocating = functions.filter(({ source }) => ALLOCATES.test(source.slice(source.indexOf("{"))));
  const namesOf = (listed: typeof functions): string[] => listed.map(({ name }) => name);
  return [
    ...(canReproduce(current) ? await failAllocations(current, namesOf(allocating)) : []),
    ...(await runTreeTests(current, namesOf(functions))),
  ];
}

async function tryWritten(current: Case, { source, failAlloc, waitAt, expect, claim }: Check): Promise<Trial[]> {
  const check = { source, failAlloc, waitAt, expect, claim };
  const test = testToTry(current, check);
  const { run, ...trial } = await tryTest(current, test, requireEdits(current));
  if (run.outcome !== "not-started") withdrawEarlier(current, test.id, claim);
  if (trial.refutation) keepTest(current, test.id, check, run.outcome !== "clean");
  return [{ ...trial, output: excerptOf(run) }];
}

export async function refuteCase(current: Case, check: Check): Promise<Challenge> {
  requireEdits(current);
  const results = await (isTest(check) || check.expect ? tryWritten(current, check) : tryWithoutModel(current));
  return { refuted: results.some(({ refutation }) => refutation), results, ...current.answer() };
}

/** Every test that was tried on the edits as they are. */
export function challengeOf(current: Case): Challenge {
  const tried = trialsOf(current.saved, current.saved.diff()).filter(({ passed, refutation }) => passed || refutation);
  const results = tried.map(({ test, summary, refutation }) => ({ test, summary, refutation }));
  return { refuted: results.some(({ refutation }) => refutation), results, ...current.answer() };
}
