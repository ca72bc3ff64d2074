import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { EnvironmentError, type Failure } from "../contract/errors.js";
import {
  hasEnded,
  type Job,
  type JobEvent,
  type JobFacts,
  type JobKind,
  type JobState,
  type JobSummary,
} from "../contract/jobs.js";
import { migrate } from "./sqlite-format.js";

const KEPT_JOBS = 1000;
/** Fewer inputs are kept than jobs: one may be megabytes, and serves only to start its job again. */
const KEPT_INPUTS = 100;

const MIGRATIONS = [
  `ALTER TABLE jobs ADD rev TEXT; ALTER TABLE jobs ADD target TEXT;
   ALTER TABLE jobs ADD model TEXT; ALTER TABLE jobs ADD caseId TEXT;`,
];

const SCHEMA = `
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL, repo TEXT NOT NULL, title TEXT NOT NULL, state TEXT NOT NULL,
    verdict TEXT, concernCount INTEGER NOT NULL DEFAULT 0, createdAt TEXT NOT NULL, endedAt TEXT,
    result TEXT, failure TEXT, rev TEXT, target TEXT, model TEXT, caseId TEXT
  );
  -- A row for each job that has not ended. It is small, since a lease is renewed every second.
  CREATE TABLE leases (
    job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    owner TEXT, expires INTEGER NOT NULL, lapses INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE inputs (job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE, input TEXT NOT NULL);
  CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, event TEXT NOT NULL
  );
  CREATE INDEX events_by_job ON events (job, number);`;

const SUMMARY = `id, kind, repo, title, state, verdict, concernCount, createdAt, endedAt, rev, target, model, caseId AS "case"`;

export interface NewJob {
  kind: JobKind;
  repo: string;
  title: string;
  input: Record<string, unknown>;
}

export interface HeldJob {
  id: string;
  kind: JobKind;
  /** How often a process died while it ran this job. */
  lapses: number;
}

export interface JobEnding {
  result?: unknown;
  failure?: Failure;
}

export const hasJobStore = (home: string): boolean => existsSync(join(home, "jobs.sqlite"));

/** Jobs and their events. Several processes may share it: each unfinished job is leased to one `owner` at a time. */
export class JobStore {
  readonly #database: Database.Database;
  readonly #owner = randomBytes(8).toString("hex");

  constructor(home: string) {
    mkdirSync(home, { recursive: true });
    const path = join(home, "jobs.sqlite");
    this.#database = new Database(path);
    try {
      migrate(this.#database, { schema: SCHEMA, migrations: MIGRATIONS });
      this.#database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    } catch (error) {
      this.#database.close();
      if (!(error instanceof Database.SqliteError && /CORRUPT|NOTADB/.test(error.code))) throw error;
      const remedy = "Delete it: only the list of jobs is lost, and no index or saved run.";
      throw new EnvironmentError("damaged-index", `${path} is damaged (${error.message}).`, remedy);
    }
  }

  add({ kind, repo, title, input }: NewJob, facts: JobFacts, leaseUntil: number): string {
    const id = randomBytes(6).toString("hex");
    this.#atomically(() => {
      const insert = "INSERT INTO jobs (id, kind, repo, title, state, createdAt) VALUES (?, ?, ?, ?, 'queued', ?)";
      this.#run(insert, id, kind, repo, title, new Date().toISOString());
      this.amend(id, facts);
      this.#run("INSERT INTO inputs VALUES (?, ?)", id, JSON.stringify(input));
      this.#run("INSERT INTO leases (job, owner, expires) VALUES (?, ?, ?)", id, this.#owner, leaseUntil);
      this.addEvent(id, { type: "state", state: "queued" });
      this.#run("DELETE FROM jobs WHERE endedAt NOTNULL AND number <= (SELECT max(number) FROM jobs) - ?", KEPT_JOBS);
      const old = "SELECT id FROM jobs WHERE endedAt NOTNULL AND number <= (SELECT max(number) FROM jobs) - ?";
      this.#run(`DELETE FROM inputs WHERE job IN (${old})`, KEPT_INPUTS);
    });
    return id;
  }

  /** Sets the facts that are given, and leaves the others. */
  amend(id: string, { rev, target, model, case: caseId }: Partial<JobFacts>): void {
    const assignments = ["rev", "target", "model", "caseId"].map((column) => `${column} = coalesce(?, ${column})`);
    this.#run(`UPDATE jobs SET ${assignments.join(", ")} WHERE id = ?`, rev, target, model, caseId, id);
  }

  /** Moves a job to a new state, unless it has ended. */
  move(id: string, state: JobState, { result, failure }: JobEnding = {}): void {
    this.#atomically(() => {
      if (this.#all("SELECT 1 FROM leases WHERE job = ?", id).length === 0) return;
      const { verdict = null, concerns = [] } = (result ?? {}) as { verdict?: string; concerns?: unknown[] };
      const endedAt = hasEnded(state) ? new Date().toISOString() : null;
      this.#run(
        "UPDATE jobs SET state = ?, verdict = ?, concernCount = ?, endedAt = ?, result = ?, failure = ? WHERE id = ?",
        ...[state, verdict, concerns.length, endedAt, JSON.stringify(result), JSON.stringify(failure), id],
      );
      this.addEvent(id, { type: "state", state });
      if (endedAt) this.#run("DELETE FROM leases WHERE job = ?", id);
    });
  }

  addEvent(id: string, event: JobEvent): void {
    this.#run("INSERT INTO events (job, event) SELECT job, ? FROM leases WHERE job = ?", JSON.stringify(event), id);
  }

  /** Extends this process's leases and returns its jobs, oldest first. With `adopt` it first takes the expired ones. */
  renew(leaseUntil: number, adopt: boolean): HeldJob[] {
    if (this.unfinished() === 0) return [];
    return this.#atomically(() => {
      this.#run("UPDATE leases SET expires = ? WHERE owner = ?", leaseUntil, this.#owner);
      if (adopt) {
        const wasRunning = "SELECT state = 'running' FROM jobs WHERE id = job";
        const take = `UPDATE leases SET owner = ?, expires = ?, lapses = lapses + (${wasRunning}) WHERE expires < ?`;
        this.#run(take, this.#owner, leaseUntil, Date.now());
      }
      const held = "SELECT id, kind, lapses FROM leases JOIN jobs ON id = job WHERE owner = ? ORDER BY number";
      return this.#all<HeldJob>(held, this.#owner);
    });
  }

  /** Lets the next server take this process's jobs at once. */
  release(): void {
    this.#run("UPDATE leases SET owner = NULL, expires = 0 WHERE owner = ?", this.#owner);
  }

  unfinished(): number {
    return this.#all("SELECT 1 FROM leases").length;
  }

  input(id: string): NewJob["input"] | undefined {
    const [row] = this.#all<{ input: string }>("SELECT input FROM inputs WHERE job = ?", id);
    return row && JSON.parse(row.input);
  }

  get(id: string): Job | undefined {
    type Row = JobSummary & { result: string | null; failure: string | null };
    const [row] = this.#all<Row>(`SELECT ${SUMMARY}, result, failure FROM jobs WHERE id = ?`, id);
    return row && { ...row, result: JSON.parse(row.result ?? "null"), failure: JSON.parse(row.failure ?? "null") };
  }

  /** Newest first, from the job after `afterId`. A `limit` of -1 gives all. A case's jobs include its trajectories'. */
  list(limit: number, afterId: string | undefined, caseId?: string): JobSummary[] {
    const older = "@afterId ISNULL OR number < (SELECT number FROM jobs WHERE id = @afterId)";
    const ofCase = "@caseId ISNULL OR caseId = @caseId OR caseId GLOB @caseId || '.*'";
    const page = `SELECT ${SUMMARY} FROM jobs WHERE (${older}) AND (${ofCase}) ORDER BY number DESC LIMIT @limit`;
    return this.#all(page, { limit, afterId: afterId ?? null, caseId: caseId ?? null });
  }

  eventsAfter(id: string, after: number): { number: number; event: JobEvent }[] {
    const later = "SELECT number, event FROM events WHERE job = ? AND number > ? ORDER BY number LIMIT 500";
    return this.#all<{ number: number; event: string }>(later, id, after).map(({ number, event }) => ({
      number,
      event: JSON.parse(event),
    }));
  }

  close(): void {
    this.#database.close();
  }

  #run(sql: string, ...values: unknown[]): void {
    this.#database.prepare(sql).run(...values);
  }

  #all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#database.prepare(sql).all(...values) as Row[];
  }

  #atomically<Result>(work: () => Result): Result {
    return this.#database.transaction(work).immediate();
  }
}
