import { crashOf, leadsOf, reproducerOf } from "../case/briefing.js";
import { Case } from "../case/case.js";
import { takeBaseline } from "../case/experiments.js";
import { canReproduce, canTest } from "../case/target.js";
import { CallerError } from "../contract/errors.js";
import type { FixAnswer, FixInput } from "../contract/operations/research.js";
import { answerOf, type Findings } from "./answer.js";
import { Candidates, ranked } from "./candidates.js";
import { checkModels, inCaseRun } from "./case-run.js";
import type { Agent } from "./conversation.js";
import { reproduceOnce } from "./flows/experiment-tools.js";
import { tryHistory } from "./flows/history.js";
import { ownFlow } from "./flows/own.js";
import { paperFlow } from "./flows/paper.js";
import { Memory } from "./memory.js";
import { methodOf } from "./method.js";
import type { FixParts } from "./parts.js";
import type { AgentRun } from "./run.js";
import { modelNamed } from "./start-run.js";

type NamedModel = Pick<Agent, "model" | "modelName">;
interface ModelRoles {
  analyst: NamedModel;
  author: NamedModel;
}

/** Opens a case for the report, lets models or history work on it, and finishes it with the best patch. */
export async function runFix(input: FixInput, parts: FixParts): Promise<FixAnswer> {
  const models = modelsOf(input, parts);
  const task = { kind: "fix" as const, suspects: Math.max(10, models ? 0 : input.maxCandidates) };
  return inCaseRun(task, input, parts, async (run, current) =>
    answerOf(run, current, input, await search(run, current, input, models)),
  );
}

function modelsOf(input: FixInput, parts: FixParts): ModelRoles | undefined {
  const named = (modelName: string): NamedModel => ({ modelName, model: modelNamed(modelName, input, parts) });
  if (input.model) {
    const analyst = named(input.model);
    return { analyst, author: input.synthesisModel ? named(input.synthesisModel) : analyst };
  }
  if (!input.synthesisModel) return undefined;
  throw new CallerError("bad-input", "--synthesis-model needs --model.", "Name the model for Analysis too.");
}

async function search(
  run: AgentRun,
  current: Case,
  input: FixInput,
  models: ModelRoles | undefined,
): Promise<Findings> {
  const nothing = { candidates: [], explored: [] };
  const baseline = await run.withinLimits(async () => {
    if (!canReproduce(current) && !(current.saved.record.target && methodOf(input).experiments)) return undefined;
    await checkModels(run, [...new Set(models && [models.analyst, models.author])]);
    run.emit({ type: "phase", trajectory: 0, phase: "validation" });
    if (canReproduce(current)) return takeBaseline(current, { trusted: !models });
    await reproduceOnce(run, current, {}, "");
    return undefined;
  });
  if (baseline?.reproduced === false && canTest(current))
    run.note("`faultline reproduce --model MODEL` can look for a test that does fire, with the same target.");
  // Without the crash, no patch could be judged.
  if (baseline?.reproduced === false || run.outcome().stopped) return { ...nothing, baseline };

  const candidates = new Candidates(run);
  if (models) return askModels(run, current, input, models, candidates);
  await run.withinLimits(() => tryHistory(run, current, input, candidates));
  return { ...nothing, candidates: ranked(candidates.all) };
}

async function askModels(
  run: AgentRun,
  shared: Case,
  input: FixInput,
  models: ModelRoles,
  candidates: Candidates,
): Promise<Findings> {
  const method = methodOf(input);
  const flow = input.paper ? paperFlow : ownFlow;
  const attempt = async (
    number: number,
  ): Promise<Pick<Findings, "conclusion"> & { explored: Findings["explored"][number] }> => {
    const current = new Case(shared.saved.ofTrajectory(number), shared.parts);
    current.saved.append({ type: "reset" });
    const [analyst, author] = [models.analyst, models.author].map((named) => ({
      ...named,
      run,
      trajectory: number,
    })) as [Agent, Agent];
    const crash = [crashOf(current), reproducerOf(current)].filter(Boolean).join("\n\n");
    const leads = await leadsOf(current, method.leads);
    const memory = new Memory(author, leads);
    const outcome = await run.withinLimits(() =>
      flow({ run, current, method, analyst, author, crash, leads: leads.text, memory, candidates }),
    );
    if (outcome && "diff" in outcome) outcome.trajectories.push(number);
    return { conclusion: outcome && "diff" in outcome ? undefined : outcome, explored: memory.explored() };
  };
  const attempts = await run.sideBySide(
    Array.from({ length: input.trajectories }, (_, index) => () => attempt(index + 1)),
  );
  for (const candidate of candidates.all) {
    candidate.trajectories.sort((a, b) => a - b);
    await run.withinLimits(() => candidates.update(shared, candidate));
  }
  return {
    candidates: ranked(candidates.all.toSorted((a, b) => a.number - b.number)),
    conclusion: attempts.find(({ conclusion }) => conclusion)?.conclusion,
    explored: attempts.map(({ explored }) => explored),
  };
}
