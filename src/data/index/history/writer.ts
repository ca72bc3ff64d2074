import type { Mention, UnreadDiff } from "../../../contract/history-facts.js";
import type { CommitHeader } from "../../git/log.js";
import { contentHash } from "../content-hash.js";
import type { Database } from "../database.js";
import type { HistoryList } from "../postings/keys.js";
import { PostingsWriter } from "../postings/writer.js";
import { VarintWriter } from "../varint.js";
import type { DRAFT } from "./draft.js";
import { subjectKey } from "./encoding.js";
import { writeGraphNode } from "./graph.js";

/** Sharing a shorter text would save fewer bytes than its hash takes. */
const SHORTEST_SHARED_TEXT = 200;

export interface ChangeText {
  /** Compressed. */
  data: Uint8Array;
  trigrams: Uint32Array;
}

export interface ChangeRecord {
  parent: number;
  path: string;
  oldPath: string;
  blob: number;
  oldBlob: number;
  edits: Uint8Array | null;
  functions: string;
  text: ChangeText | undefined;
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
  readonly #prefix: string;
  readonly #postings: Record<HistoryList, PostingsWriter>;
  readonly #graphPage = new VarintWriter();
  readonly #pathIds = new Map<string, number>();
  #nextCommit: number;
  #nextChange: number;

  constructor(database: Database, prefix: "" | typeof DRAFT = "") {
    this.#database = database;
    this.#prefix = prefix;
    this.#postings = {
      "diff-trigrams": new PostingsWriter(database, `${prefix}diff-trigrams`),
      "message-trigrams": new PostingsWriter(database, `${prefix}message-trigrams`),
      words: new PostingsWriter(database, `${prefix}words`),
      frames: new PostingsWriter(database, `${prefix}frames`),
    };
    const nextId = (table: string): number =>
      database.value<number>(`SELECT coalesce(max(id) + 1, 0) FROM ${prefix}${table}`) ?? 0;
    this.#nextCommit = nextId("commits");
    this.#nextChange = nextId("changes");
  }

  idOf(sha: string): number | undefined {
    return this.#database.value<number>(`SELECT id FROM ${this.#prefix}commits WHERE sha = ?`, sha);
  }

  add(commit: CommitRecord): void {
    const database = this.#database;
    const { sha, date, author, authorDate, subject, changes } = commit;
    const id = this.#nextCommit++;
    database.begin();
    const row = [id, sha, date || 0, author, authorDate || 0, subject, subjectKey(subject), commit.unread];
    database.run(`INSERT INTO ${this.#prefix}commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, ...row);
    database.run(`INSERT INTO ${this.#prefix}messages VALUES (?, ?)`, id, commit.message);
    for (const { kind, hash, subject: quoted } of commit.mentions) {
      database.run(
        `INSERT INTO ${this.#prefix}links VALUES (?, ?, ?, ?, ?)`,
        id,
        kind,
        hash,
        quoted,
        quoted && subjectKey(quoted),
      );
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
    this.#database.run(`INSERT INTO ${this.#prefix}changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, ...row);
    if (change.text) this.#addText(id, change.text);
  }

  #addText(change: number, { data, trigrams }: ChangeText): void {
    const [database, prefix] = [this.#database, this.#prefix];
    if (data.length >= SHORTEST_SHARED_TEXT) {
      const hash = contentHash(data);
      const original = database.value<number>(
        `SELECT id FROM ${prefix}change_hashes JOIN ${prefix}change_text ON id = original WHERE hash = ? AND data = ?`,
        hash,
        data,
      );
      if (original !== undefined) {
        database.run(`INSERT INTO ${prefix}change_copies VALUES (?, ?)`, change, original);
        return;
      }
      database.run(`INSERT OR IGNORE INTO ${prefix}change_hashes VALUES (?, ?)`, hash, change);
    }
    database.run(`INSERT INTO ${prefix}change_text VALUES (?, ?)`, change, data);
    this.#postings["diff-trigrams"].add(change, trigrams);
  }

  #pathId(path: string): number {
    const id =
      this.#pathIds.get(path) ??
      this.#database.value<number>(`SELECT id FROM ${this.#prefix}paths WHERE path = ?`, path) ??
      this.#database.run(`INSERT INTO ${this.#prefix}paths VALUES (NULL, ?)`, path);
    this.#pathIds.set(path, id);
    return id;
  }

  commit(): void {
    if (this.#graphPage.length === 0) return;
    this.#database.run(`INSERT INTO ${this.#prefix}graph_pages VALUES (NULL, ?)`, this.#graphPage.view());
    this.#graphPage.length = 0;
    for (const postings of Object.values(this.#postings)) postings.flush();
    this.#database.commit();
  }
}
