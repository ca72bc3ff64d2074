import { CommitLinks } from "../causes/commit-links.js";
import type { Handler } from "../context.js";
import type { RevisionHistory } from "../history/revision-history.js";
import { mapPage, pageOf } from "../paging.js";
import { pathFilter } from "../search/path-filter.js";
import { type Held, Presence } from "./presence.js";

export const missingFixes: Handler<"missing-fixes"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { history } = snapshot;
  const { reader } = history;
  const inPath = pathFilter(input.path)?.accepts;
  const asked = new Set<number>();
  for (const name of input.commit ?? []) asked.add(await snapshot.findCommit(name, true));
  const presence = asked.size > 0 ? new Presence(snapshot, [...asked]) : undefined;
  const held = presence?.ofSeries([...asked]) ?? new Map<number, Held>();
  const absent = [...asked]
    .filter((id) => !held.has(id) && (!inPath || reader.changesOf(id).some(({ path }) => inPath(path))))
    .map((id) => ({ id, fixes: [] }));
  const page = pageOf(presence ? absent : findMissingFixes(history, inPath), input);
  return {
    present: [...held].map(([commit, { id, how }]) => ({
      sha: reader.commit(commit).sha,
      as: id === undefined ? null : reader.commit(id).sha,
      how,
    })),
    ...mapPage(page, ({ id, fixes }) => ({
      ...reader.summary(id),
      firstTag: history.firstTag(id, true),
      fixes: fixes.map((broken) => reader.summary(broken)),
    })),
    ...snapshot.answer([...history.notes(), ...(presence?.notes() ?? [])]),
  };
};

/** Newest first. A fix that was backported elsewhere is listed once, as its oldest copy. */
function* findMissingFixes(
  history: RevisionHistory,
  inPath?: (path: string) => boolean,
): Generator<{ id: number; fixes: number[] }> {
  const { reader, ancestors } = history;
  const everything = history.visible(true);
  const graph = new CommitLinks(reader, everything);
  const elsewhere = reader.fixingCommits().filter((id) => everything.has(id) && !ancestors.has(id));

  for (const id of history.newestFirst(elsewhere)) {
    if (inPath && !reader.changesOf(id).some(({ path }) => inPath(path))) continue;
    // Reverting a revert brings a change back; it mends nothing in a revision that did without the change.
    const isRevert = (commit: number): boolean => reader.linksFrom(commit).some(({ kind }) => kind === "reverts");
    const targets = graph
      .from(id)
      .filter((link) => link.kind === "fixes" || (link.kind === "reverts" && !isRevert(link.id)));
    const held = targets.flatMap((target) => (graph.inEffect(target.id, ancestors) ? graph.copies(target.id) : []));
    const fixes = [...new Set(held.filter((copy) => ancestors.has(copy)))];
    if (fixes.length === 0) continue;

    const copies = graph.copies(id).sort(history.newerFirst);
    const original = copies.findLast((copy) =>
      graph.from(copy).some(({ kind }) => kind === "fixes" || kind === "reverts"),
    );
    if (original !== id) continue;
    // A fix that was withdrawn wherever it was applied is not wanted.
    if (!copies.some((copy) => ancestors.has(copy)) && graph.inEffect(id, everything)) yield { id, fixes };
  }
}
