import type Sqlite from "better-sqlite3";
import { formatAfter, pendingMigrations } from "./formats.js";

export interface SqliteFormat {
  /** Makes an empty database of today's format. */
  schema: string;
  migrations: readonly string[];
}

/** 0 for a database that has no schema yet. */
export const storedFormat = (sqlite: Sqlite.Database): number =>
  sqlite.pragma("user_version", { simple: true }) as number;

/** The scripts that bring a database to today's format. It refuses a newer one. */
export function pendingScripts(sqlite: Sqlite.Database, { schema, migrations }: SqliteFormat): string[] {
  const found = storedFormat(sqlite);
  return found < 1 ? [schema] : pendingMigrations(migrations, found, sqlite.name);
}

/** Runs them all or none. `afterwards` is part of the same transaction. */
export function migrate(sqlite: Sqlite.Database, format: SqliteFormat, afterwards?: () => void): void {
  if (pendingScripts(sqlite, format).length === 0) return;
  const run = sqlite.transaction(() => {
    // Asked again, since another process may have been first.
    for (const script of pendingScripts(sqlite, format)) sqlite.exec(script);
    afterwards?.();
    sqlite.pragma(`user_version = ${formatAfter(format.migrations)}`);
  });
  run.immediate();
}
