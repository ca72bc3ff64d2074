import { z } from "zod";
import { type Concern, concern, type Verdict, verdict } from "./validation.js";
import { amount, counted } from "./wording.js";

const PHASES = ["triage", "history", "analysis", "synthesis", "validation", "review", "trimming"] as const;

export const ORIGINS = ["model", "later-fix", "revert"] as const;
export type Origin = (typeof ORIGINS)[number];

export const usage = z.object({
  calls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional().describe("Of the input: read from the provider's prompt cache"),
  reasoningTokens: z.number().optional().describe("Of the output: spent on thinking"),
});
export type Usage = z.infer<typeof usage>;

export function describeUsage({ calls, inputTokens, outputTokens, cachedTokens, reasoningTokens }: Usage): string {
  if (calls === 0) return "no model calls";
  const read = `${amount(inputTokens)} tokens in${cachedTokens ? ` (${amount(cachedTokens)} cached)` : ""}`;
  const written = `${amount(outputTokens)} out${reasoningTokens ? ` (${amount(reasoningTokens)} thinking)` : ""}`;
  return `${counted(calls, "model call")}, ${read}, ${written}`;
}

export const review = z.object({
  judgement: z.enum(["removes-cause", "hides-symptom", "unsure"]),
  reasoning: z.string(),
  siblings: z.string().describe("Other paths with the same fault, or what was checked"),
  locking: z.string().describe("Whether locks and lifetimes still hold"),
  objection: z.string().nullable().describe("What the reviewer wants changed"),
  keepHunks: z.array(z.number()).describe("Empty, except in runs of 0.1.0, which dropped the other hunks"),
});
export type Review = z.infer<typeof review>;

const trajectory = z.number().describe("Which independent attempt, from 1; 0 for work that all of them share");
const candidate = z.number().describe("The candidate patch's number in this run, from 1");
const memoryItem = z.object({ id: z.number(), label: z.string(), tokens: z.number() });

/** What a run of `fix` or `ask` reports as it goes. A resumed run reports its earlier events again. */
export const runEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("started"),
    run: z.string(),
    repo: z.string(),
    commit: z.string(),
    model: z.string().nullable(),
    resumed: z.boolean(),
  }),
  z.object({ type: z.literal("phase"), trajectory, phase: z.enum(PHASES) }),
  z.object({ type: z.literal("step"), trajectory, step: z.number(), thought: z.string() }),
  z.object({
    type: z.literal("action"),
    trajectory,
    id: z.number().nullable().describe("The memory item that holds the result, if one does"),
    label: z.string().describe("The tool and its arguments, on one line"),
    result: z.string(),
    failed: z.boolean(),
  }),
  z.object({
    type: z.literal("memory"),
    trajectory,
    reason: z.enum(["budget", "closed", "filter"]),
    kept: z.array(memoryItem),
    dropped: z.array(memoryItem),
  }),
  z.object({ type: z.literal("hypothesis"), trajectory, text: z.string() }),
  z.object({ type: z.literal("rejected"), trajectory, reason: z.string().describe("Why a reply could not be used") }),
  z.object({
    type: z.literal("candidate"),
    trajectory,
    candidate,
    origin: z.enum(ORIGINS),
    subject: z.string(),
    diff: z.string(),
  }),
  z.object({ type: z.literal("verdict"), candidate, verdict, summary: z.string(), concerns: z.array(concern) }),
  z.object({ type: z.literal("review"), candidate, ...review.shape }),
  z.object({ type: z.literal("usage"), ...usage.shape }).describe("The run's total so far"),
  z.object({ type: z.literal("note"), text: z.string() }),
  z.object({
    type: z.literal("finished"),
    verdict: verdict.nullable().describe("null for `ask`"),
    patch: z.string().nullable(),
  }),
]);
export type RunEvent = z.infer<typeof runEvent>;

/** The verdict followed by the kinds of its concerns, since a verdict must never be shown without them. */
export function describeOutcome(judged: { verdict: Verdict; concerns: Concern[] }): string {
  return [judged.verdict, ...new Set(judged.concerns.map(({ kind }) => kind))].join("; ");
}

const firstLine = (text: string): string => (text.trim().split("\n")[0] ?? "").slice(0, 200);

/** An event as one line of progress, or undefined for one that is not worth a line. */
export function describeEvent(event: RunEvent): string | undefined {
  switch (event.type) {
    case "started":
      return `${event.resumed ? "Resuming" : "Starting"} run ${event.run} on ${event.repo} at ${event.commit.slice(0, 12)}, with ${event.model ?? "no model"}`;
    case "phase":
      return event.trajectory > 1 ? `${event.phase} (trajectory ${event.trajectory})` : event.phase;
    case "step":
      return `  step ${event.step}${event.thought.trim() && `: ${firstLine(event.thought)}`}`;
    case "action":
      return `    ${firstLine(event.label)}${event.failed ? ` (${firstLine(event.result)})` : ""}`;
    case "memory":
      return `  memory: kept ${event.kept.length}, dropped ${event.dropped.length} (${event.reason})`;
    case "hypothesis":
      return `  hypothesis: ${firstLine(event.text)}`;
    case "rejected":
      return `  sent back: ${firstLine(event.reason)}`;
    case "candidate":
      return `  candidate ${event.candidate} (${event.origin}): ${event.subject}`;
    case "verdict":
      return `  candidate ${event.candidate}: ${describeOutcome(event)}`;
    case "review":
      return `  candidate ${event.candidate}: review says ${event.judgement}`;
    case "note":
      return `  ${event.text}`;
    case "usage":
    case "finished":
      return undefined;
  }
}
