import { join } from "node:path";
import { CallerError } from "../contract/errors.js";
import type { CodeScope } from "../contract/scope.js";
import { firstFew } from "../contract/wording.js";
import { digest } from "../data/digest.js";
import { currentBranch } from "../data/git/git-folders.js";
import { readStatus, type WorktreeStatus } from "../data/git/status.js";
import { readSaved, save, worktreeCacheOf } from "../data/worktree-cache.js";
import { describeMove } from "../evidence/moved-names.js";
import type { OpenIndex } from "../evidence/open-index.js";
import type { Snapshot } from "../evidence/snapshot.js";

export interface Surroundings {
  home: string;
  /** The working tree's status, where the caller knows it already. */
  status?: WorktreeStatus | undefined;
  note(text: string): void;
  /** Called with the snapshot if it is of the checked-out commit, whose files may have been edited since. */
  onHead(snapshot: Snapshot): void;
}

/** The revision that a scope names, with its working tree and its patch laid over it. */
export async function scopedSnapshot(index: OpenIndex, scope: CodeScope, around: Surroundings): Promise<Snapshot> {
  const snapshot = await (scope.worktree ? ofWorktree : ofRevision)(index, scope, around);
  return scope.patch ? (await import("../evidence/patched-snapshot.js")).withPatch(snapshot, scope.patch) : snapshot;
}

async function ofRevision(index: OpenIndex, { rev, patch }: CodeScope, around: Surroundings): Promise<Snapshot> {
  const name = rev ?? "HEAD";
  const [current, ref] = [await index.currentCommit(name), index.names.ref(name)];
  const hasMoved = current !== ref?.sha;
  if (hasMoved) for (const note of await describeMove(index, ref)) around.note(note);

  // A ref is "followed" if its new commit is indexed automatically. Tags never are, since they should not move. A
  // branch that was never indexed is followed only while it is checked out.
  const isFixed = current === rev || ref?.name.startsWith("refs/tags/");
  const isCheckedOut = name === "HEAD" || (!isFixed && name === currentBranch(index.location.repositoryPath));
  const isFollowed = isCheckedOut || (!isFixed && index.names.withHash(ref?.sha));
  // A HEAD that `index` saw and skipped is not indexed here either. An indexed commit may still lack a stage, so it is
  // checked.
  const isDue = isFollowed && (hasMoved || index.names.withHash(current));
  const refusal = current && isDue && (await catchUp(around.home, index, current));
  const snapshot = await index.snapshot(rev, around.note);
  if (refusal) around.note(`${name} could not catch up. ${refusal} ${remedyFor(index, name)}`);

  if (!patch && isCheckedOut && snapshot.revision.sha === current) around.onHead(snapshot);
  return snapshot;
}

async function ofWorktree(index: OpenIndex, { rev }: CodeScope, around: Surroundings): Promise<Snapshot> {
  const top = index.location.repositoryPath;
  const status = around.status?.top === top ? around.status : await readStatus(around.home, top);
  const { head } = status;
  if (!head)
    throw new CallerError("not-found", `HEAD has no commit yet in ${top}.`, "Make one, or leave out `worktree`.");
  if (rev !== undefined && (await index.currentCommit(rev)) !== head) {
    const problem = `The working tree lies over HEAD, and "${rev}" is not that commit.`;
    throw new CallerError("bad-input", problem, "Leave out `rev` or `worktree`.");
  }
  const refusal = await catchUp(around.home, index, head);
  if (!index.names.withHash(head)) {
    throw new CallerError("not-indexed", `HEAD is not indexed. ${refusal ?? ""}`.trim(), remedyFor(index, "HEAD"));
  }

  const { withWorktree } = await import("../evidence/worktree-snapshot.js");
  const { snapshot, paths } = await withWorktree(around.home, await index.snapshot(head), status);
  if (paths.length > 0) around.note(`This is with the uncommitted changes in ${top} to ${firstFew(paths)}.`);
  return snapshot;
}

const remedyFor = ({ location }: OpenIndex, rev: string): string =>
  `Run \`faultline index ${location.name} --rev ${rev}\`.`;

/** Indexes the commit unless it is indexed. Returns the reason if it cannot. */
async function catchUp(home: string, index: OpenIndex, sha: string): Promise<string | undefined> {
  const { names, location } = index;
  if (names.isReady(sha) || location.isBorrowed) return undefined;
  // Finding that a commit is too far from any indexed revision takes several lookups, so the refusal is cached until
  // the index changes.
  const folder = join(worktreeCacheOf(home, location.repositoryPath), "refusal");
  const key = digest([sha, names.revisions]);
  const known = readSaved(folder, key);
  if (known) return known;
  const refusal = await (await import("../indexer/catch-up.js")).catchUp(location, index.database, sha);
  if (refusal?.lasts) save(folder, new Map([[key, refusal.reason]]), new Set([key]));
  index.refresh();
  return refusal?.reason;
}
