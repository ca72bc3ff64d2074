import type { LineEdit, LinkKind, Mention, UnreadDiff } from "../../../contract/history-facts.js";
import type { Requirement } from "../../../contract/requirement.js";
import type { CommitSummary } from "../../../contract/scope.js";
import { decompressText } from "../compression.js";
import type { Database } from "../database.js";
import { candidatesFor, documentsWith, unite } from "../postings/reader.js";
import { decodeEdits, plainSubject, subjectKey } from "./encoding.js";
import { CommitGraph } from "./graph.js";

export interface StoredCommit {
  id: number;
  sha: string;
  /** In seconds. */
  date: number;
  author: string;
  authorDate: number;
  subject: string;
  unread: UnreadDiff | null;
}

/** One file of a commit against one parent. A merge has changes only for files that differ from every parent. */
export interface Change {
  id: number;
  commit: number;
  parent: number;
  path: string;
  oldPath: string;
  /** `blobKey` of the file's hash; 0 where it is absent. */
  blob: number;
  oldBlob: number;
  /** undefined if the diff was not read. */
  edits: LineEdit[] | undefined;
  /**
   * For each edit, the name in git's hunk header. It is empty after a label, and for a new function it is that of the
   * preceding function.
   */
  functions: string[];
}

export interface EditText extends LineEdit {
  removed: string[];
  added: string[];
}

export type Link = Mention & { source: number };

type ChangeRow = Omit<Change, "edits" | "functions"> & { hunks: Buffer | null; functions: string };
const CHANGES = `SELECT changes.id, commit_id AS "commit", parent, now.path, before.path AS oldPath, blob, old_blob AS oldBlob,
  hunks, functions FROM changes JOIN paths AS now ON now.id = changes.path JOIN paths AS before ON before.id = old_path`;
const COMMITS = "SELECT id, sha, date, author, author_date AS authorDate, subject, unread FROM commits";
const AMONG = "IN (SELECT value FROM json_each(?))";
type PackedChange = [number, number, number, string, string | null, number, number, string | null, string];
const PACKED_CHANGES = `SELECT json_group_array(json_array(changes.id, commit_id, changes.parent, paths.path,
  iif(old_path = changes.path, NULL, (SELECT path FROM paths WHERE id = old_path)), blob, old_blob,
  iif(hunks ISNULL, NULL, hex(hunks)), functions)) FROM json_each(?) AS wanted
  CROSS JOIN changes ON changes.id = wanted.value CROSS JOIN paths ON paths.id = changes.path`;
const CHANGE_TEXT =
  "SELECT data FROM change_text WHERE id = coalesce((SELECT original FROM change_copies WHERE id = @id), @id)";
const ROWS_AT_ONCE = 10_000;
const LINKS = "SELECT source, kind, hash, subject FROM links";

export const isoDate = (seconds: number): string =>
  new Date(Math.min(seconds, 2 ** 37) * 1000).toISOString().replace(".000Z", "Z");

/** Reads every indexed commit, whatever the revision. Callers must filter out the commits that they may not show. */
export class HistoryReader {
  readonly database: Database;
  readonly graph: CommitGraph;

  constructor(database: Database) {
    this.database = database;
    this.graph = new CommitGraph(database);
  }

  commit(id: number): StoredCommit {
    const commit = this.database.row<StoredCommit>(`${COMMITS} WHERE id = ?`, id);
    if (!commit) throw new Error(`commit ${id} is not in the index`);
    return commit;
  }

  /** In the order of their ids. */
  commits(ids: readonly number[]): StoredCommit[] {
    return this.database.rows<StoredCommit>(`${COMMITS} WHERE id ${AMONG} ORDER BY id`, `[${ids.join()}]`);
  }

  summary(id: number): CommitSummary {
    const { sha, subject, date, author } = this.commit(id);
    return { sha, subject, date: isoDate(date), author };
  }

  message(id: number): string {
    return this.database.value<string>("SELECT text FROM messages WHERE id = ?", id) ?? "";
  }

  messages(ids: readonly number[]): { id: number; text: string }[] {
    return this.database.rows(`SELECT id, text FROM messages WHERE id ${AMONG}`, `[${ids.join()}]`);
  }

  /** The commits whose hash starts with these lower-case digits. */
  withHash(prefix: string): number[] {
    return this.database.column<number>("SELECT id FROM commits WHERE sha >= ? AND sha < ?", prefix, `${prefix}g`);
  }

  withSubject(subject: string): StoredCommit[] {
    const candidates = this.database.rows<StoredCommit>(`${COMMITS} WHERE subject_key = ?`, subjectKey(subject));
    return candidates.filter((commit) => plainSubject(commit.subject) === plainSubject(subject));
  }

  withUnreadDiff(): StoredCommit[] {
    return this.database.rows<StoredCommit>(`${COMMITS} WHERE unread IS NOT NULL`);
  }

  /** The ids of the commits that contain a term, ascending. An id repeats for each occurrence of a word. */
  withTerm(list: "words" | "frames", term: string): Uint32Array {
    return documentsWith(this.database, list, term);
  }

  /** Commits (for messages) or changes (for diffs) that could meet the requirement; undefined means any. */
  candidates(place: "message" | "diff", requirement: Requirement): Uint32Array | undefined {
    const found = candidatesFor(this.database, `${place}-trigrams`, requirement);
    if (!found || place === "message") return found;
    const copies = this.database.column<number>(
      `SELECT id FROM change_copies WHERE original ${AMONG}`,
      `[${found.join()}]`,
    );
    return unite([found, Uint32Array.from(copies)]);
  }

  changeCount(commit: number): number {
    return (this.graph.firstChanges[commit + 1] ?? 0) - (this.graph.firstChanges[commit] ?? 0);
  }

  /** A commit's changes, in path order. An import commit has tens of thousands, so set `most` where possible. */
  changesOf(commit: number, most = Number.POSITIVE_INFINITY): Change[] {
    const first = this.graph.firstChanges[commit] ?? 0;
    return this.#changes("changes.id >= ? AND changes.id < ?", first, first + Math.min(this.changeCount(commit), most));
  }

  change(id: number): Change | undefined {
    return this.#changes("changes.id = ?", id)[0];
  }

  /** The changes, sorted by id. They are fetched as one JSON text, which is several times faster than row by row. */
  changes(ids: readonly number[]): Change[] {
    const changes: Change[] = [];
    for (let start = 0; start < ids.length; start += ROWS_AT_ONCE) {
      const packed = this.database.value<string>(PACKED_CHANGES, `[${ids.slice(start, start + ROWS_AT_ONCE).join()}]`);
      const rows: PackedChange[] = JSON.parse(packed ?? "[]");
      for (const [id, commit, parent, path, oldPath, blob, oldBlob, hunks, functions] of rows) {
        const edits = hunks === null ? undefined : decodeEdits(Buffer.from(hunks, "hex"));
        const names = functions.split("\n");
        changes.push({ id, commit, parent, path, oldPath: oldPath ?? path, blob, oldBlob, edits, functions: names });
      }
    }
    return changes.sort((a, b) => a.id - b.id);
  }

  /** Every change to a path, parents first. */
  changesTo(path: string): Change[] {
    return this.#changes("now.path = ?", path);
  }

  /** The changes that produced this blob at this path. */
  changesMaking(path: string, blob: number): Change[] {
    return this.#changes("now.path = ? AND blob = ? AND (old_blob != blob OR old_path != changes.path)", path, blob);
  }

  changeIdsTo(paths: string[]): number[] {
    return this.database.column<number>(
      "SELECT id FROM changes WHERE path IN (SELECT id FROM paths WHERE path IN (SELECT value FROM json_each(?)))",
      JSON.stringify(paths),
    );
  }

  /** The changes that renamed a file, with its old path. */
  renames(): { id: number; oldPath: string }[] {
    return this.database.rows(
      "SELECT changes.id, paths.path AS oldPath FROM changes JOIN paths ON paths.id = old_path WHERE old_path != changes.path",
    );
  }

  /** Every path that a commit has changed and that starts with the prefix. */
  pathsUnder(prefix: string): string[] {
    return this.database.column<string>(
      "SELECT path FROM paths WHERE path >= ? AND path < ?",
      prefix,
      `${prefix}\u{10ffff}`,
    );
  }

  /** Each edit's removed lines, then its added ones. Empty for a merge. */
  changeText(id: number): string {
    const data = this.database.value<Buffer>(CHANGE_TEXT, { id });
    return data ? decompressText(data) : "";
  }

  /** A change's edits with their lines. `tidy` preprocesses the whole text, and must keep its line feeds. */
  editsWithText({ id, edits = [] }: Change, tidy = (text: string): string => text): EditText[] {
    const lines = tidy(this.changeText(id)).split("\n");
    let at = 0;
    return edits.map((edit) => {
      const start = at;
      at += edit.oldCount + edit.newCount;
      return {
        ...edit,
        removed: lines.slice(start, start + edit.oldCount),
        added: lines.slice(start + edit.oldCount, at),
      };
    });
  }

  linksFrom(commit: number): Link[] {
    return this.database.rows<Link>(`${LINKS} WHERE source = ? ORDER BY rowid`, commit);
  }

  linksFromAll(commits: readonly number[]): Link[] {
    return this.database.rows<Link>(`${LINKS} WHERE source ${AMONG} ORDER BY rowid`, `[${commits.join()}]`);
  }

  linksOfKind(kind: LinkKind): Link[] {
    return this.database.rows<Link>(`${LINKS} WHERE kind = ?`, kind);
  }

  /** The links whose hash is a prefix of this one, or has it as a prefix. */
  linksToHash(hash: string): Link[] {
    const prefix = hash.slice(0, 7);
    const links = this.database.rows<Link>(`${LINKS} WHERE hash >= ? AND hash < ?`, prefix, `${prefix}g`);
    return links.filter((link) => link.hash && (hash.startsWith(link.hash) || link.hash.startsWith(hash)));
  }

  linksToSubject(subject: string): Link[] {
    const links = this.database.rows<Link>(`${LINKS} WHERE subject_key = ?`, subjectKey(subject));
    return links.filter((link) => plainSubject(link.subject ?? "") === plainSubject(subject));
  }

  /** The commits that say they fix or revert another. */
  fixingCommits(): number[] {
    return this.database.column<number>("SELECT DISTINCT source FROM links WHERE kind IN ('fixes', 'reverts')");
  }

  #changes(condition: string, ...parameters: unknown[]): Change[] {
    const rows = this.database.rows<ChangeRow>(`${CHANGES} WHERE ${condition} ORDER BY changes.id`, ...parameters);
    return rows.map(({ id, commit, parent, path, oldPath, blob, oldBlob, hunks, functions }) => {
      const edits = hunks ? decodeEdits(hunks) : undefined;
      return { id, commit, parent, path, oldPath, blob, oldBlob, edits, functions: functions.split("\n") };
    });
  }
}
