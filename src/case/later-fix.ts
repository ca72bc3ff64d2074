// For `fix` with no model: a later fix that does not apply is backported, with its prerequisites.
import { backport } from "../contract/operations/backport.js";
import { Branch } from "../patch/backport/branch.js";
import { planSeries, type Series } from "../patch/backport/series.js";
import { mailboxOf, withMails } from "../patch/backport/series-mail.js";
import { Store } from "../patch/backport/store.js";
import { isTextFile, Tree } from "../patch/backport/tree.js";
import { fileChangesOf } from "../patch/backport/write-diff.js";
import { diffOf, type FileChange } from "../patch/changes.js";
import type { Revision } from "../patch/revision.js";
import { type Transplant, transplant } from "../patch/transplant.js";
import type { Case } from "./case.js";

/** Backports the fix and passes the series to `work`. Undefined if it conflicts, or changes a file that is not text. */
function withSeries<Value>(
  current: Case,
  sha: string,
  work: (changes: FileChange[], series: Series, branch: Branch) => Promise<Value>,
): Promise<Value | undefined> {
  const { repository, commit } = current.clone;
  const { client, signal } = current.parts;
  // Queries go straight to the client, so that the case's edits are not applied.
  const query: Revision["query"] = (name, input) =>
    client.query(name, { ...input, repo: current.triage.repo, rev: commit });
  return Store.using(repository, signal, async (store) => {
    const branch = new Branch(store, commit, { query });
    const series = await planSeries(branch, [sha], backport.input.parse({ sha: [sha], withPrerequisites: true }));
    const { edits } = series.tree;
    const isWhole = series.steps.every(({ status }) => status !== "conflict") && edits.size > 0;
    if (!isWhole || [...edits.values()].some((entry) => entry && !isTextFile(entry))) return undefined;
    return work(await fileChangesOf(new Tree(store, commit), edits), series, branch);
  });
}

export function backportLaterFix(current: Case, sha: string): Promise<Transplant | undefined> {
  return withSeries(current, sha, async (changes, { steps }) => ({
    changes,
    leftOut: steps.flatMap(({ leftOut }) => leftOut),
  }));
}

/** The case's edits as a mail series in which each commit keeps its author; undefined unless they are this backport. */
export async function seriesOfLaterFix(current: Case, sha: string, testing: string): Promise<string | undefined> {
  const { repository, commit } = current.clone;
  if (!("obstacle" in (await transplant(repository, sha, "apply", commit)))) return undefined;
  return withSeries(current, sha, async (changes, { steps }, branch) => {
    if ((await diffOf(changes)) !== current.saved.diff()) return undefined;
    const remarks = `Found and backported by Faultline. The series as a whole: ${testing}`;
    return mailboxOf(await withMails(branch, steps, remarks)) ?? undefined;
  });
}
