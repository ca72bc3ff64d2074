import { CallerError } from "../contract/errors.js";
import { triage as triageOperation } from "../contract/operations/crash.js";
import type { FixAnswer, FixInput } from "../contract/operations/research.js";
import { type Baseline, hasReproducer } from "../contract/validation.js";
import { findCommit } from "../data/git/repository.js";
import { briefingFor } from "./briefing.js";
import { type Candidate, Candidates, concernsOf, passes, ranked, summaryOf } from "./candidates.js";
import type { Speaker } from "./conversation.js";
import { type FixTask, takeBaseline } from "./fix-task.js";
import { tryHistory } from "./history/from-history.js";
import type { FixParts } from "./parts.js";
import { patchOf } from "./patch/message.js";
import { NO_CHECKS, runTreeScripts } from "./patch/tree-scripts.js";
import { reportOf } from "./report.js";
import { digest } from "./run.js";
import { inRun, modelNamed } from "./start-run.js";
import { Trajectory } from "./trajectory.js";
import { trim } from "./trimming.js";

type Voice = Pick<Speaker, "model" | "modelName">;
interface Voices {
  analyst: Voice;
  author: Voice;
}

interface Findings {
  /** Best first. */
  candidates: Candidate[];
  explored: FixAnswer["explored"];
  baseline?: Baseline | undefined;
}

function voicesOf(input: FixInput, parts: FixParts): Voices | undefined {
  const voice = (modelName: string): Voice => ({ modelName, model: modelNamed(modelName, input, parts) });
  if (input.model) return { analyst: voice(input.model), author: voice(input.synthesisModel ?? input.model) };
  if (!input.synthesisModel) return undefined;
  throw new CallerError("bad-input", "--synthesis-model needs --model.", "Name the model for Analysis too.");
}

async function askModels(task: FixTask, voices: Voices, pool: Candidates): Promise<Findings> {
  const { run, input } = task;
  const briefing = await briefingFor(task);
  const explored: Findings["explored"] = [];
  for (let trajectory = 1; trajectory <= input.trajectories && !run.outcome().stopped; trajectory++) {
    const speakers = { analyst: { ...voices.analyst, run, trajectory }, author: { ...voices.author, run, trajectory } };
    const attempt = new Trajectory(task, briefing, speakers, pool);
    await run.withinLimits(() => attempt.pursue());
    attempt.best()?.trajectories.push(trajectory);
    explored.push(attempt.memory.explored());
  }

  const [best] = ranked(pool.all);
  const author = { ...voices.author, run, trajectory: 0 };
  const worthTrimming = best?.validation.verdict === "crash-gone" && run.uses("trimming") && !run.outcome().stopped;
  const chosen = (worthTrimming && (await run.withinLimits(() => trim(task, author, best, pool)))) || best;
  return { candidates: chosen ? [chosen, ...ranked(pool.all).filter((other) => other !== chosen)] : [], explored };
}

async function search(task: FixTask, voices: Voices | undefined): Promise<Findings> {
  const { run } = task;
  // Before anything is paid for: without the crash, no patch could be judged.
  const baseline = await run.withinLimits(() => takeBaseline(task));
  if (baseline?.reproduced === false || run.outcome().stopped) return { candidates: [], explored: [], baseline };
  const pool = new Candidates(task);
  if (voices) return askModels(task, voices, pool);
  await run.withinLimits(() => tryHistory(task, pool));
  return { candidates: ranked(pool.all), explored: [] };
}

async function conclude(task: FixTask, { candidates, explored, baseline }: Findings): Promise<FixAnswer> {
  const { run, triage } = task;
  const [best] = candidates;
  const { verdict, summary } =
    best?.validation ??
    (baseline?.reproduced === false
      ? { verdict: "not-reproduced" as const, summary: baseline.summary }
      : { verdict: "no-patch" as const, summary: "No candidate patch was found." });
  for (const note of best?.validation.notes ?? []) run.note(note);
  if (best?.review?.objection) run.note("The review's objection to this patch still stands: see the findings.");
  const patch = best && passes(best.validation) ? await patchOf(task, best) : null;
  const checks = patch && run.uses("tree-scripts") ? await runTreeScripts(task, patch) : NO_CHECKS;
  return {
    verdict,
    summary,
    patch,
    origin: best?.origin ?? null,
    concerns: best ? concernsOf(best) : [],
    title: triage.crash.title,
    findings: await reportOf(task, { verdict, summary }, candidates, checks),
    ...checks,
    candidates: candidates.map(summaryOf),
    explored,
    ...run.outcome(),
    reach: best?.validation.reach,
  };
}

export async function runFix(input: FixInput, parts: FixParts): Promise<FixAnswer> {
  const { client, repository, validator, target, signal, onProgress } = parts;
  const voices = voicesOf(input, parts);
  const { report, crash, good, laterFixes, rev } = input;
  const limit = Math.max(10, voices ? 0 : input.maxCandidates);
  const found = await client.query(
    "triage",
    { report, crash, good, laterFixes, limit, repo: input.repo, rev },
    { signal },
  );
  const { repo, commit } = found;
  if (!(await findCommit(repository, commit))) {
    const problem = `${repository} lacks commit ${commit.slice(0, 12)}, which the index of ${repo} answers for.`;
    throw new CallerError("not-found", problem, "Fetch it, or give --repo the right clone.");
  }

  const model = input.model ?? null;
  const fingerprint = digest(["fix", repo, commit, found.crash.text, model, laterFixes, good]);
  return inRun(
    { kind: "fix", title: found.crash.title, repo, commit, model, fingerprint },
    input,
    parts,
    async (run) => {
      run.emit({ type: "phase", trajectory: 0, phase: "triage" });
      // A resumed run keeps its first triage, though the index may have grown since.
      const triage = await run.once(["triage", limit], triageOperation.output, async () => found);
      for (const note of triage.notes) run.note(note);
      const reproduces = target !== undefined && hasReproducer(target);
      const task = {
        run,
        input,
        triage,
        repository,
        validator,
        target,
        onProgress,
        reproduces,
        tested: new Set<string>(),
      };
      return conclude(task, await search(task, voices));
    },
  );
}
