import { CallerError } from "../contract/errors.js";
import { type BackportAnswer, type BackportInput, MOST_COMMITS } from "../contract/operations/backport.js";
import { passes, type Validation } from "../contract/validation.js";
import { git } from "../data/git/git.js";
import { resolveCommit } from "../data/git/repository.js";
import { isSource } from "../lab/review/policy.js";
import { portablePatch } from "../parse/diff/bytes.js";
import { requireCrashes } from "../parse/report/parse-report.js";
import { Branch } from "../patch/backport/branch.js";
import { warnOfLaterFixes } from "../patch/backport/later-fixes.js";
import { planSeries, type Series } from "../patch/backport/series.js";
import { mailboxOf, withMails } from "../patch/backport/series-mail.js";
import { Store } from "../patch/backport/store.js";
import { Tree } from "../patch/backport/tree.js";
import { writeDiff } from "../patch/backport/write-diff.js";
import { testingOf } from "../patch/message.js";
import type { Revision } from "../patch/revision.js";
import { resolveConflicts } from "./flows/resolve.js";
import type { FixParts } from "./parts.js";

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

async function commitsNamed(repository: string, name: string): Promise<string[]> {
  const [, from, to] = /^(.+?)\.\.(.+)$/.exec(name) ?? [];
  if (from && to) {
    const [start, end] = [await resolveCommit(repository, from), await resolveCommit(repository, to)];
    const listed = await git(repository, ["rev-list", "--no-merges", `-${MOST_COMMITS + 1}`, end, `^${start}`, "--"]);
    if (listed) return listed.trim().split("\n");
    throw refuse(`The range ${name} holds no commit.`, "Give the older end first.");
  }
  const sha = await resolveCommit(repository, name);
  const parents = (await git(repository, ["rev-parse", `${sha}^@`])).split("\n").filter(Boolean);
  if (parents.length > 1)
    throw refuse(`${name} is a merge.`, `Give the commits that it merged, as ${name}^1..${name}^2.`);
  if (parents.length === 1) return [sha];
  throw refuse(`${name} has no parent here, so what it changes is not known.`, "If the clone is shallow, deepen it.");
}

/**
 * Validates the series. Commits from the repository are trusted, as a later fix is. If a model worked on any of them,
 * the series is untrusted and only its changes to source files are built.
 */
async function validateSeries(
  branch: Branch,
  series: Series,
  input: BackportInput,
  parts: FixParts,
): Promise<Validation | null> {
  const { target, repository: repo, validator } = parts;
  if (!target || series.tree.edits.size === 0) return null;
  if (series.steps.some(({ status }) => status === "conflict")) {
    branch.notes.add("The series was not built, since a conflict is left.");
    return null;
  }
  const trusted = series.steps.every((step) => step.case === null);
  const edits = [...series.tree.edits].filter(([path]) => trusted || isSource(path));
  if (edits.length < series.tree.edits.size)
    branch.notes.add("A model worked on the series, so it was built with its changes to source files alone.");
  const patch = portablePatch(await writeDiff(new Tree(branch.store, branch.commit), new Map(edits)));
  const crash = input.report === undefined ? undefined : requireCrashes(input.report)[0];
  return validator.validate({ repo, commit: branch.commit, target, crash, patch, trusted }, parts);
}

function describeTesting(validation: Validation | null, { target }: FixParts): string {
  if (!validation) return "Not tested: neither built nor run.";
  if (passes(validation)) return `The series as a whole: ${testingOf(validation, { target })}`;
  return `The series as a whole FAILED (${validation.verdict}): ${validation.summary}`;
}

/** The `backport` operation. */
export async function runBackport(input: BackportInput, parts: FixParts): Promise<BackportAnswer> {
  const { client, repository, signal } = parts;
  if (input.report !== undefined) {
    requireCrashes(input.report);
    if (!parts.target) throw refuse("--report is for a build, and there is no target.", "Give one, or leave it out.");
  }
  // This is the cheapest query that resolves the input's repository and commit. Its results are ignored.
  const { repo, commit } = await client.query(
    "def",
    { name: "main", repo: input.repo, rev: input.rev, limit: 1 },
    parts,
  );
  await resolveCommit(repository, commit);
  const named: string[] = [];
  for (const name of input.sha) named.push(...(await commitsNamed(repository, name)));
  const shas = [...new Set(named)];
  if (shas.length > MOST_COMMITS) throw refuse(`That is more than ${MOST_COMMITS} commits.`, "Backport them in parts.");

  const query: Revision["query"] = (name, question) => client.query(name, { ...question, repo, rev: commit }, parts);
  return Store.using(repository, signal, async (store) => {
    const branch = new Branch(store, commit, { query });
    const { model } = input;
    const series = await planSeries(branch, shas, {
      ...input,
      resolve: model
        ? (unresolved) => resolveConflicts(unresolved, { ...input, repo, model }, branch, parts)
        : undefined,
      onCommit: (sha) => parts.onProgress?.({ stage: "backport", message: sha.slice(0, 12) }),
    });
    if (input.laterFixes) await warnOfLaterFixes(branch, series.steps);
    const firstConflict = series.steps.findIndex(({ status }) => status === "conflict");
    if (firstConflict >= 0 && series.steps.slice(firstConflict).some(({ edits }) => edits))
      branch.notes.add("The patches after a conflict are made without the commit that conflicts.");
    const validation = await validateSeries(branch, series, input, parts);
    const results = await withMails(branch, series.steps, describeTesting(validation, parts));
    const notes = [...branch.notes, ...(validation?.notes ?? [])];
    return { results, prerequisites: series.prerequisites, patch: mailboxOf(results), validation, repo, commit, notes };
  });
}
