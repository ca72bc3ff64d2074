import { statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { EnvironmentError } from "../../contract/errors.js";
import { FORMAT_VERSION, MIGRATIONS, SCHEMA } from "./schema.js";

const LOG_LIMIT_BYTES = 64 * 2 ** 20;

/** One connection to an index's SQLite file, with its statements prepared once. */
export class Database {
  readonly file: string;
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  constructor(file: string, mode: "read" | "write") {
    this.file = file;
    this.#sqlite = new Sqlite(file, { readonly: mode === "read", timeout: 30_000 });
    try {
      if (mode === "write") this.#prepareForWriting();
      this.#checkFormat();
    } catch (error) {
      this.close();
      throw explainStorageError(error, file);
    }
  }

  #prepareForWriting(): void {
    const sqlite = this.#sqlite;
    if (this.#format() === 0) sqlite.exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
    sqlite.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;
      PRAGMA journal_size_limit = ${LOG_LIMIT_BYTES}`);
    this.transaction(() => {
      const found = this.#format();
      if (found >= FORMAT_VERSION) return;
      if (found === 0) sqlite.exec(SCHEMA);
      else for (let format = found; format < FORMAT_VERSION; format++) sqlite.exec(MIGRATIONS[format] ?? "");
      sqlite.pragma(`user_version = ${FORMAT_VERSION}`);
    });
  }

  #format(): number {
    return this.#sqlite.pragma("user_version", { simple: true }) as number;
  }

  #checkFormat(): void {
    const found = this.#format();
    if (found === FORMAT_VERSION) return;
    const problem = `The index ${this.file} has format ${found}, and this Faultline reads format ${FORMAT_VERSION}.`;
    if (found > FORMAT_VERSION) throw new EnvironmentError("newer-format", problem, "Upgrade Faultline.");
    throw new EnvironmentError("damaged-index", problem, "Run `faultline index` on its repository.");
  }

  #statement(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#sqlite.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  /** Returns the id of the row that was inserted, if one was. */
  run(sql: string, ...parameters: unknown[]): number {
    return Number(this.#statement(sql).run(...parameters).lastInsertRowid);
  }

  row<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#statement(sql).get(...parameters) as Row | undefined;
  }

  rows<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#statement(sql).all(...parameters) as Row[];
  }

  value<Value>(sql: string, ...parameters: unknown[]): Value | undefined {
    const statement = this.#statement(sql).pluck();
    return statement.get(...parameters) as Value | undefined;
  }

  column<Value>(sql: string, ...parameters: unknown[]): Value[] {
    const statement = this.#statement(sql).pluck();
    return statement.all(...parameters) as Value[];
  }

  transaction<Result>(work: () => Result): Result {
    return this.#sqlite.transaction(work).immediate();
  }

  /** Opens a transaction that spans awaits, unless one is open. Closing without `commit` undoes it. */
  begin(): void {
    if (!this.#sqlite.inTransaction) this.#sqlite.exec("BEGIN IMMEDIATE");
  }

  commit(): void {
    if (this.#sqlite.inTransaction) this.#sqlite.exec("COMMIT");
    // Overlapping readers can keep an automatic checkpoint from ever restarting the log. This one waits for them.
    const logBytes = statSync(`${this.file}-wal`, { throwIfNoEntry: false })?.size ?? 0;
    if (logBytes > 4 * LOG_LIMIT_BYTES) this.#sqlite.pragma("wal_checkpoint(TRUNCATE)");
  }

  /** Changes whenever another connection commits. */
  version(): number {
    return this.value<number>("PRAGMA data_version") ?? 0;
  }

  /** Gives free pages back to the file system, and returns how many bytes they were. */
  reclaim(): number {
    const before = this.#bytes();
    this.#sqlite.exec("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
    return before - this.#bytes();
  }

  #bytes(): number {
    return this.value<number>("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") ?? 0;
  }

  setting(name: string): string | undefined {
    return this.value<string>("SELECT value FROM settings WHERE name = ?", name);
  }

  setSetting(name: string, value: string): void {
    this.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value);
  }

  close(): void {
    this.#sqlite.close();
  }
}

/** Turns SQLite's failures into ones that a user can act on. Any other error is returned as it is. */
export function explainStorageError(error: unknown, place: string): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error;
  if (/CORRUPT|NOTADB/.test(error.code)) {
    const problem = `The index at ${place} is damaged (${error.message}).`;
    return new EnvironmentError("damaged-index", problem, "Delete its folder and run `faultline index` again.");
  }
  if (!/FULL|IOERR|CANTOPEN|READONLY/.test(error.code)) return error;
  const problem = `The index at ${place} cannot be used (${error.message}).`;
  return new EnvironmentError("tool-failed", problem, "Check its disk's free space and permissions, and try again.");
}
