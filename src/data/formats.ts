import { EnvironmentError } from "../contract/errors.js";

/**
 * A store's current format number. Its first migration takes format 1 to 2, and so on, so adding one raises the format.
 * test/fixtures/formats has a Faultline home of every released format.
 */
export const formatAfter = (migrations: readonly unknown[]): number => migrations.length + 1;

/** The migrations that a store of the format `found` still needs. One that is too new to be read is refused. */
export function pendingMigrations<Migration>(
  migrations: readonly Migration[],
  found: number,
  place: string,
): Migration[] {
  const known = formatAfter(migrations);
  if (found <= known) return migrations.slice(found - 1);
  const problem = `A newer Faultline wrote ${place}: it has format ${found}, and this one reads up to ${known}.`;
  throw new EnvironmentError("newer-format", problem, "Upgrade Faultline.");
}

export type RecordMigration = (record: Record<string, unknown>) => Record<string, unknown>;

/** Migrates a JSON object that has a `format` field. Any other value is returned as it is, for its schema to reject. */
export function migrateRecord(stored: unknown, migrations: readonly RecordMigration[], place: string): unknown {
  const record = stored as Record<string, unknown> | null | undefined;
  if (typeof record?.format !== "number" || record.format < 1) return stored;
  const migrated = pendingMigrations(migrations, record.format, place).reduce((old, step) => step(old), record);
  return { ...migrated, format: formatAfter(migrations) };
}
