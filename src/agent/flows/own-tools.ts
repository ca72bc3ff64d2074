import { checkConclusion, checkText } from "../../case/finish.js";
import { keptTests } from "../../case/kept-tests.js";
import { prompt, quoted } from "../../case/prompts.js";
import { canReproduce, canTest } from "../../case/target.js";
import { WORK_TOOLS } from "../../case/tools/index.js";
import { toolText } from "../../case/tools/text.js";
import { CallerError } from "../../contract/errors.js";
import { conclusion as conclusionSchema } from "../../contract/operations/case-finish.js";
import { validateCase } from "../../contract/operations/case-lab.js";
import { passes } from "../../contract/validation.js";
import { changesBehaviour } from "../../patch/changes.js";
import { adopt, type Candidate, ranked } from "../candidates.js";
import { type Answer, type Tool, workTool } from "../tool.js";
import { experimentTools, reproduceTool } from "./experiment-tools.js";
import { reviewPatch } from "./review.js";
import type { Trajectory, TrajectoryResult } from "./trajectory.js";

/** A tool's result. `null` ends the trajectory with its best patch so far. */
export type Result = NonNullable<TrajectoryResult> | null;

/** The case's editing and lab tools, with a trajectory's limits enforced. */
export class Work {
  private readonly tried = new Set<Candidate>();
  private readonly reviewed = new Set<Candidate>();
  /** The last commit message that the model gave to `finish`, even if that call was rejected. */
  private offered: Candidate["conclusion"] | undefined;

  constructor(private readonly trajectory: Trajectory) {}

  tools(): Tool<Result>[] {
    const { current, method, author } = this.trajectory;
    const { diff, compile, validate } = WORK_TOOLS;
    const reproducing = method.experiments && canTest(current) && !canReproduce(current);
    const lab = [
      workTool(compile, current),
      ...experimentTools(current, method),
      ...(reproducing ? [reproduceTool<Result>(author, current)] : []),
    ];
    const judging = { ...validate, hasEffects: true, answer: () => this.validate() };
    return [this.editTool(), workTool(diff, current), ...(current.saved.record.target ? [...lab, judging] : [])];
  }

  private editTool(): Tool<Result> {
    const { current, method } = this.trajectory;
    const edit = workTool(WORK_TOOLS.edit, current);
    const input = method.onlyRewrites
      ? edit.input.extend({ action: edit.input.shape.action.extract(["rewrite"]) })
      : edit.input;
    function giveUp(error: unknown): Answer<Result> {
      if (method.endsAtBadEdit && error instanceof CallerError) return { text: error.message, result: null };
      throw error;
    }
    return { ...edit, input, hasEffects: true, answer: (given) => edit.answer(given).catch(giveUp) };
  }

  private get hasTryLeft(): boolean {
    return this.tried.size <= this.trajectory.method.repairs;
  }

  private async submit(): Promise<Candidate> {
    const { current, candidates } = this.trajectory;
    const diff = current.saved.diff();
    if (!diff) throw new CallerError("bad-input", "There are no edits.", "Make one first.");
    if (!this.hasTryLeft && ![...this.tried].some((candidate) => candidate.diff === diff)) {
      throw new CallerError(
        "forbidden",
        "You have no try left.",
        "Undo your edits back to a patch that passed, and finish.",
      );
    }
    const candidate = await candidates.submit(current);
    this.tried.add(candidate);
    return candidate;
  }

  private async validate(): Promise<Answer<Result>> {
    const text = toolText(validateCase, (await this.submit()).validation);
    const isSpent = !this.hasTryLeft && ![...this.tried].some(({ validation }) => passes(validation));
    return { text, result: isSpent ? null : undefined };
  }

  async finish(input: Record<string, unknown>): Promise<Answer<Result>> {
    const { run, current, method, author } = this.trajectory;
    const conclusion = conclusionSchema.parse(input);
    const { subject } = conclusion;
    if (conclusion.outcome === "patch" && subject) this.offered = { ...conclusion, subject };
    const earlier = [...this.tried].find(({ diff }) => diff === current.saved.diff());
    if (earlier) await this.trajectory.candidates.update(current, earlier);
    await checkConclusion(current, conclusion);
    const { text } = await checkText(current, conclusion.findings ?? conclusion.explanation ?? "");
    run.emit({ type: "hypothesis", trajectory: author.trajectory, text });
    if (conclusion.outcome !== "patch") return { text: "Finished.", result: conclusion };

    const candidate = await this.submit();
    await adopt(current, candidate, conclusion);
    if (!method.reviews || this.reviewed.has(candidate)) return { text: "Finished.", result: candidate };
    this.reviewed.add(candidate);
    const keptBefore = keptTests(current.saved).length;
    const review = await reviewPatch(this.trajectory, candidate);
    candidate.review = review;
    const { validation } = await this.trajectory.candidates.update(current, candidate);
    const refuted = [
      ...(passes(validation) ? [] : [validation.summary]),
      ...validation.concerns.filter(({ kind }) => kind === "refuted").map(({ message }) => message),
    ];
    const tests = keptTests(current.saved)
      .slice(keptBefore)
      .map(({ check }) => quoted("test", check.source ?? ""));
    const doubt = review?.objection ?? (review?.judgement === "hides-symptom" ? review.reasoning : undefined);
    const objection = [doubt, ...refuted, ...(refuted.length > 0 ? tests : [])].filter(Boolean).join("\n\n");
    if (!objection || !this.hasTryLeft) return { text: "Finished.", result: candidate };
    return { text: prompt("objection", { objection }) };
  }

  /** The best patch of a model that did not finish. Edits that it left behind count too. */
  async salvage(): Promise<TrajectoryResult> {
    const { run, current, author } = this.trajectory;
    const isWorthTrying = this.hasTryLeft && !run.signal.aborted && (await current.changes()).some(changesBehaviour);
    const last = isWorthTrying ? await run.withinLimits(() => this.submit()) : undefined;
    if (last && this.offered && !this.reviewed.has(last)) await adopt(current, last, this.offered);
    const [best] = ranked([...this.tried].reverse());
    if (!best || passes(best.validation)) {
      run.note(
        `The model of trajectory ${author.trajectory} did not finish${best ? ", so its best patch was taken" : ""}.`,
      );
    }
    return best;
  }
}
