import { z } from "zod";
import { CallerError } from "../contract/errors.js";
import type { AskAnswer, AskInput } from "../contract/operations/research.js";
import { checkCitations, missingFrom } from "./citations.js";
import type { Speaker } from "./conversation.js";
import type { ResearchParts } from "./parts.js";
import { prompt, quoted } from "./prompts.js";
import { Investigation } from "./research/investigation.js";
import { strategies } from "./research/strategies.js";
import { digest } from "./run.js";
import { inRun, modelNamed } from "./start-run.js";
import type { Tool } from "./tool.js";

const answerTool = {
  name: "answer",
  description: "Give the answer, which ends the research.",
  input: z.object({ text: z.string().min(1).describe("Markdown, citing `path:line` and commit hashes") }),
} satisfies Tool;

type Found = Pick<AskAnswer, "answer" | "citations">;

async function research(speaker: Speaker, { question, maxSteps }: AskInput): Promise<Found | undefined> {
  const { run } = speaker;
  run.emit({ type: "phase", trajectory: 1, phase: "analysis" });
  const investigation = new Investigation(speaker, prompt("ask", { strategies: strategies(run) }), { files: [] });
  investigation.tell(quoted("question", question));

  async function conclude(steps: number): Promise<Found | undefined> {
    const { result, thought } = await investigation.pursue({ finish: answerTool, steps, until: 0.85 });
    const sources = { files: investigation.memory.explored().files, given: question };
    const { text, citations } = await checkCitations(run, result?.text ?? thought, sources);
    if (text && !result) run.note("The model did not conclude; this is the last thing that it wrote.");
    return text ? { answer: text, citations } : undefined;
  }

  const first = await conclude(maxSteps);
  const missing = missingFrom(first?.citations ?? []);
  if (missing.length === 0) return first;
  const reason = `This revision has no ${missing.join(", ")}. Answer again, citing only what you have seen.`;
  run.emit({ type: "rejected", trajectory: 1, reason });
  investigation.tell(reason);
  return (await run.withinLimits(() => conclude(3))) ?? first;
}

export async function runAsk(input: AskInput, parts: ResearchParts): Promise<AskAnswer> {
  const { question, model: modelName } = input;
  if (!modelName) {
    throw new CallerError(
      "bad-input",
      "`ask` needs a model.",
      "Give --model, and set OPENAI_API_KEY or OPENAI_BASE_URL.",
    );
  }
  const model = modelNamed(modelName, input, parts);
  // Any query tells which repository and commit the scope means.
  const scope = { repo: input.repo, rev: input.rev };
  const { repo, commit } = await parts.client.query(
    "def",
    { name: "main", limit: 1, ...scope },
    { signal: parts.signal },
  );
  const title = question.replace(/\s+/g, " ").slice(0, 120);
  const fingerprint = digest(["ask", repo, commit, question, modelName]);

  return inRun({ kind: "ask", title, repo, commit, model: modelName, fingerprint }, input, parts, async (run) => {
    const found = await run.withinLimits(() => research({ run, model, modelName, trajectory: 1 }, input));
    const missing = missingFrom(found?.citations ?? []);
    if (missing.length > 0)
      run.note(`The model cited what does not exist, which was taken out: ${missing.join(", ")}.`);
    if (found?.citations.length === 0) run.note("The answer cites nothing.");
    return { answer: null, citations: [], ...found, ...run.outcome() };
  });
}
