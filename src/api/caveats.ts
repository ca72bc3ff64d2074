import { CallerError } from "../contract/errors.js";
import { type QueryName, takesPatch } from "../contract/queries.js";
import { firstFew } from "../contract/wording.js";
import { describeUnreadFiles } from "../data/index/gaps.js";
import { collectPaths, modifiedAmong } from "../evidence/modified-files.js";
import { describeMove } from "../evidence/moved-names.js";
import type { OpenIndex } from "../evidence/open-index.js";
import type { Snapshot } from "../evidence/snapshot.js";

/** Queries that return lines of the revision's files, besides those that accept a patch. */
const READ_FILES: QueryName[] = ["blame", "history", "triage"];

/** The index, snapshots and paths that a handler used while answering. */
export interface Seen {
  index?: OpenIndex;
  snapshot?: Snapshot;
  /** The snapshot of the checked-out commit, if the handler used it. */
  head?: Snapshot;
  /** The paths in the results that were already streamed to the caller. */
  paths: Set<string>;
}

/**
 * Notes that warn of a stale answer: a ref in the query has moved, or a file in the answer is modified in the checkout.
 */
export async function describeChanges(name: QueryName, input: object, answer: object, seen: Seen): Promise<string[]> {
  const { index, head, paths } = seen;
  const { sha, upstream, range } = input as Record<string, unknown>;
  const named = [sha, upstream, range]
    .flat()
    .flatMap((text) => (typeof text === "string" ? text.split(/\.{2,3}/) : []));
  const notes = index
    ? (await Promise.all(named.map((text) => describeMove(index, index.names.ref(text))))).flat()
    : [];

  const isOfHead = head && "commit" in answer && answer.commit === head.revision.sha;
  if (!isOfHead || !(takesPatch(name) || READ_FILES.includes(name))) return notes;
  collectPaths(answer, paths);
  // The answer does not depend on the working tree, so if that cannot be read, only this note is lost.
  const modified = await modifiedAmong(head, paths).catch(() => []);
  if (modified.length === 0) return notes;
  const remedy = takesPatch(name) ? " Add --worktree to see the changes." : "";
  const verb = modified.length > 1 ? "are" : "is";
  return [...notes, `${firstFew(modified)} ${verb} modified in the working tree, and this is as of HEAD.${remedy}`];
}

/**
 * Adds to a not-found error that some files were not indexed, since the name may be in one of them and not misspelt.
 */
export function explainNotFound(error: unknown, { snapshot }: Seen): unknown {
  const [gap] = snapshot ? describeUnreadFiles(snapshot.revision) : [];
  if (!gap || !(error instanceof CallerError) || error.code !== "not-found") return error;
  return new CallerError(error.code, `${error.problem} ${gap}`, error.remedy);
}
