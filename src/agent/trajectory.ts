import { z } from "zod";
import type { Briefing } from "./briefing.js";
import { type Candidate, type Candidates, flawsOf, objectionTo, passes, ranked } from "./candidates.js";
import type { Speaker } from "./conversation.js";
import type { FixTask } from "./fix-task.js";
import { prompt, quoted } from "./prompts.js";
import { filterMemory } from "./research/filter.js";
import { Investigation } from "./research/investigation.js";
import type { Memory } from "./research/memory.js";
import { strategies } from "./research/strategies.js";
import { reviewPatch } from "./review.js";
import { Synthesis } from "./synthesis.js";
import type { Tool } from "./tool.js";

/** Analysis stops at this share of the run's tokens or time, so that there is enough left to write a patch. */
const ANALYSIS_SHARE = 0.6;

const done = {
  name: "done",
  description: "End the research.",
  input: z.object({
    findings: z
      .string()
      .default("")
      .describe("The cause with `path:line` and commits, what has to change, and what you could not confirm"),
  }),
} satisfies Tool;

/** One independent attempt: Analysis, the filter, then Synthesis, Validation and review until nothing is objected to. */
export class Trajectory {
  private readonly investigation: Investigation;
  private readonly proposed: Candidate[] = [];
  private findings = "";

  constructor(
    private readonly task: FixTask,
    private readonly briefing: Briefing,
    private readonly speakers: { analyst: Speaker; author: Speaker },
    private readonly candidates: Candidates,
  ) {
    const instructions = prompt("analysis", { strategies: strategies(task.run) });
    this.investigation = new Investigation(speakers.analyst, instructions, briefing.focus);
  }

  get memory(): Memory {
    return this.investigation.memory;
  }

  best(): Candidate | undefined {
    return ranked(this.proposed)[0];
  }

  async pursue(): Promise<void> {
    const { run, input } = this.task;
    const { author } = this.speakers;
    this.enter("analysis");
    this.investigation.tell([this.briefing.crash, this.briefing.leads].filter(Boolean).join("\n\n"));
    await this.investigation.begin(this.briefing.opening);
    const context = `${this.briefing.crash}\n\n${await this.analyse(input.maxSteps)}`;

    this.enter("synthesis");
    if (run.uses("filter")) await filterMemory(author, this.memory, context);
    const synthesis = new Synthesis(author, this.task, this.memory);
    await synthesis.begin(context);

    let repairs = run.uses("repair") ? input.repairs : 0;
    let questions = repairs;
    let objection: string | undefined;
    for (;;) {
      const move = await synthesis.next({ mayResearch: questions > 0 });
      if (!move) return run.note(`The model of trajectory ${author.trajectory} ended without a usable proposal.`);
      if ("question" in move) {
        questions--;
        await this.researchMore(move.question, objection, synthesis);
      } else {
        const research = { findings: this.findings, files: this.memory.explored().files };
        const candidate = await this.candidates.submit({ ...move.draft, research }, author.trajectory);
        const repeated = this.proposed.includes(candidate);
        // An objection may have been to the message alone.
        if (repeated) Object.assign(candidate, move.draft, { research, changes: candidate.changes });
        this.proposed.push(candidate);
        await this.review(candidate, { last: repeated || repairs === 0 });
        objection = objectionTo(candidate);
        if (objection === undefined || repeated || repairs-- === 0) return;
        synthesis.reply(prompt("repair", { objection }));
      }
      this.enter("synthesis");
    }
  }

  private enter(phase: "analysis" | "synthesis"): void {
    this.task.run.emit({ type: "phase", trajectory: this.speakers.author.trajectory, phase });
  }

  private async analyse(steps: number): Promise<string> {
    // With several trajectories, later ones go on past it, or they would have no Analysis at all.
    const until = Math.max(
      ANALYSIS_SHARE,
      (this.speakers.analyst.trajectory - 1 + ANALYSIS_SHARE) / this.task.input.trajectories,
    );
    const { result, thought } = await this.investigation.pursue({ finish: done, steps, until });
    const findings = result?.findings || thought;
    this.findings = `${this.findings}\n\n${findings}`.trim();
    return quoted("findings", findings);
  }

  private async researchMore(question: string, objection: string | undefined, synthesis: Synthesis): Promise<void> {
    this.enter("analysis");
    const known = this.memory.all.length;
    if (objection) this.investigation.tell(`A patch was made from your findings.\n${objection}`);
    this.investigation.tell(`The patch's author needs to know more:\n${quoted("question", question)}`);
    const findings = await this.analyse(Math.max(2, Math.ceil(this.task.input.maxSteps / 3)));
    const evidence = synthesis.show(this.memory.held().filter(({ id }) => id > known));
    synthesis.reply(() => `${findings}\n\n${evidence()}`.trim() || "Nothing more was found.");
  }

  /** A patch that already has to go back is not worth a review, unless it is the last. */
  private async review(candidate: Candidate, { last }: { last: boolean }): Promise<void> {
    const { validation } = candidate;
    const worthIt = passes(validation) && (last || flawsOf(validation).length === 0);
    if (!this.task.run.uses("review") || !worthIt) return;
    candidate.review ??= await reviewPatch(this.speakers.author, candidate, this.briefing, this.memory.held());
  }
}
