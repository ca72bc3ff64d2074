import { z } from "zod";
import { crashOf, describeTests, reproducerOf } from "../../case/briefing.js";
import { changedFunctions } from "../../case/changed-functions.js";
import { checkText } from "../../case/finish.js";
import { abridge, prompt, quoted } from "../../case/prompts.js";
import { refuteCase } from "../../case/refute.js";
import { WORK_TOOLS } from "../../case/tools/index.js";
import { viewDefinitions } from "../../case/tools/source-view.js";
import { PLAIN } from "../../contract/operation.js";
import { challenge, renderChallenge } from "../../contract/operations/case-lab.js";
import type { Review } from "../../contract/run-events.js";
import { digest } from "../../data/digest.js";
import { textOf } from "../../parse/diff/bytes.js";
import { missingFrom } from "../../patch/citations.js";
import type { Candidate } from "../candidates.js";
import { runLoop } from "../loop.js";
import { Memory } from "../memory.js";
import { defineTool, readingTools, workTool } from "../tool.js";
import { experimentTools } from "./experiment-tools.js";
import { enter, type Trajectory } from "./trajectory.js";

const STEPS = { reading: 4, experimenting: 8 };
const [CRASH_CHARACTERS, DIFF_CHARACTERS, SOURCE_CHARACTERS] = [3000, 30_000, 8000];

const finish = defineTool({
  name: "review",
  description: "Give your review, which ends it.",
  input: z.object({
    reasoning: z.string().describe("Whether the bad state can still arise, and why"),
    siblings: z.string().describe("The sibling paths that you checked, and what you found"),
    locking: z.string().describe("What you found about locks and lifetimes"),
    judgement: z.enum(["removes-cause", "hides-symptom", "unsure"]),
    objection: z.string().optional().describe("What must change before you would take it; leave out if nothing"),
  }),
  answer: async (result) => ({ text: "Noted.", result }),
});

/**
 * Reviews a patch in a new conversation, which gets what a maintainer would: the crash, the patch and its author's
 * claims. It can run experiments too.
 */
export async function reviewPatch(
  trajectory: Pick<Trajectory, "run" | "current" | "method" | "author">,
  candidate: Pick<Candidate, "number" | "diff" | "conclusion" | "validation">,
): Promise<Review | undefined> {
  const { run, current, method, author } = trajectory;
  const { number, diff, conclusion, validation } = candidate;
  enter(trajectory, "review");
  const experiments = method.experiments ? experimentTools(current, method) : [];
  const hasLab = experiments.length > 0;
  const tried = hasLab && (await run.once(["refute", digest(diff)], challenge, () => refuteCase(current, {})));
  const opening = [
    crashOf(current, CRASH_CHARACTERS),
    hasLab && `${reproducerOf(current)}\n\n${describeTests(current).trim()}`,
    quoted("patch", `${conclusion.subject}\n\n${conclusion.explanation}\n\n${abridge(textOf(diff), DIFF_CHARACTERS)}`),
    quoted(
      "patched-source",
      abridge(viewDefinitions(await changedFunctions(current), () => undefined).text, SOURCE_CHARACTERS),
    ),
    quoted("claims", conclusion.findings ?? ""),
    [
      `Validation says ${validation.verdict}: ${validation.summary}`,
      ...validation.concerns.map(({ message }) => message),
      ...(tried ? [`\`refute\` with no test has been run already: ${renderChallenge(tried, PLAIN)}`] : []),
    ].join("\n"),
  ];
  const { result } = await runLoop(author, {
    instructions: prompt("review", { refute: hasLab ? prompt("refute") : "" }),
    opening: opening.filter(Boolean).join("\n\n"),
    tools: [
      ...readingTools(current, [...method.withheld, "commits", "blame"]),
      ...experiments,
      ...(hasLab ? [workTool(WORK_TOOLS.refute, current)] : []),
    ],
    finish,
    steps: hasLab ? STEPS.experimenting : STEPS.reading,
    until: 0.95,
    memory: new Memory(author),
  });
  if (!result) {
    run.note(`The model gave no review of candidate ${number}.`);
    return undefined;
  }
  async function checked(written: string): Promise<string> {
    const { text, citations } = await checkText(current, written);
    if (missingFrom(citations).length > 0) run.note("A review cited what does not exist, which was taken out.");
    return text;
  }
  const objection = result.objection?.trim() ?? "";
  const review = {
    judgement: result.judgement,
    reasoning: await checked(result.reasoning),
    siblings: await checked(result.siblings),
    locking: await checked(result.locking),
    objection: /^(none|nothing|n\/a|)\.?$/i.test(objection) ? null : await checked(objection),
    keepHunks: [],
  };
  run.emit({ type: "review", candidate: number, ...review });
  return review;
}
