import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Context } from "../../src/evidence/context.js";
import type { Snapshot } from "../../src/evidence/snapshot.js";
import { indexRepository } from "../../src/indexer/index-repository.js";

const repository = z.object({
  /** Of its case lists, and of its clone's folder. */
  name: z.string(),
  github: z.string(),
  /** Nothing is learned from a commit that this one lacks. */
  rev: z.string(),
  /** The repositories of one fold are left out of a fit together. */
  fold: z.string(),
});
export type Repository = z.infer<typeof repository>;

export const REPOSITORIES = z
  .array(repository)
  .parse(JSON.parse(readFileSync(new URL("repositories.json", import.meta.url), "utf8")));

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
export type CaseLine = z.infer<typeof caseLine>;

/** The given cases are the fixed yardstick, and the mined ones come from mine.ts. */
export type CaseList = "given" | "mined";
export type Case = CaseLine & { repo: string; list: CaseList };

export const listFile = (list: CaseList, name: string): URL => new URL(`cases/${list}/${name}.jsonl`, import.meta.url);

export function readCases(list: CaseList, repositories = REPOSITORIES): Case[] {
  return repositories.flatMap(({ name }) => {
    const file = listFile(list, name);
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    return lines.map((line) => ({ ...caseLine.parse(JSON.parse(line)), repo: name, list }));
  });
}

export function cloneOf(clones: string, { name, github }: Repository): string {
  if (existsSync(join(clones, name))) return join(clones, name);
  throw new Error(`${join(clones, name)} is missing. Clone GitHub's ${github} there.`);
}

/** Indexes what the home lacks of the cases' revisions. */
export async function indexCases(home: string, clones: string, cases: Case[]): Promise<void> {
  for (const repository of REPOSITORIES) {
    const rev = cases.filter(({ repo }) => repo === repository.name).map(({ base }) => base);
    if (rev.length > 0)
      await indexRepository(home, { repo: cloneOf(clones, repository), rev, only: ["code", "history"] });
  }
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

export const repositoryOf = ({ repo }: Case): Repository =>
  repository.parse(REPOSITORIES.find(({ name }) => name === repo));
