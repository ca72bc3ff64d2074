import type { Origin } from "../../contract/run-events.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { git } from "../../data/git/git.js";
import { resolveCommit } from "../../data/git/repository.js";
import { type Candidates, objectionTo } from "../candidates.js";
import type { FixTask } from "../fix-task.js";
import { transplant } from "./transplant.js";

const NEWEST_COMMITS = 200;
const OBSTACLES_NOTED = 5;

interface Lead {
  sha: string;
  origin: Exclude<Origin, "model">;
  reasons: string[];
}

/** Later fixes first, as they keep what a revert would take away. Past the suspects, only a reproducer can tell. */
async function leadsOf({ run, triage, input, repository, reproduces }: FixTask): Promise<Lead[]> {
  const fixes = triage.laterFixes.slice(0, Math.ceil(input.maxCandidates / 2));
  const leads: Lead[] = [
    ...fixes.map(({ sha, reasons }) => ({ sha, reasons, origin: "later-fix" as const })),
    ...triage.commits.map(({ sha, reasons }) => ({ sha, reasons, origin: "revert" as const })),
  ];
  if (!reproduces) return leads;
  const good = input.good ? [`^${await resolveCommit(repository, input.good)}`] : [];
  const newest = await git(repository, [
    "rev-list",
    "--no-merges",
    `-${NEWEST_COMMITS}`,
    run.scope.commit,
    ...good,
    "--",
  ]);
  const others = newest.split("\n").filter((sha) => sha && !leads.some((lead) => lead.sha === sha));
  return [
    ...leads,
    ...others.map((sha) => ({ sha, reasons: ["one of the newest commits"], origin: "revert" as const })),
  ];
}

/** With no model: applies later fixes and reverts suspects, until one passes with no objection. */
export async function tryHistory(task: FixTask, candidates: Candidates): Promise<void> {
  const { run, repository, input } = task;
  run.emit({ type: "phase", trajectory: 0, phase: "history" });
  const obstacles: string[] = [];
  let passed = false;
  for (const { sha, origin, reasons } of await leadsOf(task)) {
    run.signal.throwIfAborted();
    if (candidates.all.length >= input.maxCandidates) {
      run.note(`Stopped after ${input.maxCandidates} patches from history; --max-candidates allows more.`);
      break;
    }
    const original = await readCommitText(repository, sha);
    const carried = await transplant(repository, sha, origin === "revert" ? "revert" : "apply", run.scope.commit);
    if ("obstacle" in carried) {
      const text = `Passed over ${sha.slice(0, 12)} ("${original.subject}"): ${carried.obstacle}.`;
      if (obstacles.push(text) <= OBSTACLES_NOTED) run.emit({ type: "note", text });
      continue;
    }
    const subject = origin === "revert" ? `Revert "${original.subject}"` : original.subject;
    const source = { sha, ...original, leftOut: carried.leftOut };
    const draft = { origin, source, subject, explanation: "", hypothesis: `Triage: ${reasons.join("; ")}.` };
    const candidate = await candidates.submit({ ...draft, changes: carried.changes }, 0);
    passed = objectionTo(candidate) === undefined;
    if (passed) break;
  }
  if (passed) return;
  for (const text of obstacles.slice(0, OBSTACLES_NOTED)) run.note(text);
  run.note("History gave no clean patch. With --model, the agent writes one.");
}
