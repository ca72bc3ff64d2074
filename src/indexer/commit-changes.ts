import { EnvironmentError } from "../contract/errors.js";
import type { FileChange, UnreadDiff } from "../contract/history-facts.js";
import { type CommitHeader, type DiffOutcome, streamDiffs } from "../data/git/log.js";
import { ObjectReader } from "../data/git/object-reader.js";
import { parseCommitPatch, parseMergePatch } from "../parse/diff/commit-patch.js";
import { isAbsent } from "../parse/diff/raw-line.js";

export interface CommitChanges {
  changes: FileChange[];
  unread: UnreadDiff | null;
}

interface DiffForm {
  /** Options that list the files without reading any blob. */
  list: string[];
  patch: string[];
  parse(output: Buffer): FileChange[];
}

const PLAIN: DiffForm = { list: ["--no-renames"], patch: ["-M", "-p", "-U0"], parse: parseCommitPatch };
// With no context, a combined diff leaves out unchanged lines in mid-hunk. Finding renames in every merge would
// cost more than all the other commits together.
const MERGE: DiffForm = {
  list: ["-c", "--no-renames"],
  patch: ["-c", "--no-renames", "-p", "-U1"],
  parse: parseMergePatch,
};
const MERGE_WITH_RENAMES: DiffForm = { ...MERGE, patch: ["-c", "-M", "--combined-all-paths", "-p", "-U1"] };
const MOST_PATH_ARGUMENTS = 1000;

/** Each commit with its changes, in order. */
export async function* readChanges(
  gitFolder: string,
  commits: CommitHeader[],
): AsyncGenerator<CommitHeader & CommitChanges> {
  const isMerge = ({ parents }: CommitHeader): boolean => parents.length > 1;
  const shasOf = (merges: boolean): string[] =>
    commits.filter((commit) => isMerge(commit) === merges).map(({ sha }) => sha);
  const plain = streamDiffs(gitFolder, shasOf(false), PLAIN.patch);
  const merges = streamDiffs(gitFolder, shasOf(true), MERGE.patch);
  try {
    for (const commit of commits) {
      const outcome = (await (isMerge(commit) ? merges : plain).next()).value as DiffOutcome;
      const read = await interpret(gitFolder, outcome, isMerge(commit) ? MERGE : PLAIN);
      // A file that one parent lacks may have been renamed on one side and edited on the other.
      const mayRename = isMerge(commit) && read.changes.some(({ oid, oldOid }) => isAbsent(oldOid) && !isAbsent(oid));
      const renamed = mayRename && (await diffOne(gitFolder, commit.sha, MERGE_WITH_RENAMES.patch));
      yield { ...commit, ...read, ...(renamed && { changes: parseMergePatch(renamed) }) };
    }
  } finally {
    await Promise.all([plain.return(undefined), merges.return(undefined)]);
  }
}

async function diffOne(gitFolder: string, sha: string, options: string[]): Promise<Buffer | undefined> {
  for await (const outcome of streamDiffs(gitFolder, [sha], options)) if ("output" in outcome) return outcome.output;
  return undefined;
}

async function interpret(gitFolder: string, outcome: DiffOutcome, form: DiffForm): Promise<CommitChanges> {
  if ("output" in outcome) return { changes: form.parse(outcome.output), unread: null };
  const listing = await diffOne(gitFolder, outcome.sha, form.list);
  const listed = listing ? form.parse(listing) : [];
  if (outcome.failure === "too-large") return { changes: listed, unread: "too-large" };

  const intact = await intactPaths(gitFolder, listed);
  const lacking = listed.filter(({ path }) => !intact.includes(path));
  if (listing && lacking.length === 0) {
    const problem = `git could not show commit ${outcome.sha}, though none of its files is missing.`;
    throw new EnvironmentError("tool-failed", problem, "Check the repository with `git fsck`, and index again.");
  }
  const salvageable = intact.length > 0 && intact.length <= MOST_PATH_ARGUMENTS;
  const rest = salvageable && (await diffOne(gitFolder, outcome.sha, [...form.patch, "--", ...intact]));
  return { changes: rest ? [...form.parse(rest), ...lacking] : listed, unread: "missing-blobs" };
}

async function intactPaths(gitFolder: string, changes: FileChange[]): Promise<string[]> {
  const objects = new ObjectReader(gitFolder, "headers");
  const damaged = new Set<string>();
  const checks = changes.flatMap(({ path, oid, oldOid }) =>
    [oid, oldOid].map(async (wanted) => {
      if (!isAbsent(wanted) && !(await objects.read(wanted))) damaged.add(path);
    }),
  );
  await Promise.all(checks).finally(() => objects.close());
  return [...new Set(changes.map(({ path }) => path))].filter((path) => !damaged.has(path));
}
