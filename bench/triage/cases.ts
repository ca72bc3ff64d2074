import { readFileSync } from "node:fs";
import { z } from "zod";
import type { Context } from "../../src/evidence/context.js";
import type { Snapshot } from "../../src/evidence/snapshot.js";

const place = z.number().nullable();
const caseLine = z.object({
  fix: z.string(),
  base: z.string(),
  /** The lines of the fix's message, from 0, that are the report. */
  lines: z.array(z.number()),
  files: z.array(z.string()),
  functions: z.array(z.string()),
  culprits: z.array(z.string()),
  baseline: z.object({ fileFirst: z.boolean(), function: place, commit: place.optional() }),
});

export type Case = z.infer<typeof caseLine> & { repo: string };

/** Reads arguments of the form CASES.jsonl=REPO, where REPO is indexed at every case's base. */
export function readCases(pairs: string[]): Case[] {
  return pairs.flatMap((pair) => {
    const [file = "", repo = ""] = pair.split("=");
    const lines = readFileSync(file, "utf8").trim().split("\n");
    return lines.map((line) => ({ ...caseLine.parse(JSON.parse(line)), repo }));
  });
}

export async function openCase(
  context: Context,
  { repo, base, fix, lines }: Case,
): Promise<{ snapshot: Snapshot; report: string }> {
  const snapshot = await context.snapshot({ repo, rev: base });
  const { history } = snapshot;
  const message = history.reader.message(history.find(fix, true)).split("\n");
  return { snapshot, report: lines.map((number) => `${message[number]}\n`).join("") };
}

export function baselineOf({ baseline, culprits }: Case) {
  return {
    file: baseline.fileFirst ? 1 : null,
    function: baseline.function,
    ...(culprits.length > 0 && { commit: baseline.commit ?? null }),
  };
}
