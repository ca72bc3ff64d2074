import type { BackportResult } from "../../contract/operations/backport.js";
import { readCommitText } from "../../data/git/commit-text.js";
import { formatMail, wrap } from "../mail.js";
import type { Branch } from "./branch.js";
import type { Step } from "./series.js";
import { learnUpstreamLine, withUpstreamLine } from "./upstream-line.js";
import { writeDiff } from "./write-diff.js";

/** Quotes an author's name if it has characters that a mail header would read as a comment or a second address. */
const quotedAuthor = (name: string, author: string): string =>
  /[(),:;@[\]"\\]/.test(name) ? `"${name.replace(/["\\]/g, "\\$&")}"${author.slice(name.length)}` : author;

const listed = (lines: string[]): string => wrap(lines.map((line) => `- ${line.replace(/\s+/g, " ")}`).join("\n"));

/** Each step with its mail. `testing` says what was and was not tested. */
export async function withMails(branch: Branch, steps: Step[], testing: string): Promise<BackportResult[]> {
  const patches = steps.filter(({ edits }) => edits);
  const line = patches[0] && (await learnUpstreamLine(branch, patches[0].sha));
  const results: BackportResult[] = [];
  for (const step of steps) {
    const { tree, edits, leftOut: _, ...result } = step;
    if (!edits || !line) {
      results.push({ ...result, patch: null });
      continue;
    }
    const { subject, body, name, author, authorDate } = await readCommitText(branch.store.repository, step.sha);
    const note = step.adaptations.length > 0 ? `[ Adapted for this branch:\n${listed(step.adaptations)} ]` : "";
    const { text } = formatMail({
      author: quotedAuthor(name, author),
      date: authorDate,
      subject,
      body: withUpstreamLine(body, step.sha, line, note),
      remarks: [wrap(testing), listed(step.warnings.map((warning) => `Warning: ${warning}`))]
        .filter(Boolean)
        .join("\n"),
      diff: await writeDiff(tree, edits),
      base: step === patches[0] ? branch.commit : undefined,
      number: patches.length > 1 ? `${patches.indexOf(step) + 1}/${patches.length}` : undefined,
      keepsBody: true,
    });
    if (/^(\[|re:)/i.test(subject))
      branch.notes.add(
        `\`git am\` strips the start of the subject "${subject}". \`git am --keep-non-patch\` keeps brackets.`,
      );
    results.push({ ...result, patch: text });
  }
  return results;
}

export const mailboxOf = (results: BackportResult[]): string | null =>
  results.flatMap(({ patch }) => patch ?? []).join("\n") || null;
