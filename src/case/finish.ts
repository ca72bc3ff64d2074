import type { CaseInput } from "../contract/cases.js";
import { CallerError } from "../contract/errors.js";
import type { Conclusion, Finished } from "../contract/operations/case-finish.js";
import { passes, type Validation } from "../contract/validation.js";
import type { Provenance } from "../data/cases/saved-case.js";
import { changesBehaviour } from "../patch/changes.js";
import { checkCitations, missingFrom } from "../patch/citations.js";
import { cleanProse, formatMail } from "../patch/mail.js";
import { messageOf, testingOf } from "../patch/message.js";
import { nameCommit } from "../patch/named-commit.js";
import { styledSubject } from "../patch/subject.js";
import { NO_CHECKS, runTreeScripts } from "../patch/tree-scripts.js";
import type { Case } from "./case.js";
import { seriesOfLaterFix } from "./later-fix.js";
import { requireEdits } from "./target.js";
import { isFullyJudged, validateCase, verdictOn } from "./validate.js";

export interface MailOptions {
  author: string;
  assistedBy: boolean;
  provenance: Provenance;
  skipsTreeScripts?: boolean;
}

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

/** Checks a text's citations, and removes those of lines and commits that do not exist. */
export function checkText(current: Case, text: string): ReturnType<typeof checkCitations> {
  const files = [...new Set([...current.editedPaths(), ...current.nearFiles])];
  return checkCitations(current, text, { files, given: current.triage.crash.text });
}

export function subjectFor(current: Case, written: string): Promise<string> {
  return styledSubject(current, written, current.editedPaths()[0] ?? "", current.triage.crash.text);
}

function nameInvolved(current: Case, written = ""): ReturnType<typeof nameCommit> {
  return nameCommit(current.clone, written, [
    ...current.editedPaths(),
    ...current.triage.files.map(({ path }) => path),
  ]);
}

async function requirePass(current: Case): Promise<Validation> {
  const { saved } = current;
  const validation = saved.record.target ? verdictOn(saved, requireEdits(current)) : await validateCase(current);
  if (!validation) throw refuse("The edits were not validated as they are now.", "Validate them first.");
  if (!passes(validation))
    throw refuse(`The verdict on the edits is ${validation.verdict}.`, "Mend them, and validate again.");
  if (!saved.record.target || isFullyJudged(saved, saved.diff())) return validation;
  throw refuse("A test was kept since the edits were validated.", "Validate them again, which runs only that test.");
}

async function checkAlreadyFixed(current: Case, fixes: string | undefined): Promise<void> {
  if (current.saved.hasReproduced())
    throw refuse("The reproducer crashes this revision.", "So it is not fixed here: look further.");
  const named = await nameInvolved(current, fixes);
  if ("reason" in named) throw refuse(`No fix is shown: ${named.reason}.`, "Give `fixes` the commit that mended it.");
}

/** Refuses a conclusion that the case's record or the repository does not bear out. */
export async function checkConclusion(current: Case, conclusion: Conclusion): Promise<void> {
  const { outcome, subject, explanation, findings } = conclusion;
  if (!cleanProse(explanation ?? "")) throw refuse("There is no `explanation`.", "Give one in prose.");
  if (outcome === "already-fixed") await checkAlreadyFixed(current, conclusion.fixes);
  if (outcome === "patch") {
    if (!subject?.replace(/\[[^\]]*\]/g, "").trim()) throw refuse("There is no `subject`.", "Give one.");
    await requirePass(current);
    if (!(await current.changes()).some(changesBehaviour)) throw refuse("The edits change no code.", "Edit the code.");
  }
  const missing = missingFrom((await checkText(current, [subject, explanation, findings].join("\n\n"))).citations);
  if (missing.length > 0) throw refuse(`This revision has no ${missing.join(", ")}.`, "Cite only what you have seen.");
}

async function withoutPatch(current: Case, { outcome, explanation = "", fixes }: Conclusion): Promise<Finished> {
  const named = outcome === "already-fixed" ? await nameInvolved(current, fixes) : undefined;
  const claim = named && "name" in named ? `already fixed by ${named.name}` : "not a fault of this code";
  const reasons = (await checkText(current, explanation)).text;
  const summary = `Judged, by reading and not by a test, to be ${claim}. ${reasons}`;
  return { outcome, verdict: "no-patch", summary, concerns: [], patch: null, ...NO_CHECKS, ...current.answer() };
}

async function withPatch(current: Case, conclusion: Conclusion, options: MailOptions): Promise<Finished> {
  const { author, provenance } = options;
  const { source, models } = provenance;
  const { saved, clone, triage, parts } = current;
  const judged = await requirePass(current);
  const validation = { ...judged, concerns: [...judged.concerns, ...provenance.concerns] };
  const { verdict, summary, concerns } = validation;
  const proven = verdict === "crash-gone";
  const notes: string[] = [];

  const tags: string[] = [];
  const blamed = source ? proven && source.origin === "revert" && source.sha : conclusion.fixes;
  const named = blamed ? await nameInvolved(current, blamed) : undefined;
  if (named && "name" in named) tags.push(`Fixes: ${named.name}`);
  else if (named) notes.push(`The Fixes: tag was left out: ${named.reason}.`);
  if (options.assistedBy) tags.push(`Assisted-by: ${["Faultline", ...models.slice(-1)].join(":")}`);

  const { subject: written = "", explanation = "" } = conclusion;
  const byHand = models.length > 0 ? `Written by Faultline with ${models.join(" and ")}.` : "Prepared with Faultline.";
  const testing = testingOf(validation, saved.record);
  const message = messageOf({
    subject: source ? written : await subjectFor(current, written),
    story: source ?? (await checkText(current, explanation)).text,
    credit: source ? "Found by Faultline, with no model." : byHand,
    testing,
    ...{ crash: triage.crash, proven, tags, author },
  });
  const mail = formatMail({ ...message, diff: saved.diff(), base: clone.commit });
  const series = source?.origin === "later-fix" ? await seriesOfLaterFix(current, source.sha, testing) : undefined;
  const scripts = { ...clone, unsandboxed: parts.unsandboxed, note: (text: string) => notes.push(text) };
  const checks = options.skipsTreeScripts ? NO_CHECKS : await runTreeScripts(scripts, mail.plain);
  return {
    outcome: "patch",
    verdict,
    summary,
    concerns,
    patch: series ?? mail.text,
    ...checks,
    ...current.answer(notes),
  };
}

/** Writes the outcome and records it. A citation that does not exist is taken out. */
export async function conclude(current: Case, conclusion: Conclusion, options: MailOptions): Promise<Finished> {
  const finished = await (conclusion.outcome === "patch"
    ? withPatch(current, conclusion, options)
    : withoutPatch(current, conclusion));
  current.saved.append({ type: "finish", conclusion, provenance: options.provenance, patch: finished.patch });
  return finished;
}

/**
 * Finishes a case. When the same edits are finished again, say under another author, they keep their provenance. If no
 * new explanation is given, the fields that the input omits keep their earlier values.
 */
export function finishCase(current: Case, input: CaseInput<"case-finish">): Promise<Finished> {
  // The edits are locked, or a concurrent edit would be mailed under the verdict of the edits before it.
  return current.saved.holdingEdits(async () => {
    const earlier = current.saved.standingFinish();
    const kept = !input.explanation && earlier?.conclusion.outcome === input.outcome ? earlier : undefined;
    const { outcome, subject, explanation, fixes, findings } = { ...kept?.conclusion, ...input };
    const conclusion = { outcome, subject, explanation, fixes, findings };
    const provenance = { models: [], concerns: [], ...earlier?.provenance, source: kept?.provenance.source };
    await checkConclusion(current, conclusion);
    return conclude(current, conclusion, { ...input, provenance });
  });
}
