import type { ChangeData, HunkData } from "react-diff-view";
import type { QueryOutput } from "../../contract/queries.js";

type Hunk = QueryOutput<"show">["hunks"][number];

/** One file's hunks in the diff library's form, in line order, and joined where they touch. */
export function joinHunks(hunks: Hunk[]): HunkData[] {
  const joined: (Omit<HunkData, "content"> & { within: string })[] = [];
  for (const hunk of hunks.toSorted((a, b) => a.newStart - b.newStart || a.oldStart - b.oldStart)) {
    const { before = [], removed, added, after = [] } = hunk;
    const [oldStart, newStart] = [hunk.oldStart - before.length, hunk.newStart - before.length];
    let last = joined.at(-1);
    if (!last || last.newStart + last.newLines !== newStart || last.oldStart + last.oldLines !== oldStart) {
      last = { within: hunk.function, oldStart, newStart, oldLines: 0, newLines: 0, changes: [] };
      joined.push(last);
    }
    last.oldLines += before.length + removed.length + after.length;
    last.newLines += before.length + added.length + after.length;
    // A long edit arrives in pieces, so reorder them to show all its removed lines before all its added lines.
    const earlierAdded =
      before.length > 0 ? [] : last.changes.splice(last.changes.findLastIndex(({ type }) => type !== "insert") + 1);
    last.changes.push(
      ...unchanged(before, oldStart, newStart),
      ...removed.map(
        (content, at): ChangeData => ({ type: "delete", isDelete: true, content, lineNumber: hunk.oldStart + at }),
      ),
      ...earlierAdded,
      ...added.map(
        (content, at): ChangeData => ({ type: "insert", isInsert: true, content, lineNumber: hunk.newStart + at }),
      ),
      ...unchanged(after, hunk.oldStart + removed.length, hunk.newStart + added.length),
    );
  }
  return joined.map(({ within, ...hunk }) => ({
    ...hunk,
    content: `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@ ${within}`,
  }));
}

function unchanged(lines: string[], oldStart: number, newStart: number): ChangeData[] {
  return lines.map((content, at) => ({
    type: "normal",
    isNormal: true,
    content,
    oldLineNumber: oldStart + at,
    newLineNumber: newStart + at,
  }));
}
