// SQLite checks its file's structure, but not the contents of rows. So each table has a checksum: the sum of its rows'
// CRCs, which triggers update in the transaction that changes a row. A hash of the whole file would have to read
// gigabytes after every new tag, and would then accept any damage that was already there.
import { crc32 } from "node:zlib";
import type Sqlite from "better-sqlite3";

const SCHEMA = "CREATE TABLE IF NOT EXISTS checksums (name TEXT PRIMARY KEY, sum INTEGER NOT NULL) WITHOUT ROWID";

interface Table {
  name: string;
  /** The SQL for a row's CRC. `row` is `NEW`, `OLD` or the table's name. */
  crc(row: string): string;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

function openTables(sqlite: Sqlite.Database): Table[] {
  sqlite.function("crc32", (bytes) => crc32(bytes as Buffer));
  const names = sqlite.prepare<[], string>(
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'checksums' AND name NOT GLOB '*[^a-z_]*' AND name NOT GLOB 'sqlite_*'",
  );
  const columnsOf = sqlite.prepare<[string], string>("SELECT name FROM pragma_table_info(?)").pluck();
  return names
    .pluck()
    .all()
    .map((name) => {
      const columns = columnsOf.all(name).map(quoted);
      const crc = (row: string): string =>
        `CAST(crc32(CAST(concat_ws(char(31), ${columns.map((column) => `${row}.${column}`).join()}) AS BLOB)) AS INTEGER)`;
      return { name, crc };
    });
}

const sumOf = ({ name, crc }: Table): string => `(SELECT coalesce(sum(${crc(name)}), 0) FROM ${name})`;

/** Installs the triggers that update the checksums on this connection's writes. Call inside a transaction. */
export function keepChecksums(sqlite: Sqlite.Database): void {
  // Without recursive triggers, a row that REPLACE pushes out is not subtracted.
  sqlite.exec(`${SCHEMA}; PRAGMA recursive_triggers = ON`);
  const summed = sqlite.prepare("SELECT name FROM checksums").pluck().all();
  for (const table of openTables(sqlite)) {
    const { name, crc } = table;
    if (!summed.includes(name)) sqlite.exec(`INSERT INTO checksums VALUES ('${name}', ${sumOf(table)})`);
    const changes = { INSERT: `+ ${crc("NEW")}`, DELETE: `- ${crc("OLD")}`, UPDATE: `+ ${crc("NEW")} - ${crc("OLD")}` };
    for (const [event, change] of Object.entries(changes)) {
      sqlite.exec(`CREATE TEMP TRIGGER IF NOT EXISTS ${name}_${event} AFTER ${event} ON main.${name}
        BEGIN UPDATE checksums SET sum = sum ${change} WHERE name = '${name}'; END`);
    }
  }
}

export function dropTable(sqlite: Sqlite.Database, name: string): void {
  sqlite.exec(`DROP TABLE IF EXISTS ${name}; DELETE FROM checksums WHERE name = '${name}'`);
}

/** Renames a table and keeps its checksum. Recomputing that would read every row, and accept any damage. */
export function renameTable(sqlite: Sqlite.Database, from: string, to: string): void {
  for (const event of ["INSERT", "DELETE", "UPDATE"]) sqlite.exec(`DROP TRIGGER ${from}_${event}`);
  sqlite.exec(`ALTER TABLE ${from} RENAME TO ${to}; UPDATE checksums SET name = '${to}' WHERE name = '${from}'`);
  keepChecksums(sqlite);
}

/** The tables that do not match their checksums. It reads every row. */
export function alteredTables(sqlite: Sqlite.Database): string[] {
  const tables = openTables(sqlite);
  const summed = sqlite.prepare<[], string>("SELECT name FROM checksums").pluck().all();
  const intact = tables.filter((table) =>
    sqlite.prepare(`SELECT 1 FROM checksums WHERE name = ? AND sum = ${sumOf(table)}`).get(table.name),
  );
  return [...new Set([...summed, ...tables.map(({ name }) => name)])].filter(
    (name) => !intact.some((table) => table.name === name),
  );
}
