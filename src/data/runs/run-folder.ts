import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { runRecord } from "../../contract/operations/runs.js";
import { isLocked } from "../file-lock.js";
import { formatAfter, migrateRecord, type RecordMigration } from "../formats.js";
import { parseJson } from "../parse-json.js";

/** The migrations of `run.json`. Add one for every change to its format or to that of the files beside it. */
const MIGRATIONS: RecordMigration[] = [];
export const RUN_FORMAT = formatAfter(MIGRATIONS);

const runHeader = runRecord.extend({
  format: z.literal(RUN_FORMAT),
  /** A hash of the task, by which the same command finds its unfinished run. */
  fingerprint: z.string(),
});
export type RunHeader = z.infer<typeof runHeader>;

export const runFolder = (home: string, id: string): string => join(home, "runs", id);

/** The lock that the process working on a run holds. A PID would not do: PIDs are reused, and differ in containers. */
export const runLock = (folder: string): string => join(folder, "run.lock");

export function runIds(home: string): string[] {
  const root = join(home, "runs");
  return existsSync(root) ? readdirSync(root).filter((id) => existsSync(join(root, id, "run.json"))) : [];
}

export function readJson(path: string): unknown {
  return existsSync(path) ? parseJson(readFileSync(path, "utf8")) : undefined;
}

export function readHeader(folder: string): RunHeader {
  const stored = migrateRecord(readJson(join(folder, "run.json")), MIGRATIONS, folder);
  const { data: header } = runHeader.safeParse(stored);
  if (!header) throw new EnvironmentError("damaged-index", `The run in ${folder} is damaged.`, "Delete that folder.");
  return header.status === "running" && !isLocked(runLock(folder)) ? { ...header, status: "unfinished" } : header;
}

/** Appends a line of JSON and syncs it. The newline comes first, so it never extends a line cut short by a kill. */
export function appendRecord(path: string, record: unknown): void {
  appendFileSync(path, `\n${JSON.stringify(record)}`, { flush: true });
}

/** The records of a file with one on each line. A line that a kill cut short is passed over. */
export function readRecords<Item>(path: string, schema: z.ZodType<Item>): Item[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line) => schema.safeParse(parseJson(line)).data ?? []);
}
