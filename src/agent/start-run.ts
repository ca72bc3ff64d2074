import type { RunAnswer } from "../contract/operations/runs.js";
import { openSavedRun, type RunTask } from "../data/runs/saved-run.js";
import type { Model } from "./model/model.js";
import type { ResearchParts } from "./parts.js";
import { AgentRun, type ResearchSettings } from "./run.js";

/** Opens or resumes the task's saved run, does the work in it, and saves the answer. */
export async function inRun<Answer extends RunAnswer>(
  { fits, ...task }: RunTask & { fits?: (id: string) => boolean },
  settings: ResearchSettings,
  parts: ResearchParts,
  work: (run: AgentRun) => Promise<Answer>,
): Promise<Answer> {
  const { repo, commit, model } = task;
  const saved = openSavedRun(parts.home, task, { fresh: settings.fresh, fits });
  let answer: Answer | undefined;
  try {
    const run = new AgentRun(settings, { repo, commit }, saved, parts);
    run.emit({ type: "started", run: saved.id, repo, commit, model, resumed: saved.resumed });
    answer = await work(run);
    const { verdict, patch } = "verdict" in answer ? answer : { verdict: null, patch: null };
    run.emit({ type: "finished", verdict, patch });
    return answer;
  } finally {
    saved.close(answer);
  }
}

export function modelNamed(name: string, settings: ResearchSettings, { models }: ResearchParts): Model {
  const { modelApi: api, temperature, maxOutputTokens, reasoningEffort } = settings;
  return models({ name, api, temperature, maxOutputTokens, reasoningEffort });
}
