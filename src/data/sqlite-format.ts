import type Sqlite from "better-sqlite3";
import { formatAfter, pendingMigrations } from "./formats.js";

export interface SqliteFormat {
  /** The SQL that creates an empty database of the current format. */
  schema: string;
  migrations: readonly string[];
}

/** 0 for a database that has no schema yet. */
export const storedFormat = (sqlite: Sqlite.Database): number =>
  sqlite.pragma("user_version", { simple: true }) as number;

/** The scripts that bring a database to the current format. It throws if the database's format is newer. */
export function pendingScripts(sqlite: Sqlite.Database, { schema, migrations }: SqliteFormat): string[] {
  const found = storedFormat(sqlite);
  return found < 1 ? [schema] : pendingMigrations(migrations, found, sqlite.name);
}

/** Runs the pending scripts in one transaction, which includes `afterwards`. */
export function migrate(sqlite: Sqlite.Database, format: SqliteFormat, afterwards?: () => void): void {
  if (pendingScripts(sqlite, format).length === 0) return;
  const run = sqlite.transaction(() => {
    // Check again inside the transaction, since another process may have migrated first.
    for (const script of pendingScripts(sqlite, format)) sqlite.exec(script);
    afterwards?.();
    sqlite.pragma(`user_version = ${formatAfter(format.migrations)}`);
  });
  run.immediate();
}
