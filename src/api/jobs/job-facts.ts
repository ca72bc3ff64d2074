import { type JobFacts, type JobKind, jobOperations } from "../../contract/jobs.js";
import type { RunEvent } from "../../contract/run-events.js";
import { findCase } from "../../data/cases/find-case.js";
import type { NewJob } from "../../data/job-store.js";
import { NONE, readUserConfig, repoConfig, userConfig } from "../../data/user-config.js";

/** The job kinds whose run opens a case with the same id as the run. */
const OPENS_A_CASE: JobKind[] = ["fix", "reproduce", "refute"];

const nameOf = (value: unknown): string | null => (typeof value === "string" && value !== NONE ? value : null);

/** A job's revision, target, model and case, taken from its input, its case or the config file. */
export async function factsOf({ kind, repo, input }: NewJob, home: string): Promise<JobFacts> {
  // An unreadable config file is ignored here. The job reports it if it needs the file.
  const config = repoConfig(await readUserConfig().catch(() => userConfig.parse({})), repo);
  const id = nameOf(input.case);
  if (id) {
    const { triage, targetName } = findCase(home, id).record;
    return { rev: triage.commit, target: nameOf(targetName ?? input.target), model: null, case: id };
  }
  const takes = (field: string): boolean => field in jobOperations[kind].input.shape;
  return {
    rev: nameOf(input.rev),
    target: takes("target") ? nameOf(input.target ?? config.defaultTarget) : null,
    model: takes("model") ? nameOf(input.model ?? config.model.model) : null,
    case: null,
  };
}

/** The facts that are known only once the job's run has started. */
export function factsOfRun(kind: JobKind, { run, commit }: Extract<RunEvent, { type: "started" }>): Partial<JobFacts> {
  return { rev: commit, case: OPENS_A_CASE.includes(kind) ? run : null };
}

export const factsOfResult = (result: unknown): Partial<JobFacts> => ({
  rev: nameOf((result as { commit?: unknown } | undefined)?.commit),
});
