/** What the indexer learns from one commit, alone. */

/** A run of changed lines. A side with no lines starts at the line that follows the change. */
export interface LineEdit {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
}

/** One file of a commit against one of its parents. */
export interface FileChange {
  /** Which parent, from 0. */
  parent: number;
  path: string;
  oldPath: string;
  /** The blob's hash; all zeros where the file is absent. */
  oid: string;
  oldOid: string;
  /** undefined if the diff was not read. */
  edits: LineEdit[] | undefined;
  /** For each edit, the function or type that git's hunk header names, or an empty string. */
  functions: string[];
  /** Each edit's removed lines, then its added ones, without `-` and `+`. Empty for a merge. */
  text: Uint8Array;
}

export type LinkKind = "fixes" | "reverts" | "backport-of" | "cites";

/** A commit message's reference to another commit. */
export interface Mention {
  kind: LinkKind;
  /** Lower case, perhaps shortened. */
  hash: string | null;
  subject: string | null;
}

/** Why all or part of a commit's diff was not indexed, leaving only the list of its files. */
export type UnreadDiff = "too-large" | "missing-blobs";

export const MAX_DIFF_BYTES = 64 * 2 ** 20;
export const MAX_FILE_BYTES = 64 * 2 ** 20;

/** What a commit is about, for BM25 and for embedding. */
export interface CommitDocument {
  subject: string;
  /** The message after its subject, without trailers such as `Signed-off-by:` and `Fixes:`. */
  body: string;
  paths: string[];
  functions: string[];
}
