import type { Case } from "../case/case.js";
import { checkText } from "../case/finish.js";
import { describeStep } from "../case/steps.js";
import { textOfReproducer } from "../case/target.js";
import { PLAIN } from "../contract/operation.js";
import type { Conclusion, TreeChecks } from "../contract/operations/case-finish.js";
import { ORIGIN_WORDS } from "../contract/operations/research.js";
import { renderProbes } from "../contract/operations/run.js";
import { passes } from "../contract/validation.js";
import type { SavedCase } from "../data/cases/saved-case.js";
import { missingFrom } from "../patch/citations.js";
import { testingOf } from "../patch/message.js";
import { type Candidate, concernsOf, summaryOf } from "./candidates.js";
import type { AgentRun } from "./run.js";

interface ReportContent extends TreeChecks {
  verdict: string;
  summary: string;
  best: Candidate | undefined;
  /** Where there is no best candidate: why no patch is needed. */
  conclusion: Conclusion | undefined;
  candidates: Candidate[];
}

const section = (heading: string, text: string | false | null | undefined): string[] =>
  text ? [`## ${heading}`, text] : [];
const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");
const indented = (text: string): string => text.trimEnd().replace(/^/gm, "    ");

/** Lists each experiment of the case with its result. The text comes from the case's log, not from a model. */
function observationsOf(saved: SavedCase): string[] {
  return saved.entries().flatMap(({ step }) => {
    const isTelling = step.type === "trial" || (step.type === "experiment" && !step.summary.startsWith("compile"));
    const text = isTelling && describeStep(step);
    if (!text) return [];
    const probes = step.type === "experiment" ? renderProbes(step, PLAIN).join("\n") : "";
    return [`- ${text}`, ...(probes ? ["", indented(indented(probes)), ""] : [])];
  });
}

/** The report's sections on the final outcome, as models wrote them, with each citation checked. */
async function reasoningOf(
  run: AgentRun,
  current: Case,
  { best, conclusion = best?.conclusion }: ReportContent,
): Promise<string[]> {
  const { source, review } = best ?? {};
  if (source) return section("Why this commit", conclusion?.findings);
  const reviewed = review && [
    `${review.judgement}: ${review.reasoning}`,
    `Siblings: ${review.siblings}`,
    `Locking: ${review.locking}`,
    ...(review.objection ? [`Objection: ${review.objection}`] : []),
  ];
  const written = [...section("Findings", conclusion?.findings), ...section("Review", reviewed?.join("\n\n"))];
  if (written.length === 0) return [];
  const { text, citations } = await checkText(current, written.join("\n\n"));
  const missing = missingFrom(citations).length;
  if (missing > 0) run.note(`${missing} of the model's citations do not exist, and were taken out of the report.`);
  const tally = `Of ${citations.length} cited lines and commits, ${citations.length - missing} exist`;
  return [
    text,
    `Findings and Review are a model's words, and only what Observed lists was tested. ${tally}${missing > 0 ? "; the others were taken out" : ""}.`,
  ];
}

/** The Markdown report that accompanies the patch. */
export async function reportOf(run: AgentRun, current: Case, outcome: ReportContent): Promise<string> {
  const { triage, saved } = current;
  const { target, reproducerOrigin } = saved.record;
  const { best, checkpatch, maintainers } = outcome;
  const tried = outcome.candidates.map(summaryOf).map(({ number, subject, origin, verdict, concerns }) => {
    return `${number}. ${subject} (${ORIGIN_WORDS[origin]}): ${[verdict, ...concerns.map(({ kind }) => kind)].join(", ")}`;
  });
  const passed = best && passes(best.validation) && { ...best.validation, concerns: concernsOf(best) };
  const suspects = triage.functions.slice(0, 5).map(({ name, path, line }) => `${name}, ${path}:${line}`);
  const parts = [
    `# ${triage.crash.title}`,
    `${run.scope.repo} at ${run.scope.commit}. Verdict: **${outcome.verdict}**. ${outcome.summary}`,
    ...section("Observed", observationsOf(saved).join("\n")),
    ...(await reasoningOf(run, current, outcome)),
    ...section("Testing", passed && testingOf(passed, saved.record)),
    ...section("Reproducer", reproducerOrigin && target && indented(textOfReproducer(target) ?? "")),
    ...section("Why it failed", best && !passed && indented(best.validation.log)),
    ...section("checkpatch.pl", checkpatch && indented(checkpatch)),
    ...section("Maintainers", list(maintainers)),
    ...section("Candidates", list(tried)),
    ...section("Triage's suspects", list(suspects)),
    ...section("Notes", list(run.outcome().notes)),
  ];
  return `${parts.join("\n\n")}\n`;
}
