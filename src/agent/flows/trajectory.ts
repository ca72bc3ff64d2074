import type { Case } from "../../case/case.js";
import { prompt } from "../../case/prompts.js";
import type { Conclusion } from "../../contract/operations/case-finish.js";
import type { Candidate, Candidates } from "../candidates.js";
import type { Agent } from "../conversation.js";
import type { Memory } from "../memory.js";
import type { Method } from "../method.js";
import type { AgentRun } from "../run.js";

/** One independent attempt, with edits of its own. */
export interface Trajectory {
  run: AgentRun;
  current: Case;
  method: Method;
  analyst: Agent;
  author: Agent;
  /** The crash and its reproducer. */
  crash: string;
  leads: string;
  memory: Memory;
  candidates: Candidates;
}

/** A patch, a reason why none is needed, or nothing. */
export type TrajectoryResult = Candidate | Conclusion | undefined;

export function enter(
  { run, author }: Pick<Trajectory, "run" | "author">,
  phase: "analysis" | "synthesis" | "review",
): void {
  run.emit({ type: "phase", trajectory: author.trajectory, phase });
}

/** The paper's reasoning strategies, as prompt text. The one about history is left out if commit search is off. */
export function strategies({ leads }: Method): string {
  return [prompt("strategies"), ...(leads.history ? [prompt("strategy-history")] : [])].join("\n");
}
