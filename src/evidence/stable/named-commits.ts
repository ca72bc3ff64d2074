import type { LinkKind } from "../../contract/history-facts.js";
import { CommitLinks } from "../causes/commit-links.js";
import type { RevisionHistory } from "../history/revision-history.js";
import type { Copies, Copy } from "./copies.js";

/** A commit that a message refers to, with the revision's unreverted copy of it, if any. */
export interface NamedCommit {
  kind: Exclude<LinkKind, "backport-of">;
  id: number;
  copy: Copy | undefined;
}

/** The commits that each of `commits` fixes, reverts or cites. `copies` must have been constructed for `commits`. */
export function namedCommits(history: RevisionHistory, copies: Copies, commits: number[]): Map<number, NamedCommit[]> {
  const links = new CommitLinks(history.reader, { has: (id) => copies.theirs.has(id) || history.ancestors.has(id) });
  const resolved = commits.map((commit) => [commit, links.resolve(copies.header(commit).links)] as const);
  copies.load(resolved.flatMap(([, targets]) => targets.map(({ id }) => id)));
  return new Map(
    resolved.map(([commit, targets]) => [
      commit,
      targets.flatMap(({ kind, id }) => (kind === "backport-of" ? [] : { kind, id, copy: copies.inEffect(id) })),
    ]),
  );
}
