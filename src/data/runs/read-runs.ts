import { join } from "node:path";
import { z } from "zod";
import { CallerError, FaultlineError } from "../../contract/errors.js";
import { type RunSummary, runRecord, type runs, showRun } from "../../contract/operations/runs.js";
import { runEvent } from "../../contract/run-events.js";
import { foreignCursor } from "../../contract/scope.js";
import { type RunHeader, readHeader, readJson, readRecords, runFolder, runIds } from "./run-folder.js";

/** Newest first. A run that cannot be read is named in `notes`, and hides no other. */
export function readHeaders(home: string): { headers: RunHeader[]; notes: string[] } {
  const headers: RunHeader[] = [];
  const notes: string[] = [];
  for (const id of runIds(home)) {
    try {
      headers.push({ ...readHeader(runFolder(home, id)), id });
    } catch (error) {
      if (!(error instanceof FaultlineError)) throw error;
      notes.push(error.message);
    }
  }
  return { headers: headers.sort((a, b) => b.startedAt.localeCompare(a.startedAt)), notes };
}

const withConcerns = z.object({ concerns: z.array(z.unknown()) });

function summaryOf(home: string, header: RunHeader): RunSummary {
  const result = withConcerns.safeParse(readJson(join(runFolder(home, header.id), "result.json")));
  return { ...runRecord.parse(header), concernCount: result.data?.concerns.length ?? 0 };
}

export function listRuns(home: string, { limit, cursor }: z.output<typeof runs.input>): z.output<typeof runs.output> {
  const { headers, notes } = readHeaders(home);
  const start = headers.findIndex(({ id }) => id === cursor) + 1;
  if (cursor !== undefined && start === 0) throw foreignCursor();
  const results = headers.slice(start, limit ? start + limit : undefined).map((header) => summaryOf(home, header));
  const truncated = start + results.length < headers.length;
  return { results, truncated, next: (truncated && results.at(-1)?.id) || null, notes };
}

export function readRun(home: string, { id }: z.output<typeof showRun.input>): z.output<typeof showRun.output> {
  const [found, other] = runIds(home).filter((saved) => saved.startsWith(id));
  if (!found || other) {
    const problem = found ? `Several runs start with "${id}".` : `No run "${id}" is saved.`;
    throw new CallerError("not-found", problem, "`faultline runs` lists them.");
  }
  const folder = runFolder(home, found);
  const summary = summaryOf(home, { ...readHeader(folder), id: found });
  return {
    ...summary,
    events: readRecords(join(folder, "events.jsonl"), runEvent),
    result: showRun.output.shape.result.safeParse(readJson(join(folder, "result.json"))).data ?? null,
    notes: summary.status === "unfinished" ? ["Run the same command again to resume this run."] : [],
  };
}
