import { applyPatch, parsePatch } from "diff";
import { z } from "zod";
import { type Candidate, type Candidates, flawsOf } from "./candidates.js";
import { Conversation, type Speaker } from "./conversation.js";
import { type FixTask, validateDiff } from "./fix-task.js";
import { diffOf, type FileChange } from "./patch/changes.js";
import { styledSubject } from "./patch/subject.js";
import { prompt, quoted } from "./prompts.js";
import { messageFields } from "./synthesis.js";
import type { Tool } from "./tool.js";

/** Each trial costs a build and its runs. */
const MOST_TRIALS = 8;

const writeMessage = {
  name: "write_message",
  description: "Give the patch's new message.",
  input: z.object(messageFields),
} satisfies Tool;

/** The candidate's changes without some of its hunks, which are numbered from 1 through the whole diff. */
function withoutHunks({ changes, diff }: Candidate, dropped: number[]): FileChange[] {
  let number = 0;
  return parsePatch(diff).flatMap((file) => {
    const change = changes.find(({ path }) => file.newFileName === `b/${path}`);
    const hunks = file.hunks.filter(() => !dropped.includes(++number));
    const after = change?.before && applyPatch(change.before, { ...file, hunks }, { autoConvertLineEndings: false });
    return change && hunks.length > 0 && typeof after === "string" ? [{ ...change, after }] : [];
  });
}

/** Drops each hunk without which the crash stays away, except those that the review wants kept. */
export async function trim(
  task: FixTask,
  author: Speaker,
  candidate: Candidate,
  candidates: Candidates,
): Promise<Candidate> {
  const { run } = task;
  const count = parsePatch(candidate.diff).flatMap(({ hunks }) => hunks).length;
  // From the last, since a helper or an include comes before its use.
  const numbers = Array.from({ length: count }, (_, index) => count - index);
  const trials = numbers.filter((number) => !candidate.review?.keepHunks.includes(number));
  if (count < 2 || trials.length === 0) return candidate;
  run.emit({ type: "phase", trajectory: 0, phase: "trimming" });
  if (trials.length > MOST_TRIALS)
    run.note(`Only ${MOST_TRIALS} of the patch's ${count} hunks were tested for being needed.`);

  const dropped: number[] = [];
  for (const number of trials.slice(0, MOST_TRIALS)) {
    if (dropped.length === count - 1) break;
    const trial = await validateDiff(task, await diffOf(withoutHunks(candidate, [...dropped, number])));
    const needless = trial.verdict === "crash-gone" && flawsOf(trial).length <= flawsOf(candidate.validation).length;
    if (needless) dropped.push(number);
    run.emit({ type: "note", text: `Without hunk ${number}: ${trial.verdict}, so it ${needless ? "goes" : "stays"}.` });
  }
  if (dropped.length === 0) return candidate;

  const changes = withoutHunks(candidate, dropped);
  const conversation = new Conversation(author, prompt("reword"));
  conversation.tell(quoted("original", `${candidate.subject}\n\n${candidate.explanation}\n\n${candidate.diff}`));
  conversation.tell(quoted("remaining", await diffOf(changes)));
  const message = (await conversation.requireCall([writeMessage]))?.input ?? candidate;
  const subject = await styledSubject(run, message.subject, changes[0]?.path ?? "");
  const trimmed = await candidates.submit({ ...candidate, changes, subject, explanation: message.explanation }, 0);
  // What remains may be an earlier candidate, on which the crash was seen.
  if (trimmed.validation.verdict !== "crash-gone") return candidate;
  trimmed.review ??= candidate.review;
  run.note(
    `Validation showed ${dropped.length} of the ${count} hunks of candidate ${candidate.number} to be needless, and they ` +
      "were dropped. The hypothesis and any review are of the whole.",
  );
  return trimmed;
}
