import { ORIGIN_WORDS } from "../contract/operations/research.js";
import { type Candidate, concernsOf, passes } from "./candidates.js";
import { checkCitations, missingFrom } from "./citations.js";
import type { FixTask } from "./fix-task.js";
import { testingOf } from "./patch/message.js";
import type { TreeChecks } from "./patch/tree-scripts.js";

const section = (heading: string, text: string | false | null | undefined): string[] =>
  text ? [`## ${heading}`, text] : [];
const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");
const indented = (text: string): string => text.trimEnd().replace(/^/gm, "    ");

/** What models wrote about the candidate, with each citation checked. */
async function reasoningOf(
  { run, triage }: FixTask,
  { hypothesis, research, review, source }: Candidate,
): Promise<string[]> {
  if (source) return section("Why this commit", `${source.sha} ("${source.subject}"). ${hypothesis}`);
  const reviewed = review && [
    `${review.judgement}: ${review.reasoning}`,
    `Siblings: ${review.siblings}`,
    `Locking: ${review.locking}`,
    ...(review.objection ? [`Objection: ${review.objection}`] : []),
  ];
  const written = [
    ...section("Hypothesis", hypothesis),
    ...section("Research", research?.findings),
    ...section("Review", reviewed?.join("\n\n")),
  ];
  const sources = { files: research?.files ?? [], given: triage.crash.text };
  const { text, citations } = await checkCitations(run, written.join("\n\n"), sources);
  const missing = missingFrom(citations).length;
  if (missing > 0) run.note(`${missing} of the model's citations do not exist, and were taken out of the report.`);
  const tally = `Of ${citations.length} cited lines and commits, ${citations.length - missing} exist`;
  return [text, `The sections above are a model's words. ${tally}${missing > 0 ? "; the others were taken out" : ""}.`];
}

/** The report that lies beside the patch, as Markdown. The best candidate comes first. */
export async function reportOf(
  task: FixTask,
  outcome: { verdict: string; summary: string },
  candidates: Candidate[],
  checks: TreeChecks,
): Promise<string> {
  const { run, triage } = task;
  const [best] = candidates;
  const tried = candidates.map((candidate) => {
    const { number, subject, origin, validation } = candidate;
    const concerns = concernsOf(candidate).map(({ kind }) => kind);
    return `${number}. ${subject} (${ORIGIN_WORDS[origin]}): ${[validation.verdict, ...concerns].join(", ")}`;
  });
  const suspects = triage.functions.slice(0, 5).map(({ name, path, line }) => `${name}, ${path}:${line}`);
  const parts = [
    `# ${triage.crash.title}`,
    `${run.scope.repo} at ${run.scope.commit}. Verdict: **${outcome.verdict}**. ${outcome.summary}`,
    ...(best ? await reasoningOf(task, best) : []),
    ...section("Testing", best && passes(best.validation) && testingOf(task, best)),
    ...section("Why it failed", best && !passes(best.validation) && indented(best.validation.log)),
    ...section("checkpatch.pl", checks.checkpatch && indented(checks.checkpatch)),
    ...section("Maintainers", list(checks.maintainers)),
    ...section("Candidates", list(tried)),
    ...section("Triage's suspects", list(suspects)),
    ...section("Notes", list(run.outcome().notes)),
  ];
  return `${parts.join("\n\n")}\n`;
}
