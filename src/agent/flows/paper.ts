import { z } from "zod";
import { subjectPrefixes } from "../../case/briefing.js";
import { editCase } from "../../case/edit.js";
import { checkText, subjectFor } from "../../case/finish.js";
import { prompt } from "../../case/prompts.js";
import { grep, read } from "../../case/tools/code-tools.js";
import { commits, show } from "../../case/tools/history-tools.js";
import type { Reader, ToolAnswer } from "../../case/tools/tool.js";
import { CallerError } from "../../contract/errors.js";
import { conclusion } from "../../contract/operations/case-finish.js";
import { changesBehaviour } from "../../patch/changes.js";
import { adopt } from "../candidates.js";
import { runLoop } from "../loop.js";
import type { Memory } from "../memory.js";
import { defineTool, type Tool } from "../tool.js";
import { analyse } from "./analysis.js";
import { enter, type Trajectory, type TrajectoryResult } from "./trajectory.js";

const HITS = 5;
/** The model gets this many tries to reply with a well-formed proposal. */
const SYNTHESIS_STEPS = 3;

const proposal = z.object({
  hypothesis: z.string().min(1).describe("The cause, from the mistake to the crash, citing `path:line` and commits"),
  edits: z
    .array(
      z.strictObject({
        path: z.string().describe("The file, from the top of the tree"),
        name: z.string().min(1).describe("The function, macro, struct or variable"),
        line: z.number().int().optional().describe("A line inside it; needed only if the file defines the name twice"),
        source: z.string().describe("Its whole new text; empty to delete it"),
      }),
    )
    .min(1)
    .max(50),
  ...conclusion.pick({ subject: true, explanation: true }).required().shape,
  fixes: conclusion.shape.fixes,
});

/**
 * The flow of the Code Researcher paper: Analysis, then Synthesis from the filtered memory, then Validation, whose
 * result the model never sees.
 */
export async function paperFlow(trajectory: Trajectory): Promise<TrajectoryResult> {
  const { run, current, method, author, crash, memory, candidates } = trajectory;
  const findings = await analyse(trajectory, actions(current, memory, method.leads.history));

  enter(trajectory, "synthesis");
  const prefixes = method.leads.history ? await subjectPrefixes(current, memory.openFiles()) : "";
  const { result } = await runLoop(author, {
    instructions: prompt("synthesis"),
    opening: [crash, findings, prefixes].filter(Boolean).join("\n\n"),
    tools: [],
    finish: defineTool({
      name: "propose_patch",
      description: "Propose the whole patch, as new texts of definitions.",
      input: proposal,
      answer: async (proposed) => ({ text: "Noted.", result: proposed }),
    }),
    steps: SYNTHESIS_STEPS,
    until: 1,
    memory,
  });
  const problem = result ? await rewrite(trajectory, result.edits) : "There was no proposal.";
  if (!result || problem) {
    run.note(`The model of trajectory ${author.trajectory} ended without a usable proposal. ${problem}`);
    return undefined;
  }

  run.emit({
    type: "hypothesis",
    trajectory: author.trajectory,
    text: (await checkText(current, result.hypothesis)).text,
  });
  const candidate = await candidates.submit(current, { subject: await subjectFor(current, result.subject) });
  const { subject, explanation, fixes, hypothesis } = result;
  await adopt(current, candidate, { outcome: "patch", subject, explanation, fixes, findings: hypothesis });
  return candidate;
}

/** Makes the edits, or says why they cannot be used. */
async function rewrite({ current }: Trajectory, edits: z.infer<typeof proposal>["edits"]): Promise<string | undefined> {
  try {
    // From the bottom up, so that no edit moves a line that a later one names.
    for (const { source, ...place } of edits.toSorted((a, b) => (b.line ?? 0) - (a.line ?? 0))) {
      await editCase(current, { action: "rewrite", ...place, text: source });
    }
  } catch (error) {
    if (error instanceof CallerError) return error.message;
    throw error;
  }
  return (await current.changes()).some(changesBehaviour) ? undefined : "The edits change no code.";
}

/** Removes the cursor from a search's answer, since the paper's searches have no second page. */
function firstPage(answer: ToolAnswer): ToolAnswer {
  return { ...answer, text: answer.text.replace(/^\[There is more: .*\]$/m, "[There are more hits.]") };
}

/** The paper's actions, which are the reading tools with fewer arguments. Its searches start from the open files. */
function actions(current: Reader, memory: Memory, withHistory: boolean): Tool[] {
  const near = (): Reader =>
    Object.assign(Object.create(current), { nearFiles: [...new Set([...memory.openFiles(), ...current.nearFiles])] });
  const pattern = z.strictObject({ pattern: grep.input.shape.pattern });
  const history = [
    defineTool({
      name: "search_commits",
      description: "Search commit messages and diffs with a regular expression, those of the open files first.",
      input: pattern,
      answer: async (input) => firstPage(await commits.answer({ ...input, limit: HITS }, near())),
    }),
    defineTool({ ...show, answer: (input) => show.answer(input, current) }),
  ];
  return [
    defineTool({
      name: "search_definition",
      description: "Open the definition of a function, macro, type or variable.",
      input: z.strictObject({ name: read.input.shape.name.unwrap(), file: read.input.shape.path }),
      answer: ({ name, file }) => read.answer({ name, path: file }, current),
    }),
    defineTool({
      name: "search_code",
      description: "Search the code with a regular expression: the open files first, then their folders and the tree.",
      input: pattern,
      answer: async (input) => firstPage(await grep.answer({ ...input, limit: HITS }, near())),
    }),
    ...(withHistory ? history : []),
    defineTool({
      name: "close_definition",
      description: "Drop results that turned out not to matter, so that the patch's author does not see them.",
      input: z.object({ items: z.array(z.number().int()).describe("Their numbers, as in [#3]") }),
      hasEffects: true,
      answer: async ({ items }) => ({ text: `Dropped ${memory.drop(items, "closed").length} from memory.` }),
    }),
  ];
}
