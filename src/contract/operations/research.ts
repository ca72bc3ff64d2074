import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { describeOutcome, describeUsage, ORIGINS, type Origin, review, type Usage, usage } from "../run-events.js";
import { answerFields, commitSummary, scopeFields } from "../scope.js";
import { concern, reach, verdict } from "../validation.js";
import { mailFields, OUTCOMES, renderTreeChecks, treeChecks } from "./case-finish.js";
import { crashFields } from "./crash.js";
import { LOCAL_TARGET_FIELDS, renderConcerns, targetFields } from "./validation.js";

export const MODEL_APIS = ["chat", "responses", "anthropic", "gemini"] as const;

/** The parts that the Code Researcher paper turns off in its ablations. */
const PAPER_PARTS = ["commit-search", "filter"] as const;
/** What this agent does beyond the paper. */
export const ADDITIONS = [
  "triage",
  "guidance",
  "index-tools",
  "more-edits",
  "edit-feedback",
  "repair",
  "review",
  "trimming",
  "tree-scripts",
  "experiments",
] as const;
export const FEATURES = [...PAPER_PARTS, ...ADDITIONS] as const;
export type Feature = (typeof FEATURES)[number];

const positive = z.number().int().min(1);

/** The model and its limits, for every operation that calls one. */
export const researchFields = {
  model: z.string().min(1).optional().describe("The model that does the research"),
  modelApi: z.enum(MODEL_APIS).optional().describe("Default: by the model's name and OPENAI_BASE_URL"),
  temperature: z.number().min(0).max(2).optional().describe("Sent only if set"),
  reasoningEffort: z.string().min(1).optional().describe("Such as low or high; sent only if set"),
  maxOutputTokens: positive.optional().describe("The longest reply; sent only if set"),
  maxSteps: positive.max(200).default(15).describe("Model calls for the research; each try at a patch adds 3"),
  maxTokens: positive.default(2_000_000).describe("Tokens read and written in the whole run"),
  maxMinutes: z.number().positive().max(10_000).default(180).describe("Time for the whole run"),
  memoryTokens: positive
    .min(500)
    .default(50_000)
    .describe("Tool results in one conversation; past it a new one starts"),
  without: z.array(z.enum(FEATURES)).default([]).describe("Parts of the method to turn off"),
  paper: z.boolean().default(false).describe("Follow Code Researcher's three phases, and nothing more"),
};

export const patchFields = {
  synthesisModel: z.string().min(1).optional().describe("The model that writes and reviews patches; default `model`"),
  trajectories: positive.max(20).default(1).describe("Independent attempts, side by side; the best patch is chosen"),
  repairs: z.number().int().min(0).max(20).default(3).describe("Times a trajectory may try again after a failed patch"),
  maxCandidates: positive.max(200).default(10).describe("With no model: the most patches from history to try"),
};

export const runFields = {
  laterFixes: z.boolean().default(true).describe("Use commits that the revision lacks"),
  fresh: z.boolean().default(false).describe("Start anew, even if an unfinished run of the same task is saved"),
};

export const outcomeFields = {
  run: z.string().describe("The saved run's id"),
  stopped: z.enum(["tokens", "time"]).nullable().describe("The limit that ended the run early"),
  usage,
  seconds: z.number(),
  ...answerFields,
};

const citation = z.object({ text: z.string().describe("`path:line` or a commit's hash"), exists: z.boolean() });
export type Citation = z.infer<typeof citation>;

const candidateSummary = z.object({
  number: z.number(),
  trajectories: z.array(z.number()).describe("The attempts that ended with it; empty if each went on to another"),
  origin: z.enum(ORIGINS),
  source: commitSummary.nullable().describe("The commit that was applied or reverted"),
  subject: z.string(),
  diff: z.string(),
  verdict,
  concerns: z.array(concern),
  review: review.nullable(),
});
export type CandidateSummary = z.infer<typeof candidateSummary>;

const fixAnswer = z.object({
  verdict,
  summary: z.string().describe("Why, in a sentence"),
  patch: z.string().nullable().describe("Text for `git am`, if the verdict is crash-gone or unvalidated"),
  origin: z.enum(ORIGINS).nullable().describe("Where the best candidate came from"),
  concerns: z.array(concern).describe("Reasons to distrust the verdict, such as masking"),
  title: z.string().describe("The crash"),
  findings: z.string().describe("A write-up in Markdown, with every cited line and commit checked"),
  ...treeChecks.shape,
  candidates: z.array(candidateSummary).describe("Best first"),
  explored: z
    .array(z.object({ files: z.array(z.string()), symbols: z.array(z.string()), commits: z.array(z.string()) }))
    .describe("What each trajectory read"),
  ...outcomeFields,
  reach: reach.optional().describe("What the reproducer still reaches with the patch"),
  reproducer: z.string().optional().describe("The test that was found or written, if none was given"),
  outcome: z.enum(OUTCOMES).optional().describe("How the case was finished, if it was; `run` is the case's id"),
});
export type FixAnswer = z.infer<typeof fixAnswer>;

export const ORIGIN_WORDS: Record<Origin, string> = {
  model: "written by the model",
  "later-fix": "a later commit, applied to this revision",
  revert: "the revert of a suspect commit",
};

export function renderCost(answer: { run: string; usage: Usage; seconds: number }, style: Style): string {
  return style.faint(`Run ${answer.run}: ${answer.seconds.toFixed(1)} s, ${describeUsage(answer.usage)}.`);
}

export const fix = defineOperation({
  summary: "Take a crash report to a validated patch",
  description:
    "With a model: researches the crash in the code and its history, writes a patch, builds it, runs the reproducer " +
    "and repairs what fails. With none: tries later commits that may fix it, then reverts of the suspect commits. " +
    "With no reproducer it tries to find or write one; if it cannot, the verdict is `unvalidated`. The same command resumes a run that was stopped.",
  example: "crash.txt --config .config --repro repro.c --model MODEL",
  positional: ["report"],
  body: "report",
  local: [...LOCAL_TARGET_FIELDS, "debug"],
  input: z.object({
    ...crashFields,
    ...scopeFields,
    ...targetFields,
    ...researchFields,
    ...patchFields,
    ...runFields,
    ...mailFields,
  }),
  output: fixAnswer,
  render(answer, style) {
    const others = answer.candidates.slice(answer.patch ? 1 : 0);
    const origin = answer.patch && answer.origin ? ` (${ORIGIN_WORDS[answer.origin]})` : "";
    return [
      ...(answer.patch ? [answer.patch] : []),
      `${style.strong(`Verdict: ${answer.verdict}`)}${origin}`,
      `  ${answer.summary}`,
      ...(answer.reach ? [`  ${answer.reach.summary}`] : []),
      ...renderConcerns(answer.concerns, style),
      ...renderTreeChecks(answer, style),
      ...others.map((other) => style.faint(`  also tried: ${other.subject} (${describeOutcome(other)})`)),
      renderCost(answer, style),
    ].join("\n");
  },
});
export type FixInput = z.output<typeof fix.input>;

const askAnswer = z.object({
  answer: z.string().nullable().describe("null if the model gave none"),
  citations: z.array(citation),
  ...outcomeFields,
});
export type AskAnswer = z.infer<typeof askAnswer>;

export const ask = defineOperation({
  summary: "Research a question about the code, and answer with citations",
  description:
    "A model researches the question. Each `path:line` and commit in the answer is checked against the " +
    "revision, and one that does not exist is marked. It needs a model.",
  example: "'Which lock protects pipe->ring_size, and since when?' --model MODEL",
  positional: ["question"],
  input: z.object({
    question: z.string().min(1).max(20_000).describe("A question about the code or its history"),
    ...scopeFields,
    ...researchFields,
    ...runFields,
  }),
  output: askAnswer,
  render: (answer, style) => `${answer.answer ?? "The model gave no answer."}\n\n${renderCost(answer, style)}`,
});
export type AskInput = z.output<typeof ask.input>;
