import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { runRecord } from "../../contract/operations/runs.js";
import { isLocked } from "../file-lock.js";
import { formatAfter, migrateRecord, type RecordMigration } from "../formats.js";
import { parseJson } from "../parse-json.js";

/** Of `run.json`. Every change to it, or to the files beside it, adds one. */
const MIGRATIONS: RecordMigration[] = [];
export const RUN_FORMAT = formatAfter(MIGRATIONS);

const runHeader = runRecord.extend({
  format: z.literal(RUN_FORMAT),
  /** A hash of the task, by which the same command finds its unfinished run. */
  fingerprint: z.string(),
});
export type RunHeader = z.infer<typeof runHeader>;

export const runFolder = (home: string, id: string): string => join(home, "runs", id);

/** Held by whoever works on the run. A process's id would not tell: ids are used again, and differ among containers. */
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

/** Returns once the record is on disk. The newline comes first, so that it never continues a line that a kill cut short. */
export function appendRecord(path: string, record: unknown): void {
  appendFileSync(path, `\n${JSON.stringify(record)}`, { flush: true });
}

/** The records of a file with one on each line. A line that a kill cut short is passed over. */
export function readRecords<Item>(path: string, schema: z.ZodType<Item>): Item[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line) => schema.safeParse(parseJson(line)).data ?? []);
}
