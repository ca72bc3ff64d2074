import { describeConditions, type Test } from "../contract/experiments.js";
import { PLAIN } from "../contract/operation.js";
import { renderConcerns } from "../contract/operations/validation.js";
import type { Baseline, Compilation, RunResult } from "../contract/validation.js";
import { portablePatch } from "../parse/diff/bytes.js";
import type { Case } from "./case.js";
import { noteCrash } from "./kept-tests.js";
import { requestOf, requireEdits, runTarget, targetWith } from "./target.js";

/** What the reproducer does without a patch. */
export async function takeBaseline(current: Case, { trusted }: { trusted: boolean }): Promise<Baseline> {
  const baseline = await (await current.parts.lab()).baseline({ ...requestOf(current), trusted }, current.parts);
  current.saved.append({
    type: "experiment",
    summary: `baseline: ${baseline.summary}`,
    reproduced: baseline.reproduced,
    console: current.saved.keepConsole(baseline.log),
  });
  return baseline;
}

export async function compileCase(current: Case): Promise<Compilation> {
  const request = { ...requestOf(current), patch: portablePatch(requireEdits(current)) };
  const compilation = await (await current.parts.lab()).compile(request, current.parts);
  const printed = [...renderConcerns(compilation.warnings, PLAIN), compilation.log].join("\n").trim();
  current.saved.append({
    type: "experiment",
    summary: `compile: ${compilation.summary}`,
    console: current.saved.keepConsole(printed),
  });
  return compilation;
}

/** One run, of the reproducer or of a test, with probes or without. */
export async function runCase(
  current: Case,
  { unedited, probe, source, failAlloc, waitAt }: Test & { unedited: boolean; probe?: string[] },
): Promise<RunResult> {
  const test = { source, failAlloc, waitAt };
  const target = targetWith(current, test);
  const diff = unedited ? "" : current.saved.diff();
  const result = await runTarget(current, target, diff, { probes: probe, explainsMiss: !probe && !diff });
  const what = [
    `${source ? "a test" : "the reproducer"} ${diff ? "with" : "without"} edits`,
    ...describeConditions(target),
  ];
  const sameBug = result.approach?.sameBug ?? false;
  current.saved.append({
    type: "experiment",
    summary: `${probe ? "probe" : "run"} ${what.join(", and ")}: ${result.outcome}: ${result.summary}`,
    reproduced: sameBug && !diff,
    source,
    probes: result.probes,
    approach: result.approach,
    console: current.saved.keepConsole(result.console, result.startsAt),
  });
  if (sameBug && diff) noteCrash(current, test, diff, result);
  return result;
}
