import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { runSummary } from "../../contract/operations/runs.js";

export const RUN_FORMAT = 1;

/** `run.json`. A change to it or to the files beside it raises RUN_FORMAT, and `readHeader` migrates older ones. */
const runHeader = runSummary.extend({
  format: z.literal(RUN_FORMAT),
  /** A hash of the task, by which the same command finds its unfinished run. */
  fingerprint: z.string(),
  /** The process that is working on it, while the status is `running`. */
  pid: z.number(),
});
export type RunHeader = z.infer<typeof runHeader>;

/** The runs that this process is working on. Its pid alone would not tell: in a container every process has the same. */
export const heldHere = new Set<string>();

export const runFolder = (home: string, id: string): string => join(home, "runs", id);

export function runIds(home: string): string[] {
  const root = join(home, "runs");
  return existsSync(root) ? readdirSync(root).filter((id) => existsSync(join(root, id, "run.json"))) : [];
}

function isHeld(folder: string, pid: number): boolean {
  if (pid === process.pid) return heldHere.has(folder);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function readJson(path: string): unknown {
  return existsSync(path) ? parseJson(readFileSync(path, "utf8")) : undefined;
}

export function readHeader(folder: string): RunHeader {
  const stored = readJson(join(folder, "run.json"));
  if (z.object({ format: z.number().gt(RUN_FORMAT) }).safeParse(stored).success) {
    throw new EnvironmentError("newer-format", `A newer Faultline saved the run in ${folder}.`, "Upgrade to read it.");
  }
  const { data: header } = runHeader.safeParse(stored);
  if (!header) throw new EnvironmentError("damaged-index", `The run in ${folder} is damaged.`, "Delete that folder.");
  return header.status === "running" && !isHeld(folder, header.pid) ? { ...header, status: "unfinished" } : header;
}

/** The records of a file with one on each line. A line that a kill cut short is passed over. */
export function readRecords<Item>(path: string, schema: z.ZodType<Item>): Item[] {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.flatMap((line) => schema.safeParse(parseJson(line)).data ?? []);
}

export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { flush: true });
  renameSync(`${path}.new`, path);
}
