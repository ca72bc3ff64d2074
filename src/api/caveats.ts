import { CallerError } from "../contract/errors.js";
import { type QueryName, takesPatch } from "../contract/queries.js";
import { firstFew } from "../contract/wording.js";
import { describeUnreadFiles } from "../data/index/gaps.js";
import { collectPaths, modifiedAmong } from "../evidence/modified-files.js";
import { describeMove } from "../evidence/moved-names.js";
import type { OpenIndex } from "../evidence/open-index.js";
import type { Snapshot } from "../evidence/snapshot.js";

/** Beside the queries about code, these give lines of the revision's files. */
const READ_FILES: QueryName[] = ["blame", "history", "triage"];

/** What a handler has used. */
export interface Seen {
  index?: OpenIndex;
  snapshot?: Snapshot;
  /** The snapshot that stands for the checkout. */
  head?: Snapshot;
  /** Of the results that have been passed on already. */
  paths: Set<string>;
}

/** Notes on what has changed in the repository under an answer: the branches that it names, and its files. */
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
  // The answer stands without the working tree, so one that cannot be read costs only this note.
  const modified = await modifiedAmong(head, paths).catch(() => []);
  if (modified.length === 0) return notes;
  const remedy = takesPatch(name) ? " Add --worktree to see the changes." : "";
  const verb = modified.length > 1 ? "are" : "is";
  return [...notes, `${firstFew(modified)} ${verb} modified in the working tree, and this is as of HEAD.${remedy}`];
}

/** A name that was not found may be in a file that the clone lacked, and then its spelling is not at fault. */
export function explainNotFound(error: unknown, { snapshot }: Seen): unknown {
  const [gap] = snapshot ? describeUnreadFiles(snapshot.revision) : [];
  if (!gap || !(error instanceof CallerError) || error.code !== "not-found") return error;
  return new CallerError(error.code, `${error.problem} ${gap}`, error.remedy);
}
