import { z } from "zod";
import { backportBriefing, editsOfCase, placeInCase, triageOfBackport } from "../../case/backport.js";
import { Case } from "../../case/case.js";
import { compileCase } from "../../case/experiments.js";
import { checkText } from "../../case/finish.js";
import { targetRecord } from "../../case/open.js";
import { prompt } from "../../case/prompts.js";
import { WORK_TOOLS } from "../../case/tools/index.js";
import { CallerError } from "../../contract/errors.js";
import type { BackportInput } from "../../contract/operations/backport.js";
import { SavedCase } from "../../data/cases/saved-case.js";
import { digest } from "../../data/digest.js";
import { isSource } from "../../lab/review/policy.js";
import type { Branch } from "../../patch/backport/branch.js";
import { misfitsOf } from "../../patch/backport/carry.js";
import type { Resolution, Unresolved } from "../../patch/backport/series.js";
import { missingFrom } from "../../patch/citations.js";
import { cleanProse } from "../../patch/mail.js";
import { checkModels } from "../case-run.js";
import { runLoop } from "../loop.js";
import { Memory } from "../memory.js";
import type { FixParts } from "../parts.js";
import type { AgentRun } from "../run.js";
import { inRun, modelNamed } from "../start-run.js";
import { type Answer, defineTool, readingTools, type Tool, workTool } from "../tool.js";

type Input = BackportInput & { repo: string; model: string };

/** With no edits, `text` is why the model gave up. */
type Ending = Pick<Resolution, "edits" | "warnings"> & { text: string };

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

function finishTool(current: Case, unresolved: Unresolved, branch: Branch): Tool<Ending> {
  const { sha, tree, conflicts } = unresolved;
  let objected = "";
  return defineTool({
    name: "finish",
    hasEffects: true,
    description: "End the backport: with the edits as they are, or with no patch.",
    input: z.object({
      outcome: z.enum(["resolved", "gave-up"]),
      note: z.string().min(1).max(2000).describe("How the patch differs from upstream's and why, or why there is none"),
    }),
    async answer({ outcome, note }): Promise<Answer<Ending>> {
      const shown = [sha, ...conflicts.flatMap(({ causes }) => causes.map((cause) => cause.sha))];
      const unknown = missingFrom((await checkText(current, note)).citations).filter(
        (cited) => !shown.some((hash) => hash.startsWith(cited)),
      );
      if (unknown.length > 0) throw refuse(`There is no ${unknown.join(", ")}.`, "Cite only what you have seen.");
      const text = cleanProse(note);
      if (outcome === "gave-up") return { text: "Noted.", result: { text } };

      const edits = await editsOfCase(current, unresolved);
      if (edits.size === 0) throw refuse("The backport changes nothing.", "Edit the code, or give up.");
      if ([...edits].some(([path, entry]) => isSource(path) && /^(<{7}|>{7}) /m.test(entry?.bytes ?? "")))
        throw refuse("A file holds conflict markers.", "Take them out.");
      const warnings = (await misfitsOf(tree, edits, await branch.parentOf(sha), sha)).map(
        ({ path, message }) => `${path}: ${message}`,
      );
      // This check ignores types and can be wrong. If the model finishes again with the same warnings, the patch is
      // accepted and the user is warned.
      if (warnings.length > 0 && objected !== warnings.join()) {
        objected = warnings.join();
        throw refuse(`${warnings.join("; ")}.`, "Mend that, or finish again if it is mistaken.");
      }
      // A case keeps only edits to source files, and a sound patch may not compile without its Makefile change. So the
      // patch is compiled only if it changes nothing but sources.
      if (current.saved.record.target && [...tree.with(edits).edits.keys()].every(isSource)) {
        const { compiles, log } = await compileCase(current);
        if (!compiles) throw refuse(`It does not compile:\n${log}`, "Mend that.");
      }
      return { text: "Finished.", result: { text, edits, warnings } };
    },
  });
}

async function workInCase(
  run: AgentRun,
  unresolved: Unresolved,
  input: Input,
  branch: Branch,
  parts: FixParts,
  title: string,
): Promise<Ending | undefined> {
  const author = { run, modelName: input.model, model: modelNamed(input.model, run.settings, parts), trajectory: 1 };
  await checkModels(run, [author]);
  const { repository, target, validator } = parts;
  const triage = triageOfBackport(title, run.scope, unresolved.conflicts);
  // Other branches may hold a backport of this very commit, so they stay hidden.
  const record = {
    openedAt: new Date().toISOString(),
    triage,
    laterFixes: false,
    repository,
    ...targetRecord(target, input),
  };
  const caseParts = { ...parts, signal: run.signal, lab: async () => validator, unsandboxed: input.unsandboxed };
  const current = new Case(new SavedCase(parts.home, run.id, record).save(), caseParts, unresolved.sha);
  await placeInCase(current, unresolved);

  const { edit, diff, compile } = WORK_TOOLS;
  const { result } = await runLoop<Ending>(author, {
    instructions: prompt("backport"),
    opening: await backportBriefing(unresolved),
    tools: [
      ...readingTools(current, []),
      { ...workTool(edit, current), hasEffects: true },
      ...[diff, ...(target ? [compile] : [])].map((tool) => workTool(tool, current)),
    ],
    finish: finishTool(current, unresolved, branch),
    steps: input.maxSteps,
    until: 0.95,
    memory: new Memory(author),
    state: () => "Your edits so far are kept. `diff` shows them.",
  });
  return result;
}

/** Lets a model resolve a commit's conflicts, in a case of its own and a run that can be resumed. */
export async function resolveConflicts(
  unresolved: Unresolved,
  input: Input,
  branch: Branch,
  parts: FixParts,
): Promise<Resolution> {
  const { sha, tree, carried, conflicts } = unresolved;
  const closed = conflicts.find(({ path }) => !isSource(path));
  if (closed) return { warnings: [`a model may edit only source files, so it was not asked about ${closed.path}`] };
  const { repo, model } = input;
  const title = `Backport of ${sha.slice(0, 12)} ("${(await branch.name(sha)).subject}")`;
  const fingerprint = digest(["backport", repo, branch.commit, sha, model, [...tree.edits]]);
  const task = { kind: "backport" as const, title, repo, commit: branch.commit, model, fingerprint };
  let ending: Ending | undefined;
  const { run: id, notes } = await inRun(
    task,
    { ...input, laterFixes: false, paper: false, without: [] },
    parts,
    async (run) => {
      ending = await run.withinLimits(() => workInCase(run, unresolved, input, branch, parts, title));
      return { answer: ending?.text ?? null, citations: [], ...run.outcome() };
    },
  );
  for (const note of notes) branch.notes.add(note);
  if (!ending?.edits)
    return { case: id, warnings: [`${model} did not resolve it${ending ? `. It says: ${ending.text}` : ""}`] };
  const adaptations = [...carried.adaptations, `conflicts resolved by Faultline with ${model}: ${ending.text}`];
  return {
    case: id,
    edits: ending.edits,
    adaptations,
    warnings: ["a model resolved its conflicts; review the patch", ...(ending.warnings ?? [])],
  };
}
