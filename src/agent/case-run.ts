import { Case } from "../case/case.js";
import { targetRecord, triageFor } from "../case/open.js";
import { triage as triageOperation } from "../contract/operations/crash.js";
import type { ReproduceInput } from "../contract/operations/experiments.js";
import type { RunAnswer } from "../contract/operations/runs.js";
import { hasReproducer, type Target } from "../contract/validation.js";
import { caseIds, SavedCase } from "../data/cases/saved-case.js";
import { digest } from "../data/digest.js";
import type { RunTask } from "../data/runs/saved-run.js";
import type { Agent } from "./conversation.js";
import type { FixParts } from "./parts.js";
import type { AgentRun } from "./run.js";
import { inRun } from "./start-run.js";

const rigour = (target: Target | undefined): number => (target ? 1 + Number(hasReproducer(target)) : 0);

/** Opens or resumes a run on a report, with a case of the same id. `subject` distinguishes runs of the same kind. */
export async function inCaseRun<Answer extends RunAnswer>(
  { kind, suspects = 10, subject }: { kind: RunTask["kind"]; suspects?: number; subject?: string },
  input: ReproduceInput,
  parts: FixParts,
  work: (run: AgentRun, current: Case) => Promise<Answer>,
): Promise<Answer> {
  const found = await triageFor(input, parts, suspects);
  const { repo, commit, crash } = found;
  const { model = null, laterFixes, good } = input;
  const fingerprint = digest([kind, repo, commit, crash.text, model, laterFixes, good, ...(subject ? [subject] : [])]);
  // A run is not resumed with a weaker target (none, or no reproducer), or it would report a patch as untested that it
  // has already seen fail.
  function fits(id: string): boolean {
    const record = caseIds(parts.home).includes(id) ? SavedCase.read(parts.home, id).record : undefined;
    return rigour(record?.target) - Number(record?.reproducerOrigin !== undefined) <= rigour(parts.target);
  }

  const task = { kind, title: crash.title, repo, commit, model, fingerprint, fits };
  return inRun(task, { paper: false, ...input }, parts, async (run) => {
    run.emit({ type: "phase", trajectory: 0, phase: "triage" });
    // A resumed run keeps its first triage, though the index may have grown since.
    const triage = await run.once(["triage", suspects], triageOperation.output, async () => found);
    for (const note of triage.notes) run.note(note);
    const { repository, target, validator } = parts;
    const record = {
      openedAt: new Date().toISOString(),
      triage,
      laterFixes,
      repository,
      ...targetRecord(target, input),
    };
    const caseParts = { ...parts, signal: run.signal, lab: async () => validator, unsandboxed: input.unsandboxed };
    return work(run, new Case(new SavedCase(parts.home, run.id, record).save(), caseParts));
  });
}

/** Checks the model names and API keys, so that a wrong one fails before a kernel build and not after it. */
export async function checkModels(run: AgentRun, agents: Pick<Agent, "model">[]): Promise<void> {
  for (const { model } of agents) for (const note of await model.check({ signal: run.signal })) run.note(note);
}
