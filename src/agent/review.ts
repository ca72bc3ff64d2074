import { z } from "zod";
import type { Review } from "../contract/run-events.js";
import { parseDiff } from "../parse/diff/parse-diff.js";
import type { Briefing } from "./briefing.js";
import type { Candidate } from "./candidates.js";
import { checkCitations, missingFrom } from "./citations.js";
import type { Speaker } from "./conversation.js";
import { diffOf } from "./patch/changes.js";
import { abridge, prompt, quoted } from "./prompts.js";
import { Investigation } from "./research/investigation.js";
import type { MemoryItem } from "./research/memory.js";
import type { Tool } from "./tool.js";

const STEPS = 4;

const reviewTool = {
  name: "review",
  description: "Give your review, which ends it.",
  input: z.object({
    reasoning: z.string().describe("Whether the bad state can still arise, and why"),
    siblings: z.string().describe("The sibling paths that you checked, and what you found"),
    locking: z.string().describe("What you found about locks and lifetimes"),
    judgement: z.enum(["removes-cause", "hides-symptom", "unsure"]),
    objection: z.string().optional().describe("What must change before you would take it; leave out if nothing"),
  }),
} satisfies Tool;

const keepHunks = z
  .array(z.number().int())
  .default([])
  .describe("Hunks that correctness needs though the reproducer may not; any other that it does not need is dropped");

/** Each hunk by its number, place and first changed line, since the reviewer sees them joined into whole functions. */
function listHunks(diff: string): string[] {
  const places = parseDiff(diff).flatMap(({ path, hunks }) =>
    hunks.map(({ lines }) => {
      const first = lines.find(({ kind }) => kind !== "context");
      return `${path}:${first?.oldLine} ${first?.kind === "added" ? "+" : "-"}${first?.text.trim()}`;
    }),
  );
  return places.map((place, index) => `${index + 1}. ${place}`);
}

/** A fresh conversation, which sees the patch and the evidence but none of the author's reasoning. */
export async function reviewPatch(
  speaker: Speaker,
  { number, changes, diff, subject, explanation, validation }: Candidate,
  briefing: Briefing,
  evidence: MemoryItem[],
): Promise<Review | undefined> {
  const { run, trajectory } = speaker;
  run.emit({ type: "phase", trajectory, phase: "review" });
  const hunks = listHunks(diff);
  const mayTrim = hunks.length > 1 && validation.verdict === "crash-gone" && run.uses("trimming");
  const investigation = new Investigation(speaker, prompt("review"), briefing.focus);
  for (const item of evidence) investigation.memory.add(item.label, item);
  investigation.tell(briefing.crash);
  await investigation.begin([]);
  const wholeFunctions = abridge(await diffOf(changes, ["--function-context"]), 30_000);
  investigation.tell(quoted("patch", `${subject}\n\n${explanation}\n\n${wholeFunctions}`));
  if (mayTrim) investigation.tell(quoted("hunks", hunks.join("\n")));
  const concerns = validation.concerns.map(({ message }) => message);
  investigation.tell([`Validation says ${validation.verdict}: ${validation.summary}`, ...concerns].join("\n"));

  const finish = mayTrim ? { ...reviewTool, input: reviewTool.input.extend({ keepHunks }) } : reviewTool;
  const { result } = await investigation.pursue({ finish, steps: STEPS, until: 0.9 });
  if (!result) {
    run.note(`The model gave no review of candidate ${number}.`);
    return undefined;
  }
  const sources = { files: investigation.memory.explored().files, given: briefing.crash };
  async function checked(written: string): Promise<string> {
    const { text, citations } = await checkCitations(run, written, sources);
    if (missingFrom(citations).length > 0) run.note("A review cited what does not exist, which was taken out.");
    return text;
  }
  const objection = result.objection?.trim() ?? "";
  const review = {
    keepHunks: [],
    ...result,
    reasoning: await checked(result.reasoning),
    siblings: await checked(result.siblings),
    locking: await checked(result.locking),
    objection: /^(none|nothing|n\/a|)\.?$/i.test(objection) ? null : await checked(objection),
  };
  run.emit({ type: "review", candidate: number, ...review });
  return review;
}
