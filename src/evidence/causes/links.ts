import type { LinkKind } from "../../contract/history-facts.js";
import { RELATIONS, type Relation } from "../../contract/operations/causes.js";
import type { QueryOutput } from "../../contract/queries.js";
import type { Bitmap } from "../../data/index/bitmap.js";
import type { Link } from "../../data/index/history/reader.js";
import type { Handler } from "../context.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { CommitLinks } from "./commit-links.js";

type Standing = Omit<QueryOutput<"links">["revisions"][number], "rev">;

const REVERSED: Record<LinkKind, Relation> = {
  fixes: "fixed-by",
  reverts: "reverted-by",
  "backport-of": "backported-as",
  cites: "cited-by",
};

export const links: Handler<"links"> = async ({ sha, all, ...scope }, context) => {
  const snapshot = await context.snapshot(scope);
  const { history } = snapshot;
  const { reader, names } = history;
  const commit = await snapshot.findCommit(sha, all);
  const visible = history.visible(all);
  const graph = new CommitLinks(reader, visible);

  const copies = graph.copies(commit).filter((id) => id !== commit);
  const found = [
    ...graph.from(commit).map(({ kind, id, by }) => ({ relation: kind as Relation, id, by })),
    ...[...graph.to(commit), ...graph.remedies(commit)].map(({ kind, id, by }) => ({
      relation: REVERSED[kind],
      id,
      by,
    })),
    ...copies.map((id) => ({
      relation: (history.newerFirst(id, commit) < 0 ? "backported-as" : "backport-of") as Relation,
      id,
      by: "subject" as const,
    })),
  ].filter(({ id }, at, every) => every.findIndex((other) => other.id === id) === at);
  found.sort((a, b) => RELATIONS.indexOf(a.relation) - RELATIONS.indexOf(b.relation) || history.newerFirst(a.id, b.id));

  const revisions = names.revisions.flatMap((revision) => {
    const tip = history.idOf(revision.sha);
    if (tip === undefined || !visible.has(tip)) return [];
    const held = tip === history.tip ? history.ancestors : reader.graph.ancestors(tip);
    return { rev: names.label(revision.sha), ...standingIn(history, graph, commit, held) };
  });
  const shaOf = (link: Link): string | null => graph.resolve([link]).map(({ id }) => reader.commit(id).sha)[0] ?? null;
  return {
    ...reader.summary(commit),
    firstTag: history.firstTag(commit, all),
    results: found.map(({ id, ...link }) => ({ ...reader.summary(id), ...link, firstTag: history.firstTag(id, all) })),
    mentions: reader.linksFrom(commit).flatMap((link) => (link.hash ? { hash: link.hash, sha: shaOf(link) } : [])),
    revisions,
    ...snapshot.answer(history.notes()),
  };
};

function standingIn(history: RevisionHistory, graph: CommitLinks, commit: number, revision: Bitmap): Standing {
  if (!graph.copies(commit).some((copy) => revision.has(copy))) return { status: "absent", missing: [] };
  if (!graph.inEffect(commit, revision)) return { status: "reverted", missing: [] };

  const fixes = graph.remedies(commit).filter(({ kind }) => kind === "fixes");
  // A fix and its backports count as one fix, represented by the oldest commit.
  const originals = [...new Set(fixes.map(({ id }) => graph.copies(id).sort(history.newerFirst).at(-1) ?? id))];
  const missing = originals.filter((fix) => !graph.inEffect(fix, revision)).sort(history.newerFirst);
  if (originals.length === 0) return { status: "present", missing: [] };
  return {
    status: missing.length === 0 ? "fixed" : "affected",
    missing: missing.map((id) => history.reader.commit(id).sha),
  };
}
