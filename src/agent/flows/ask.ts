import { z } from "zod";
import { prompt, quoted } from "../../case/prompts.js";
import type { Reader } from "../../case/tools/tool.js";
import type { Client } from "../../contract/client.js";
import { CallerError } from "../../contract/errors.js";
import type { AskAnswer, AskInput } from "../../contract/operations/research.js";
import { digest } from "../../data/digest.js";
import { checkCitations, missingFrom } from "../../patch/citations.js";
import { orAbsent } from "../../patch/revision.js";
import type { Agent } from "../conversation.js";
import { runLoop } from "../loop.js";
import { Memory } from "../memory.js";
import { methodOf } from "../method.js";
import type { ResearchParts } from "../parts.js";
import type { AgentRun } from "../run.js";
import { inRun, modelNamed } from "../start-run.js";
import { defineTool, readingTools } from "../tool.js";
import { strategies } from "./trajectory.js";

type Found = Pick<AskAnswer, "answer" | "citations">;

/** A reader that uses only the index, so that `ask` needs no clone. */
function readerOf({ scope, settings: { laterFixes } }: AgentRun, client: Client): Reader {
  const query: Reader["query"] = (name, input) => client.query(name, { ...input, repo: scope.repo, rev: scope.commit });
  return {
    query,
    laterFixes,
    nearFiles: [],
    findCommit: (sha) => orAbsent(query("show", { sha, all: laterFixes, limit: 1 })),
    crashToMark: () => undefined,
    otherVersion() {
      throw new CallerError("bad-input", "Only this revision can be read here.", "Use `show` with `context`.");
    },
  };
}

async function research(agent: Agent, reader: Reader, input: AskInput): Promise<Found | undefined> {
  const { run } = agent;
  const method = methodOf(input);
  const memory = new Memory(agent);
  async function check(written: string): Promise<Found> {
    const { text, citations } = await checkCitations(reader, written, {
      files: memory.explored().files,
      given: input.question,
    });
    return { answer: text, citations };
  }

  let sentBack: Found | undefined;
  const finish = defineTool({
    name: "answer",
    description: "Give the answer, which ends the research.",
    input: z.object({ text: z.string().min(1).describe("Markdown, citing `path:line` and commit hashes") }),
    async answer({ text }) {
      const found = await check(text);
      const missing = missingFrom(found.citations);
      if (missing.length === 0 || sentBack) return { text: "Noted.", result: found };
      sentBack = found;
      throw new CallerError(
        "not-found",
        `This revision has no ${missing.join(", ")}.`,
        "Answer again, citing only what you have seen.",
      );
    },
  });
  run.emit({ type: "phase", trajectory: 1, phase: "analysis" });
  const ending = await run.withinLimits(() =>
    runLoop(agent, {
      instructions: prompt("ask", { strategies: strategies(method) }),
      opening: quoted("question", input.question),
      tools: readingTools(reader, method.withheld),
      finish,
      steps: input.maxSteps,
      until: 0.85,
      memory,
    }),
  );
  const found = ending?.result ?? sentBack;
  if (found || !ending?.thought) return found;
  run.note("The model did not conclude; this is the last thing that it wrote.");
  return check(ending.thought);
}

export async function runAsk(input: AskInput, parts: ResearchParts): Promise<AskAnswer> {
  const { question, model: modelName } = input;
  if (!modelName) {
    throw new CallerError("bad-input", "`ask` needs a model.", "Give --model, and set its provider's API key.");
  }
  const model = modelNamed(modelName, input, parts);
  // This query only resolves the input's repository and commit.
  const scope = { repo: input.repo, rev: input.rev };
  const { repo, commit } = await parts.client.query(
    "def",
    { name: "main", limit: 1, ...scope },
    { signal: parts.signal },
  );
  const title = question.replace(/\s+/g, " ").slice(0, 120);
  const fingerprint = digest(["ask", repo, commit, question, modelName]);

  return inRun({ kind: "ask", title, repo, commit, model: modelName, fingerprint }, input, parts, async (run) => {
    const found = await research({ run, model, modelName, trajectory: 1 }, readerOf(run, parts.client), input);
    const missing = missingFrom(found?.citations ?? []);
    if (missing.length > 0)
      run.note(`The model cited what does not exist, which was taken out: ${missing.join(", ")}.`);
    if (found?.citations.length === 0) run.note("The answer cites nothing.");
    return { answer: null, citations: [], ...found, ...run.outcome() };
  });
}
