import { MAX_DIFF_BYTES, MAX_FILE_BYTES, type UnreadDiff } from "../../contract/history-facts.js";
import { firstFew } from "../../contract/wording.js";
import type { Database } from "./database.js";
import { shallowEnds } from "./history/epoch.js";
import type { StoredCommit } from "./history/reader.js";
import type { Revision } from "./revisions.js";

// What the index lacks, in the words that both the indexer and the answers use.

const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

const UNREAD_DIFFS: Record<UnreadDiff, string> = {
  "too-large": `These commits' diffs are over ${mebibytes(MAX_DIFF_BYTES)}, so their lines are not searched`,
  "missing-blobs": "Files that were missing from the clone are left out of these commits' diffs and not searched",
};

export function describeUnreadDiffs(commits: StoredCommit[]): string[] {
  return Object.entries(UNREAD_DIFFS).flatMap(([reason, description]) => {
    const shas = commits.flatMap(({ sha, unread }) => (unread === reason ? sha.slice(0, 12) : [])).sort();
    return shas.length > 0 ? `${description}: ${firstFew(shas)}.` : [];
  });
}

export function describeUnreadFiles({ sha, unreadCount }: Revision): string[] {
  if (!unreadCount) return [];
  const why = `missing from the clone or over ${mebibytes(MAX_FILE_BYTES)}`;
  return [`Files of ${sha.slice(0, 12)} that were ${why} are not searched: ${unreadCount}.`];
}

export function describeShallowHistory(database: Database): string[] {
  if (shallowEnds(database).length === 0) return [];
  return ["The clone is shallow, so history stops early. Run `git fetch --unshallow`, and index again."];
}
