import type { EarlierFix } from "../../contract/operations/review.js";
import { blobKey } from "../../data/index/history/encoding.js";
import type { HistoryReader } from "../../data/index/history/reader.js";
import { readIntent, type Sign } from "../../parse/commit/intent.js";
import { blameLines } from "../history/blame-lines.js";
import { rangeHistory } from "../history/range-history.js";
import type { Change } from "./change.js";
import { type ChangedDefinition, editsBetween } from "./changed-definitions.js";

/** Lines this close to an edit count as the same place. */
const NEAR_LINES = 3;
const MOST_TRACED_EDITS = 20;
const NEAREST_FIRST: EarlierFix["touched"][] = ["removed-lines", "near-lines", "definition"];

function kindOf(reader: HistoryReader, id: number): EarlierFix["kind"] | undefined {
  const { subject } = reader.commit(id);
  const links = reader.linksFrom(id).map(({ kind }) => kind);
  if (links.includes("reverts") || /^revert\b/i.test(subject)) return "revert";
  if (links.includes("fixes")) return "fix";
  const signs = readIntent(subject, reader.message(id));
  const has = (...wanted: Sign[]): boolean => wanted.some((sign) => signs.has(sign));
  if (has("wording")) return undefined;
  return has("fix", "harm", "stable", "security") || (has("guard", "fault") && has("bodyHarm", "trace", "reported"))
    ? "fix"
    : undefined;
}

/**
 * The fixes and reverts in a definition's history, starting with those that touched the changed lines. `whole` is false
 * if part of that history is missing from the index.
 */
export function earlierFixes(
  change: Change,
  { before, after }: ChangedDefinition,
): { fixes: EarlierFix[]; whole: boolean } {
  const oid = change.paths.find(({ oldPath }) => oldPath === before?.path)?.oldOid;
  if (!before || !oid || !change.baseCommit) return { fixes: [], whole: true };
  const { history } = change.indexed;
  const { path, startLine, endLine } = before;
  const version = { commit: history.idOf(change.baseCommit) ?? history.tip, path, blob: blobKey(oid) };
  const { changes, whole } = rangeHistory(history, version, { first: startLine, last: endLine });
  const touched = new Map<number, EarlierFix["touched"]>(changes.map(({ id }) => [id, "definition"]));

  const code = (lines: string[]): string[] => lines.map((line) => line.trim());
  const [old, now] = [code(before.lines), code(after?.lines ?? [])];
  const edits = editsBetween(old, now);
  for (const { oldStart, oldCount } of edits.slice(0, MOST_TRACED_EDITS)) {
    const first = Math.max(startLine, startLine + oldStart - NEAR_LINES);
    const last = Math.min(endLine, startLine + oldStart + oldCount - 1 + NEAR_LINES);
    for (const { id } of rangeHistory(history, version, { first, last }).changes) touched.set(id, "near-lines");
  }
  const removed = edits
    .flatMap(({ oldStart, oldCount }) => Array.from({ length: oldCount }, (_, at) => oldStart + at))
    .filter((at) => /\w/.test(old[at] ?? ""))
    .map((at) => startLine + at);
  const writers = removed.length > 0 ? blameLines(history, version, removed, { pastCleanups: true }) : [];
  for (const id of writers) if (id !== undefined) touched.set(id, "removed-lines");

  const fixes = [...touched]
    .sort(
      ([one, how], [other, otherHow]) =>
        NEAREST_FIRST.indexOf(how) - NEAREST_FIRST.indexOf(otherHow) || history.newerFirst(one, other),
    )
    .flatMap(([id, how]) => {
      const kind = kindOf(history.reader, id);
      return kind ? { ...history.reader.summary(id), kind, touched: how } : [];
    });
  return { fixes, whole };
}
