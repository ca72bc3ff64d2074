import type { Crash } from "../../contract/crash.js";
import { CallerError, FaultlineError } from "../../contract/errors.js";
import type { Bisection } from "../../contract/operations/validation.js";
import type { Supervision } from "../../contract/progress.js";
import type { Baseline, Target, Validator } from "../../contract/validation.js";
import { counted } from "../../contract/wording.js";
import { git, tryGit } from "../../data/git/git.js";
import { runsNeeded } from "../confidence.js";
import { type Graph, type StepResult, searchHistory } from "./search.js";

type Step = Bisection["steps"][number];

export interface BisectRequest {
  repo: string;
  /** Full hashes, like the suspects. */
  good: string;
  bad: string;
  /** Commits to try first, likeliest first. Those outside the range are ignored. */
  suspects: string[];
  target: Target;
  crash: Crash | undefined;
}

/** Finds the commit that introduced a crash by building and running commits. Suspects only affect the test order. */
export async function findCulprit(
  validator: Validator,
  request: BisectRequest,
  supervision: Supervision = {},
): Promise<Bisection> {
  const { repo, good, bad, suspects, target } = request;
  const startedAt = performance.now();
  const graph = await readRange(repo, good, bad);
  const steps: Step[] = [];
  const describe = async (sha: string): Promise<{ sha: string; subject: string }> => ({
    sha,
    subject: (await git(repo, ["log", "-1", "--format=%s", sha])).trim(),
  });

  async function measure(commit: string, crash: Crash | undefined, attempts: number): Promise<Baseline> {
    supervision.onProgress?.({ stage: "bisect", message: commit.slice(0, 12), done: steps.length });
    return validator.baseline({ repo, commit, target: { ...target, attempts }, crash, trusted: true }, supervision);
  }
  async function record(sha: string, reason: Step["reason"], outcome: StepResult, detail: string): Promise<StepResult> {
    steps.push({ ...(await describe(sha)), reason, outcome, detail: detail.replace("The unpatched", "The") });
    return outcome;
  }
  async function conclude(summary: string, commits: string[] = []): Promise<Bisection> {
    const found: Bisection["candidates"] = [];
    for (const sha of commits.slice(0, 100)) found.push(await describe(sha));
    const culprit = commits.length === 1 ? (found[0] ?? null) : null;
    const seconds = Math.round(performance.now() - startedAt) / 1000;
    const counts = { builds: steps.length, commits: graph.size, seconds };
    return { culprit, candidates: culprit ? [] : found, summary, steps, ...counts, notes: [] };
  }

  const atBad = await measure(bad, request.crash, target.attempts);
  await record(bad, "end", outcomeOf(atBad), atBad.summary);
  if (!atBad.reproduced) return conclude(`The bad revision does not show the crash. ${steps[0]?.detail}`);

  // Every commit is tested for the crash that the bad end showed. One false "good" would mislead the whole search, so
  // the allowed error is split among the steps.
  const crash = atBad.crash ?? undefined;
  const verdicts = Math.ceil(Math.log2(graph.size)) + 1;
  const attempts = target.runs ?? runsNeeded(atBad, 1 - (1 - target.confidence) / verdicts);
  async function test(sha: string, reason: Step["reason"]): Promise<StepResult> {
    try {
      const result = await measure(sha, crash, attempts);
      return await record(sha, reason, outcomeOf(result), result.summary);
    } catch (error) {
      if (!(error instanceof FaultlineError) || error.code !== "broken-baseline" || reason === "end") throw error;
      return record(sha, reason, "skipped", error.problem);
    }
  }

  const atGood = await test(good, "end");
  if (atGood !== "good") return conclude(`The good revision is not good. ${steps[1]?.detail}`);
  const remaining = await searchHistory(graph, suspects, test);
  const cost = `${counted(graph.size, "commit")} searched in ${steps.length} builds, counting the good and the bad one`;
  if (remaining.length === 1) return conclude(`This commit introduced the crash (${cost}):`, remaining);
  return conclude(
    `One of ${remaining.length} commits introduced the crash; the skipped ones hide which (${cost}):`,
    remaining,
  );
}

/** A commit that fails in another way may never reach the crash, so it is skipped. */
function outcomeOf({ reproduced, cleanRuns, runs }: Baseline): StepResult {
  if (reproduced) return "bad";
  return cleanRuns === runs ? "good" : "skipped";
}

export async function readRange(repo: string, good: string, bad: string): Promise<Graph> {
  if (good === bad || !(await tryGit(repo, ["merge-base", "--is-ancestor", good, bad])).ok) {
    throw new CallerError(
      "bad-input",
      `The good revision, ${good.slice(0, 12)}, is not an ancestor of the bad one, ${bad.slice(0, 12)}.`,
      "Give an older --good, such as their merge base.",
    );
  }
  const lines = (await git(repo, ["rev-list", "--topo-order", "--parents", bad, `^${good}`])).trim().split("\n");
  return new Map(lines.map((line) => line.split(" ")).map(([sha = "", ...parents]) => [sha, parents]));
}
