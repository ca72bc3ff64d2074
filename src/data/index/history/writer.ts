import { randomUUID } from "node:crypto";
import type { Mention, UnreadDiff } from "../../../contract/history-facts.js";
import type { CommitHeader } from "../../git/log.js";
import type { Database } from "../database.js";
import { HISTORY_LISTS } from "../postings/keys.js";
import { deleteSegment, listSegments } from "../postings/segment.js";
import { PostingsWriter } from "../postings/writer.js";
import { recordErasure } from "../revisions.js";
import { VarintWriter } from "../varint.js";
import { subjectKey } from "./encoding.js";
import { countCommits, writeGraphNode } from "./graph.js";

export interface ChangeRecord {
  parent: number;
  path: string;
  oldPath: string;
  blob: number;
  oldBlob: number;
  edits: Uint8Array | null;
  functions: string;
  /** Compressed. */
  text: Uint8Array | undefined;
  trigrams: Uint32Array | undefined;
}

export interface CommitRecord extends CommitHeader {
  unread: UnreadDiff | null;
  mentions: Mention[];
  changes: ChangeRecord[];
  trigrams: Uint32Array;
  words: Uint32Array;
  frames: Uint32Array;
}

/** Adds commits, parents first, in batches. A batch with its postings and its page of the graph is one transaction. */
export class HistoryWriter {
  readonly #database: Database;
  readonly #postings: Record<(typeof HISTORY_LISTS)[number], PostingsWriter>;
  readonly #graphPage = new VarintWriter();
  #nextCommit: number;
  #nextChange: number;

  constructor(database: Database) {
    this.#database = database;
    this.#postings = {
      "diff-trigrams": new PostingsWriter(database, "diff-trigrams"),
      "message-trigrams": new PostingsWriter(database, "message-trigrams"),
      words: new PostingsWriter(database, "words"),
      frames: new PostingsWriter(database, "frames"),
    };
    this.#nextCommit = countCommits(database);
    this.#nextChange = database.value<number>("SELECT coalesce(max(id) + 1, 0) FROM changes") ?? 0;
  }

  idOf(sha: string): number | undefined {
    return this.#database.value<number>("SELECT id FROM commits WHERE sha = ?", sha);
  }

  add(commit: CommitRecord): void {
    const database = this.#database;
    const { sha, date, author, authorDate, subject, changes } = commit;
    const id = this.#nextCommit++;
    database.begin();
    const row = [id, sha, date || 0, author, authorDate || 0, subject, subjectKey(subject), commit.unread];
    database.run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...row);
    database.run("INSERT INTO messages VALUES (?, ?)", id, commit.message);
    for (const { kind, hash, subject: quoted } of commit.mentions) {
      database.run("INSERT INTO links VALUES (?, ?, ?, ?, ?)", id, kind, hash, quoted, quoted && subjectKey(quoted));
    }
    for (const change of changes) this.#addChange(id, change);

    const parents = commit.parents.flatMap((parent) => this.idOf(parent) ?? []);
    writeGraphNode(this.#graphPage, id, { date, wordCount: commit.words.length, changeCount: changes.length, parents });
    this.#postings["message-trigrams"].add(id, commit.trigrams);
    this.#postings.words.add(id, commit.words);
    this.#postings.frames.add(id, commit.frames);
    if (Object.values(this.#postings).some((postings) => postings.full)) this.commit();
  }

  #addChange(commit: number, change: ChangeRecord): void {
    const id = this.#nextChange++;
    const path = this.#pathId(change.path);
    const oldPath = change.oldPath === change.path ? path : this.#pathId(change.oldPath);
    const row = [id, commit, change.parent, path, oldPath, change.blob, change.oldBlob, change.edits, change.functions];
    this.#database.run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
    if (change.text) this.#database.run("INSERT INTO change_text VALUES (?, ?)", id, change.text);
    if (change.trigrams) this.#postings["diff-trigrams"].add(id, change.trigrams);
  }

  #pathId(path: string): number {
    const known = this.#database.value<number>("SELECT id FROM paths WHERE path = ?", path);
    return known ?? this.#database.run("INSERT INTO paths VALUES (NULL, ?)", path);
  }

  commit(): void {
    if (this.#graphPage.length === 0) return;
    this.#database.run("INSERT INTO graph_pages VALUES (NULL, ?)", this.#graphPage.view());
    this.#graphPage.length = 0;
    for (const postings of Object.values(this.#postings)) postings.flush();
    this.#database.commit();
  }
}

/** Names one numbering of the commits. Whatever is kept by commit id outside SQLite is good for one epoch only. */
export const historyEpoch = (database: Database): string | undefined => database.setting("history-epoch");

/** Empties the history and starts a new epoch. Call inside a transaction. */
export function resetHistory(database: Database): void {
  for (const table of ["commits", "messages", "graph_pages", "paths", "changes", "change_text", "links"]) {
    database.run(`DELETE FROM ${table}`);
  }
  for (const segment of HISTORY_LISTS.flatMap((list) => listSegments(database, list))) deleteSegment(database, segment);
  database.run("UPDATE revisions SET commit_count = NULL");
  recordErasure(database);
  database.setSetting("history-epoch", randomUUID());
}

/** The commits at which the history was cut off when it was indexed; none unless the clone is shallow. */
export const shallowEnds = (database: Database): string[] =>
  (database.setting("shallow-ends") ?? "").split(" ").filter(Boolean);
