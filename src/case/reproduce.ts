import type { z } from "zod";
import { fromDecoded } from "../contract/crash.js";
import { CallerError } from "../contract/errors.js";
import { describeConditions, type Test, test as testSchema } from "../contract/experiments.js";
import { type Reproduction, reproduction } from "../contract/operations/case-lab.js";
import { type Baseline, type RunResult, type Target, target as targetSchema } from "../contract/validation.js";
import { counted } from "../contract/wording.js";
import { findCase } from "../data/cases/find-case.js";
import type { Case } from "./case.js";
import { takeBaseline } from "./experiments.js";
import { keepTest, testToTry } from "./kept-tests.js";
import { shrink } from "./shrink.js";
import { canReproduce, excerptOf, isTest, requestOf, runTarget, targetWith, textOfReproducer } from "./target.js";
import { findTreeTests } from "./tree-tests.js";

/** A test gets this many runs to crash. One that crashes more rarely is too slow to judge patches with. */
const TRIES = 3;
const MOST_TREE_TESTS = 5;
export const WRITTEN_FOR_THE_CASE = "a test that was written from the report";

/** The result of trying to reproduce the crash, before `adopt` records it in the case. */
export const finding = reproduction
  .pick({ summary: true, origin: true, crashes: true, runs: true, crash: true, output: true })
  .extend({ target: targetSchema.optional(), test: testSchema.optional() });
export type Finding = z.infer<typeof finding>;

const missed = (summary: string, runs: RunResult[]): Finding => ({
  summary,
  origin: null,
  crashes: 0,
  runs: runs.length,
  crash: runs.flatMap(({ crashes }) => crashes.map(fromDecoded))[0] ?? null,
});

function measured({ reproduced, summary, crashes, runs, crash }: Baseline, target: Target, origin: string): Finding {
  return { summary, crashes, runs, crash, origin: reproduced ? origin : null, target: reproduced ? target : undefined };
}

async function measure(current: Case, target: Target, origin: string): Promise<Finding> {
  const baseline = await (await current.parts.lab()).baseline({ ...requestOf(current), target }, current.parts);
  return measured(baseline, target, origin);
}

/** Whether one unpatched run shows the reported bug. A test that does not compile or start counts as not showing it. */
async function fires(current: Case, target: Target): Promise<boolean> {
  try {
    return (await runTarget(current, target, "")).approach?.sameBug ?? false;
  } catch (error) {
    if (error instanceof CallerError) return false;
    throw error;
  }
}

async function establishTest(current: Case, test: Test, origin: string): Promise<Finding> {
  const whole = targetWith(current, test);
  const runs: RunResult[] = [];
  while (runs.length < TRIES && !runs.at(-1)?.approach?.sameBug) {
    runs.push(await runTarget(current, whole, "", { explainsMiss: runs.length === 0 }));
    if (runs.at(-1)?.outcome !== "clean" && !runs.at(-1)?.approach?.sameBug) break;
  }
  if (!runs.at(-1)?.approach?.sameBug) {
    const telling = runs.find(({ outcome }) => outcome !== "clean") ?? runs[0];
    const summary = `In ${counted(runs.length, "run")}: ${telling?.summary} ${telling?.approach?.summary ?? ""}`.trim();
    return { ...missed(summary, runs), output: telling && excerptOf(telling) };
  }
  const { source } = test;
  // A test that crashes only intermittently is not shrunk, since one run cannot tell whether a line is needed.
  if (source === undefined || runs.length > 1) return { ...(await measure(current, whole, origin)), test };

  current.parts.onProgress?.({ stage: "shrink" });
  const isC = whole.kind === "kernel" && !source.trimStart().startsWith("#!");
  const targetOf = (text: string): Target => targetWith(current, { ...test, source: text });
  const short = { ...test, source: await shrink(source, isC, (text) => fires(current, targetOf(text))) };
  const ofShort = { ...(await measure(current, targetOf(short.source), origin)), test: short };
  if (short.source === source || ofShort.crashes === ofShort.runs) return ofShort;
  const ofWhole = { ...(await measure(current, whole, origin)), test };
  return ofWhole.crashes / ofWhole.runs > ofShort.crashes / ofShort.runs ? ofWhole : ofShort;
}

async function searchTree(current: Case): Promise<Finding> {
  const { crash, files } = current.triage;
  const names = crash.stacks.flatMap(({ frames }) => frames.map((frame) => frame.function));
  const tests = await findTreeTests(
    current,
    files.slice(0, 2).map(({ path }) => path),
    names,
  );
  const tried = tests.slice(0, MOST_TREE_TESTS);
  for (const { path, target } of tried) {
    current.parts.onProgress?.({ stage: "test", message: path });
    if (await fires(current, target)) return measure(current, target, `the tree's own ${path}`);
  }
  const listed = tried.map(({ path }) => path).join(", ");
  const summary = listed ? `None of the tree's own tests shows it: ${listed}.` : "The tree has no test for this code.";
  return { ...missed(summary, []), runs: tried.length };
}

/**
 * Checks whether a test shows the reported bug on the unedited tree. Given no test, it tries the case's reproducer, or
 * else the tree's own tests.
 */
export async function establish(current: Case, { source, failAlloc, waitAt }: Test, origin: string): Promise<Finding> {
  const test = { source, failAlloc, waitAt };
  const own = current.saved.record.reproducerOrigin ?? "the reproducer";
  if (isTest(test)) return establishTest(current, test, source === undefined ? own : origin);
  return canReproduce(current) ? measure(current, requestOf(current).target, own) : searchTree(current);
}

/**
 * Makes the test the case's reproducer, and returns a sentence that says so. A working reproducer is never replaced, or
 * a patch could pass by a change of test; the new test is then kept as an extra one.
 */
async function take(current: Case, { target, test, origin }: Finding): Promise<string> {
  const { saved, parts } = current;
  const { target: present, reproducerOrigin } = findCase(parts.home, saved.id).record;
  Object.assign(saved.record, { target: present, reproducerOrigin });
  if (canReproduce(current) && (await takeBaseline(current, { trusted: false })).reproduced) {
    if (!test || JSON.stringify(target) === JSON.stringify(present)) return "";
    keepTest(current, testToTry(current, test).id, test, true);
    return " The case has a reproducer that works, so every patch must now pass this test too.";
  }
  Object.assign(saved.record, { target, reproducerOrigin: origin });
  saved.save();
  return " It is now the case's reproducer.";
}

export async function adopt(current: Case, found: Finding): Promise<Reproduction> {
  const { target, origin, crashes, runs, crash, output } = found;
  const taken = target
    ? await current.saved.exclusively("target", () => take(current, found), current.parts.signal)
    : "";
  const forced = describeConditions(target ?? {}).join(" and ");
  const summary = `${found.summary}${forced && ` Each run had ${forced}.`}${taken}`;
  const reproducer = (target && textOfReproducer(target)) ?? null;
  const reproduced = target !== undefined;
  const logged = `reproduce${origin ? `, with ${origin}` : ""}: ${summary}`;
  current.saved.append({
    type: "experiment",
    summary: logged,
    reproduced,
    source: found.test?.source,
    console: current.saved.keepConsole(output ?? crash?.text),
  });
  const conditions = { failAlloc: target?.failAlloc, waitAt: target?.waitAt };
  return { reproduced, summary, reproducer, origin, ...conditions, crashes, runs, crash, output, ...current.answer() };
}

export async function reproduceCase(current: Case, test: Test): Promise<Reproduction> {
  return adopt(current, await establish(current, test, WRITTEN_FOR_THE_CASE));
}
