import { CommitLinks, type ResolvedLink } from "../causes/commit-links.js";
import type { RevisionHistory } from "../history/revision-history.js";
import type { Branches } from "./branches.js";

/** A commit whose message says that it fixes or reverts something. */
export interface MarkedFix {
  id: number;
  /** The commits of the revision that it is known to fix or revert. */
  fixes: number[];
  /** Commits that it names and that the revision may contain, judging only by a commit there with the same subject. */
  doubtful: number[];
}

/**
 * Yields the fixes and reverts, from every branch, that the revision may need, newest first. A fix that was backported
 * elsewhere is listed once, as its mainline commit.
 */
export function* findMarkedFixes(
  history: RevisionHistory,
  { mainline }: Branches,
  isWanted: (commit: number) => boolean,
): Generator<MarkedFix> {
  const { reader, ancestors, tip } = history;
  const everything = history.visible(true);
  const graph = new CommitLinks(reader, everything);
  const elsewhere = reader.fixingCommits().filter((id) => everything.has(id) && !ancestors.has(id));
  const isRevert = (commit: number): boolean => reader.linksFrom(commit).some(({ kind }) => kind === "reverts");
  const isMarked = (commit: number): boolean =>
    graph.from(commit).some(({ kind }) => kind === "fixes" || kind === "reverts");
  const hasNamesake = (commit: number): boolean =>
    reader.withSubject(reader.commit(commit).subject).some(({ id }) => ancestors.has(id));

  /**
   * Whether a fix or revert applies to the revision. It does not if another stable branch merely drops a commit, or
   * fixes its own backport of one.
   */
  function concernsRevision(commit: number, { kind, id: target }: ResolvedLink): boolean {
    // Reverting a revert brings a change back, which fixes nothing in a revision that did without the change.
    if (kind === "reverts" ? isRevert(target) : kind !== "fixes") return false;
    if (mainline?.has(commit) || reader.graph.reaches(commit, tip)) return true;
    if (kind === "fixes") return !mainline || mainline.has(target) || ancestors.has(target);
    return !mainline && ancestors.has(target) && reader.graph.reaches(commit, target);
  }

  for (const id of history.newestFirst(elsewhere)) {
    if (!isWanted(id)) continue;
    const targets = graph.from(id).filter((link) => concernsRevision(id, link));
    const held = targets.flatMap((target) => (graph.inEffect(target.id, ancestors) ? graph.copies(target.id) : []));
    const fixes = [...new Set(held.filter((copy) => ancestors.has(copy)))];
    const doubtful = fixes.length > 0 ? [] : targets.map((target) => target.id).filter(hasNamesake);
    if (fixes.length + doubtful.length === 0) continue;

    const marked = graph.copies(id).sort(history.newerFirst).filter(isMarked);
    const theirs = marked.filter((copy) => !ancestors.has(copy));
    if ((theirs.findLast((copy) => mainline?.has(copy)) ?? theirs.at(-1)) !== id) continue;
    // A fix that was reverted on every branch that had it is left out.
    if (!graph.inEffect(id, ancestors) && graph.inEffect(id, everything)) yield { id, fixes, doubtful };
  }
}
