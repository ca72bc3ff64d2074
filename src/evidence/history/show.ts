import type { QueryOutput } from "../../contract/queries.js";
import { describeUnreadDiffs } from "../../data/index/gaps.js";
import { type Change, type HistoryReader, isoDate } from "../../data/index/history/reader.js";
import type { Handler } from "../context.js";
import { pageOf } from "../paging.js";
import { withContext } from "./hunk-context.js";

type Shown = QueryOutput<"show">;

const MOST_FILES = 2000;
/** The blob keys of an absent file, and of the empty file under SHA-1 and SHA-256. */
const NO_CONTENTS = [0, 0xe69de29bb2d1, 0x473a0f4c3be8];
/** A longer hunk, such as a new file, is split into pieces to keep the size of a page bounded. */
const LINES_PER_HUNK = 100;

export const show: Handler<"show"> = async (input, context) => {
  const snapshot = await context.snapshot(input);
  const { reader } = snapshot.history;
  const id = await snapshot.findCommit(input.sha, input.all);
  const commit = reader.commit(id);
  const parents = reader.graph.parents(id);
  const changes = reader.changesOf(id).filter(({ parent }) => parent === 0);
  const focus = input.focus?.split(/\s+/).filter(Boolean) ?? [];

  const notes = describeUnreadDiffs([commit]);
  if (parents.length > 1)
    notes.push("For a merge, only the files that differ from every parent are listed, without hunks.");
  if (changes.length > MOST_FILES) notes.push(`Only ${MOST_FILES} of its ${changes.length} files are listed.`);
  const hunks = hunksOf(reader, parents.length > 1 ? [] : changes);
  const { ordered, focused } = focus.length > 0 ? relevantFirst([...hunks], focus) : { ordered: hunks, focused: 0 };
  const { results, ...paging } = pageOf(ordered, input);
  const { repositoryPath } = snapshot.index.location;
  const page = await withContext(results, { repositoryPath, sha: commit.sha, changes, width: input.context });
  return {
    ...reader.summary(id),
    authorDate: isoDate(commit.authorDate),
    parents: parents.map((parent) => reader.commit(parent).sha),
    message: reader.message(id),
    files: changes
      .slice(0, MOST_FILES)
      .map((change) => ({ ...describeFile(change), ...(parents.length < 2 && isBinary(change) && { binary: true }) })),
    hunks: page.hunks,
    focused,
    ...paging,
    ...snapshot.answer([...notes, ...page.notes]),
  };
};

/** git gives no hunks for a binary file. Nor does it for a mode change or an empty file, so those are ruled out. */
function isBinary({ blob, oldBlob, edits }: Change): boolean {
  return edits?.length === 0 && blob !== oldBlob && [blob, oldBlob].some((key) => !NO_CONTENTS.includes(key));
}

function describeFile({ path, oldPath, blob, oldBlob, edits = [] }: Change): Shown["files"][number] {
  const counts = {
    added: edits.reduce((sum, { newCount }) => sum + newCount, 0),
    removed: edits.reduce((sum, { oldCount }) => sum + oldCount, 0),
  };
  if (oldPath !== path) return { path, oldPath, status: "renamed", ...counts };
  return { path, status: oldBlob === 0 ? "added" : blob === 0 ? "deleted" : "modified", ...counts };
}

/** Yields the hunks of source files first, then those of documentation, build files and the rest. */
function* hunksOf(reader: HistoryReader, changes: Change[]): Generator<Shown["hunks"][number]> {
  const isSource = ({ path }: Change): number => Number(/\.([chS]|rs)$/.test(path));
  for (const change of changes.toSorted((a, b) => isSource(b) - isSource(a))) {
    for (const [at, { oldStart, newStart, removed, added }] of reader.editsWithText(change).entries()) {
      for (let skip = 0; skip < Math.max(removed.length, added.length); skip += LINES_PER_HUNK) {
        yield {
          path: change.path,
          function: change.functions[at] ?? "",
          oldStart: oldStart + Math.min(skip, removed.length),
          newStart: newStart + Math.min(skip, added.length),
          removed: removed.slice(skip, skip + LINES_PER_HUNK),
          added: added.slice(skip, skip + LINES_PER_HUNK),
        };
      }
    }
  }
}

function relevantFirst(hunks: Shown["hunks"], focus: string[]): { ordered: Shown["hunks"]; focused: number } {
  const scored = hunks.map((hunk) => {
    const lines = [...hunk.removed, ...hunk.added].join("\n");
    const weigh = (word: string): number =>
      4 * Number(hunk.function === word) + 2 * Number(lines.includes(word)) + Number(hunk.path.includes(word));
    return { hunk, score: focus.reduce((sum, word) => sum + weigh(word), 0) };
  });
  const ordered = scored.sort((a, b) => b.score - a.score).map(({ hunk }) => hunk);
  return { ordered, focused: scored.filter(({ score }) => score > 0).length };
}
