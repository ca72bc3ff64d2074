import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { CallerError, type FailureCode, FaultlineError } from "../../contract/errors.js";
import {
  type EvalFixInput,
  type FixEvaluation,
  type TaskResult,
  taskResult,
} from "../../contract/operations/eval-fix.js";
import type { MinedTask } from "../../contract/operations/eval-mine.js";
import { fix, patchFields, researchFields } from "../../contract/operations/research.js";
import { hasReproducer, type Target } from "../../contract/validation.js";
import { digest } from "../../data/digest.js";
import { resolveCommit } from "../../data/git/repository.js";
import { replaceFile } from "../../data/replace-file.js";
import { appendRecord, readRecords } from "../../data/runs/run-folder.js";
import { kernelTargetOf, readTarget } from "../../lab/read-target.js";
import { runFix } from "../fix.js";
import type { FixParts } from "../parts.js";
import { judgeAgain, labelMatch, withoutReproducer } from "./judging.js";
import { mean, passAt, score } from "./metrics.js";
import { expandTask, reportOf, requireInputTarget } from "./mined-task.js";
import { idOf, type Problem, readTasks, type Task } from "./tasks.js";

export interface EvaluationParts extends Omit<FixParts, "target"> {
  /** Indexes a commit's code and history, if that is not done yet. */
  index(commit: string): Promise<unknown>;
}

/** Failures that belong to one task. Any other, such as a spent quota, would fail the rest too, and ends the evaluation. */
const OF_ONE_TASK: FailureCode[] = ["not-found", "no-crash", "bad-reproducer", "broken-baseline", "too-large"];
const ARCHITECTURES: Record<string, "x86_64" | "arm64"> = { amd64: "x86_64", x86_64: "x86_64", arm64: "arm64" };

const savedResult = z.object({ key: z.string(), result: taskResult });
const methodOf = z.object({ ...researchFields, ...patchFields });

async function targetOf(
  { config, reproducer, architecture, input: given }: Problem,
  input: EvalFixInput,
): Promise<Target | undefined> {
  if (given !== undefined) return { ...(await requireInputTarget(input)), input: given };
  if (config === undefined) return readTarget(input);
  const arch = ARCHITECTURES[architecture];
  if (arch) return kernelTargetOf({ ...input, arch }, config, reproducer);
  throw new CallerError("not-found", `There is no support for ${architecture}.`, "Use tasks for amd64 or arm64.");
}

function notRun(id: string, problem: string, attempts: number): TaskResult {
  const unmeasured = { filesExplored: null, fileRecall: null, symbolOverlap: null, commitOverlap: null };
  const usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  return {
    id,
    run: null,
    verdict: null,
    problem,
    diff: null,
    attempts,
    resolved: 0,
    concernCount: 0,
    ...unmeasured,
    usage,
    seconds: 0,
  };
}

function summarise(results: TaskResult[], attempts: number, predictions: string): FixEvaluation {
  const total = (measure: (result: TaskResult) => number): number =>
    results.reduce((sum, result) => sum + measure(result), 0);
  const unjudged = results.filter(({ verdict }) => [null, "not-reproduced", "unvalidated"].includes(verdict)).length;
  return {
    tasks: results.length,
    passAtK: Array.from(
      { length: attempts },
      (_, index) => total((result) => passAt(index + 1, result)) / results.length,
    ),
    filesExplored: mean(results.map((result) => result.filesExplored)),
    fileRecall: mean(results.map((result) => result.fileRecall)),
    symbolOverlap: mean(results.map((result) => result.symbolOverlap)),
    commitOverlap: mean(results.map((result) => result.commitOverlap)),
    usage: {
      calls: total(({ usage }) => usage.calls),
      inputTokens: total(({ usage }) => usage.inputTokens),
      outputTokens: total(({ usage }) => usage.outputTokens),
    },
    seconds: total(({ seconds }) => seconds),
    predictions,
    results,
    notes:
      unjudged > 0
        ? [`${unjudged} tasks did not run, did not reproduce or had no reproducer. They count as unresolved.`]
        : [],
  };
}

export async function evaluateFix(input: EvalFixInput, parts: EvaluationParts): Promise<FixEvaluation> {
  const tasks = await readTasks(input.tasks, input.only);
  const predictions = resolve(input.predictions);
  if (!existsSync(dirname(predictions))) {
    throw new CallerError("not-found", `${dirname(predictions)} does not exist.`, "Give --predictions another folder.");
  }
  const attempts = input.model ? input.trajectories : 1;
  const journal = join(parts.home, "evaluations", `${digest(predictions).slice(0, 16)}.jsonl`);
  mkdirSync(dirname(journal), { recursive: true });
  const finished = new Map(readRecords(journal, savedResult).map(({ key, result }) => [key, result]));

  async function attempt(listed: Task | MinedTask): Promise<TaskResult> {
    const task = "fix" in listed ? await expandTask(parts.repository, listed) : listed;
    const { problem } = task;
    const target = await targetOf(problem, input);
    const key = digest([task, methodOf.parse(input), target, input.withholdTest, input.matchModel]);
    const known = finished.get(key);
    if (known) return known;
    const rev = await resolveCommit(parts.repository, problem.rev);
    const request = target && { repo: parts.repository, commit: rev, target, trusted: false };
    const report = problem.report || (request && (await reportOf(request, parts))) || "";
    await parts.index(rev);
    const given = target && input.withholdTest ? withoutReproducer(target) : target;
    const answer = await runFix(fix.input.parse({ ...input, report, rev, laterFixes: false }), {
      ...parts,
      target: given,
    });
    const judged =
      request && input.withholdTest && hasReproducer(request.target)
        ? await judgeAgain(answer, request, report, parts)
        : answer;
    const result = await score(task, judged, attempts, parts.client);
    const matches =
      input.matchModel && result.diff
        ? await labelMatch(input, parts, report, [result.diff, task.solution.diff])
        : undefined;
    appendRecord(journal, { key, result: { ...result, matches } });
    return { ...result, matches };
  }

  const results: TaskResult[] = [];
  for (const task of tasks) {
    const id = idOf(task);
    parts.onProgress?.({ stage: "tasks", message: id, done: results.length, total: tasks.length });
    try {
      results.push(await attempt(task));
    } catch (error) {
      if (!(error instanceof FaultlineError && OF_ONE_TASK.includes(error.code))) throw error;
      results.push(notRun(id, error.problem, attempts));
    }
    // Earlier predictions stay, so that a run of a few tasks loses none of the others.
    const latest = new Map([...finished.values(), ...results].map((result) => [result.id, result.diff]));
    const diffs = Object.fromEntries([...latest].filter(([, diff]) => diff !== null));
    replaceFile(predictions, `${JSON.stringify(diffs, null, 2)}\n`);
  }
  return summarise(results, attempts, predictions);
}
