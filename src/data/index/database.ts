import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { migrate, pendingScripts, storedFormat } from "../sqlite-format.js";
import { alteredTables, dropTable, keepChecksums, renameTable } from "./checksums.js";
import { INDEX_FORMAT } from "./schema.js";
import { damagedIndex, explainStorageError } from "./storage-errors.js";

const LOG_LIMIT_BYTES = 64 * 2 ** 20;

/** One connection to an index's SQLite file, with its statements prepared once. */
export class Database {
  readonly file: string;
  readonly #sqlite: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  /** The file is of an older format, and empty temporary tables stand in for those that it lacks. */
  #hasStandIns = false;

  /** Write mode creates a missing file and migrates an older one. The caller must hold the index's write lock. */
  constructor(file: string, mode: "read" | "write") {
    this.file = file;
    let sqlite: Sqlite.Database | undefined;
    try {
      if (mode === "write" && !existsSync(file)) createFile(file);
      sqlite = new Sqlite(file, { readonly: mode === "read", timeout: 30_000 });
      if (storedFormat(sqlite) < 1) throw damagedIndex(dirname(file), "index.db is empty, or is not an index");
      const pending = pendingScripts(sqlite, INDEX_FORMAT);
      if (mode === "write") prepareForWriting(sqlite);
      else if (pending.length > 0) {
        sqlite.exec(`PRAGMA temp_store = MEMORY; ${pending.join("").replaceAll("CREATE TABLE", "CREATE TEMP TABLE")}`);
        this.#hasStandIns = true;
      }
      this.#sqlite = sqlite;
    } catch (error) {
      sqlite?.close();
      throw explainStorageError(error, dirname(file));
    }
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

  /** Runs reads that must all see one state of the index. */
  snapshot<Result>(work: () => Result): Result {
    return this.#sqlite.transaction(work).deferred();
  }

  /** Opens a transaction that spans awaits, unless one is open. Closing without `commit` undoes it. */
  begin(): void {
    if (!this.#sqlite.inTransaction) this.#sqlite.exec("BEGIN IMMEDIATE");
  }

  commit(): void {
    if (this.#sqlite.inTransaction) this.#sqlite.exec("COMMIT");
    // Overlapping readers can keep automatic checkpoints from ever resetting the WAL, so force one that waits for them.
    const logBytes = statSync(`${this.file}-wal`, { throwIfNoEntry: false })?.size ?? 0;
    if (logBytes > 4 * LOG_LIMIT_BYTES) this.#sqlite.pragma("wal_checkpoint(TRUNCATE)");
  }

  /**
   * A number that changes whenever another connection commits. A reader must call this before it reads newer data,
   * since it also drops the stand-in tables once the file has been migrated.
   */
  version(): number {
    const version = this.value<number>("PRAGMA data_version") ?? 0;
    if (this.#hasStandIns && pendingScripts(this.#sqlite, INDEX_FORMAT).length === 0) {
      for (const table of this.column<string>("SELECT name FROM temp.sqlite_schema WHERE type = 'table'")) {
        this.#sqlite.exec(`DROP TABLE temp.${table}`);
      }
      this.#hasStandIns = false;
    }
    return version;
  }

  /** Drops free pages. The file shrinks at the next checkpoint. */
  dropFreePages(): void {
    this.#sqlite.exec("PRAGMA incremental_vacuum");
  }

  /** Gives free pages back to the file system now, and returns how many bytes they were. */
  reclaim(): number {
    const before = this.#bytes();
    this.dropFreePages();
    this.#sqlite.pragma("wal_checkpoint(TRUNCATE)");
    return before - this.#bytes();
  }

  #bytes(): number {
    return this.value<number>("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") ?? 0;
  }

  setting(name: string): string | undefined {
    return this.value<string>("SELECT value FROM settings WHERE name = ?", name);
  }

  setSetting(name: string, value: string | undefined): void {
    if (value === undefined) this.run("DELETE FROM settings WHERE name = ?", name);
    else this.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value);
  }

  /** Makes an empty table with another's columns and constraints. Like the next two, it needs a transaction. */
  createTableLike(name: string, model: string): void {
    const sql = this.value<string>("SELECT sql FROM sqlite_schema WHERE name = ?", model) ?? "";
    this.#sqlite.exec(`CREATE TABLE ${name} ${sql.slice(sql.indexOf("("))}`);
    keepChecksums(this.#sqlite);
  }

  dropTable(name: string): void {
    dropTable(this.#sqlite, name);
  }

  /** Gives a table the name and the indexes of another, which is dropped. */
  replaceTable(name: string, replacement: string): void {
    const indexes = "SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND sql NOTNULL";
    const script = this.column<string>(indexes, name).join(";");
    dropTable(this.#sqlite, name);
    renameTable(this.#sqlite, replacement, name);
    this.#sqlite.exec(script);
  }

  /** What is wrong with the file's structure or with its rows, if anything. It reads all of the file, twice. */
  findDamage(): string | undefined {
    const structure = this.value<string>("PRAGMA integrity_check(1)") ?? "";
    if (structure !== "ok") return structure.split("\n").at(-1);
    const altered = alteredTables(this.#sqlite);
    return altered.length > 0 ? `rows have changed in ${altered.join(", ")}` : undefined;
  }

  close(): void {
    const wrote = this.#sqlite.open && !this.#sqlite.readonly;
    this.#sqlite.close();
    if (wrote) restoreLogFiles(this.file);
  }
}

function prepareForWriting(sqlite: Sqlite.Database): void {
  // The checksum triggers need statement journals, which are slow on disk, so `temp_store` keeps them in memory.
  sqlite.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;
    PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = ${LOG_LIMIT_BYTES}`);
  migrate(sqlite, INDEX_FORMAT, () => keepChecksums(sqlite));
  sqlite.transaction(() => keepChecksums(sqlite)).immediate();
}

/** Creates the database atomically with its schema, so a file without a schema is known to be damaged. */
function createFile(file: string): void {
  const draft = `${file}.new`;
  // Delete any journal or WAL of an earlier database, which would be replayed into the new one.
  for (const suffix of ["", "-journal", "-wal", "-shm"]) {
    for (const name of [file, draft]) rmSync(name + suffix, { force: true });
  }
  const sqlite = new Sqlite(draft);
  try {
    sqlite.exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
    prepareForWriting(sqlite);
    // Closing would checkpoint too, but would not report a full disk.
    sqlite.pragma("wal_checkpoint(TRUNCATE)");
  } finally {
    sqlite.close();
  }
  renameSync(draft, file);
}

/**
 * Recreates `-wal` and `-shm` by opening a reader, which leaves them behind. The last writer to close deletes them, and
 * without them SQLite cannot read the index on a read-only volume or a full disk.
 */
function restoreLogFiles(file: string): void {
  try {
    new Database(file, "read").close();
  } catch {
    // What was written is safe, and the next reader will say what is wrong.
  }
}
