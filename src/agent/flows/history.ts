import type { Case } from "../../case/case.js";
import { takePatch } from "../../case/edit.js";
import { backportLaterFix } from "../../case/later-fix.js";
import { canReproduce } from "../../case/target.js";
import type { FixInput } from "../../contract/operations/research.js";
import { passes } from "../../contract/validation.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { git } from "../../data/git/git.js";
import { resolveCommit } from "../../data/git/repository.js";
import { diffOf } from "../../patch/changes.js";
import type { Source } from "../../patch/message.js";
import { transplant } from "../../patch/transplant.js";
import { type Candidates, flawsOf } from "../candidates.js";
import type { AgentRun } from "../run.js";

const NEWEST_COMMITS = 200;
const OBSTACLES_NOTED = 5;

interface Lead {
  sha: string;
  origin: Source["origin"];
  reasons: string[];
}

/**
 * The commits to apply or revert, in order. Later fixes come first, since they keep the feature that a revert removes.
 * Recent commits that are not suspects are added only if there is a reproducer to test their reverts.
 */
async function leadsOf(current: Case, input: FixInput): Promise<Lead[]> {
  const { triage } = current;
  const { repository, commit } = current.clone;
  const fixes = triage.laterFixes.slice(0, Math.ceil(input.maxCandidates / 2));
  const leads: Lead[] = [
    ...fixes.map(({ sha, reasons }) => ({ sha, reasons, origin: "later-fix" as const })),
    ...triage.commits.map(({ sha, reasons }) => ({ sha, reasons, origin: "revert" as const })),
  ];
  if (!canReproduce(current)) return leads;
  const good = input.good ? [`^${await resolveCommit(repository, input.good)}`] : [];
  const newest = await git(repository, ["rev-list", "--no-merges", `-${NEWEST_COMMITS}`, commit, ...good, "--"]);
  const others = newest.split("\n").filter((sha) => sha && !leads.some((lead) => lead.sha === sha));
  return [
    ...leads,
    ...others.map((sha) => ({ sha, reasons: ["one of the newest commits"], origin: "revert" as const })),
  ];
}

/** With no model: applies later fixes and reverts suspects, until one passes with no objection. */
export async function tryHistory(run: AgentRun, current: Case, input: FixInput, candidates: Candidates): Promise<void> {
  const { repository, commit } = current.clone;
  run.emit({ type: "phase", trajectory: 0, phase: "history" });
  const obstacles: string[] = [];
  let passed = false;
  for (const { sha, origin, reasons } of await leadsOf(current, input)) {
    run.signal.throwIfAborted();
    if (candidates.all.length >= input.maxCandidates) {
      run.note(`Stopped after ${input.maxCandidates} patches from history; --max-candidates allows more.`);
      break;
    }
    const original = await readCommitText(repository, sha);
    const direct = await transplant(repository, sha, origin === "revert" ? "revert" : "apply", commit);
    const carried =
      ("obstacle" in direct && origin === "later-fix" && (await backportLaterFix(current, sha))) || direct;
    if ("obstacle" in carried) {
      const text = `Passed over ${sha.slice(0, 12)} ("${original.subject}"): ${carried.obstacle}.`;
      if (obstacles.push(text) <= OBSTACLES_NOTED) run.emit({ type: "note", text });
      continue;
    }
    const subject = origin === "revert" ? `Revert "${original.subject}"` : original.subject;
    takePatch(current, await diffOf(carried.changes), `${origin} ${sha.slice(0, 12)}`);
    const source = { sha, origin, ...original, leftOut: carried.leftOut };
    const { conclusion, validation } = await candidates.submit(current, { subject, source });
    conclusion.findings ??= `${sha} ("${original.subject}"). Triage: ${reasons.join("; ")}.`;
    passed = passes(validation) && flawsOf(validation).length === 0;
    if (passed) break;
  }
  if (passed) return;
  for (const text of obstacles.slice(0, OBSTACLES_NOTED)) run.note(text);
  run.note("History gave no clean patch. With --model, the agent writes one.");
}
