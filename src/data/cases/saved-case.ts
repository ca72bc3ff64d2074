import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EnvironmentError } from "../../contract/errors.js";
import { approach, probeResult } from "../../contract/experiments.js";
import { conclusion } from "../../contract/operations/case-finish.js";
import { challenge, check } from "../../contract/operations/case-lab.js";
import { triage } from "../../contract/operations/crash.js";
import { machineOptions } from "../../contract/operations/validation.js";
import { concern, target, validation } from "../../contract/validation.js";
import { digest } from "../digest.js";
import { lockFolder } from "../file-lock.js";
import { formatAfter, migrateRecord, type RecordMigration } from "../formats.js";
import { commitText } from "../git/commit-text.js";
import { replaceFile } from "../replace-file.js";
import { appendRecord, readJson, readRecords } from "../runs/run-folder.js";

/** Of `case.json`. Every change to it, or to the log beside it, adds one. */
const MIGRATIONS: RecordMigration[] = [];

/** Leaving the sandbox is never saved, and nor is a queue's address, which may hold a password. */
export const savedMachineOptions = machineOptions.omit({ unsandboxed: true });

const caseRecord = z.object({
  openedAt: z.string(),
  /** It names the repository and the commit too. */
  triage: triage.output,
  laterFixes: z.boolean(),
  /** The clone's folder, if it is known. */
  repository: z.string().optional(),
  target: target.optional(),
  /** The target's name in the config file. */
  targetName: z.string().optional(),
  /** Who wrote the target's reproducer, or where in the tree it is, if the user did not give it. */
  reproducerOrigin: z.string().optional(),
  machine: savedMachineOptions,
});
export type CaseRecord = z.infer<typeof caseRecord>;

/** Where a patch came from, which its mail has to say. */
const provenance = z.object({
  /** Those that wrote it, where that is known. */
  models: z.array(z.string()),
  /** The commit that was applied or reverted, and the files of it that were not. */
  source: commitText
    .extend({ sha: z.string(), origin: z.enum(["later-fix", "revert"]), leftOut: z.array(z.string()) })
    .optional(),
  /** Raised by others than the lab. */
  concerns: z.array(concern),
});
export type Provenance = z.infer<typeof provenance>;

/** The log is read at every step, so a console lies in a file of its own, named by its digest. */
const savedConsole = z.object({ file: z.string().regex(/^\w+$/), startsAt: z.number().optional() });
type SavedConsole = z.infer<typeof savedConsole>;

const step = z.discriminatedUnion("type", [
  /** `diff` holds all edits so far, with one character for each byte. */
  z.object({ type: z.literal("edit"), diff: z.string(), summary: z.string() }),
  z.object({ type: z.literal("undo") }),
  z.object({ type: z.literal("reset") }),
  z.object({
    type: z.literal("experiment"),
    summary: z.string(),
    reproduced: z.boolean().optional(),
    source: z.string().optional(),
    probes: z.array(probeResult).optional(),
    approach: approach.optional(),
    console: savedConsole.optional(),
  }),
  /** A test that every patch has to pass from here on. */
  z.object({ type: z.literal("test"), id: z.string(), check, crashed: z.boolean() }),
  /** A kept test that was mistaken. Neither it nor what it did counts any more. */
  z.object({ type: z.literal("withdrawal"), id: z.string() }),
  /** What a test did to the edits whose digest is `diff`. */
  challenge.shape.results.element.extend({
    type: z.literal("trial"),
    id: z.string(),
    diff: z.string(),
    passed: z.boolean(),
    console: savedConsole.optional(),
  }),
  /** `key` stands for the diff and the target. */
  z.object({ type: z.literal("attempt"), key: z.string() }),
  z.object({ type: z.literal("verdict"), key: z.string(), validation }),
  z.object({ type: z.literal("finish"), conclusion, provenance, patch: z.string().nullable() }),
]);
export type Step = z.infer<typeof step>;
const entry = z.object({ at: z.string(), trajectory: z.number(), step });
export type Entry = z.infer<typeof entry>;

const caseFolder = (home: string, id: string): string => join(home, "cases", id);

export function caseIds(home: string): string[] {
  const root = join(home, "cases");
  return existsSync(root) ? readdirSync(root).filter((id) => existsSync(join(root, id, "case.json"))) : [];
}

/** A case on disk. Each trajectory of `fix` has edits of its own in it, and they share the verdicts. */
export class SavedCase {
  readonly folder: string;

  constructor(
    private readonly home: string,
    private readonly caseId: string,
    readonly record: CaseRecord,
    /** 0 for the case's own edits. */
    readonly trajectory = 0,
  ) {
    this.folder = caseFolder(home, caseId);
  }

  static read(home: string, id: string): SavedCase {
    const folder = caseFolder(home, id);
    const { data } = caseRecord.safeParse(migrateRecord(readJson(join(folder, "case.json")), MIGRATIONS, folder));
    if (data) return new SavedCase(home, id, data);
    throw new EnvironmentError("damaged-index", `The case in ${folder} is damaged.`, "Delete that folder.");
  }

  get id(): string {
    return this.trajectory ? `${this.caseId}.${this.trajectory}` : this.caseId;
  }

  ofTrajectory(trajectory: number): SavedCase {
    return new SavedCase(this.home, this.caseId, this.record, trajectory);
  }

  /** Writes the record. The log stays as it is. */
  save(): this {
    mkdirSync(this.folder, { recursive: true });
    replaceFile(join(this.folder, "case.json"), JSON.stringify({ format: formatAfter(MIGRATIONS), ...this.record }));
    return this;
  }

  append(added: Step): void {
    const logged: Entry = { at: new Date().toISOString(), trajectory: this.trajectory, step: added };
    mkdirSync(this.folder, { recursive: true });
    appendRecord(join(this.folder, "log.jsonl"), logged);
  }

  /** Saves what an experiment printed, and returns what its step has to hold. */
  keepConsole(text: string | undefined, startsAt?: number): SavedConsole | undefined {
    if (!text) return undefined;
    const file = digest(text);
    mkdirSync(join(this.folder, "consoles"), { recursive: true });
    writeFileSync(join(this.folder, "consoles", file), text);
    return { file, startsAt };
  }

  readConsole(kept: SavedConsole | undefined): { console?: string; startsAt?: number | undefined } {
    const path = kept && join(this.folder, "consoles", kept.file);
    return path && existsSync(path) ? { console: readFileSync(path, "utf8"), startsAt: kept.startsAt } : {};
  }

  /** Does the work while no other process or call does work under that name in this case. */
  async exclusively<Result>(name: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const release = await lockFolder(this.folder, name, { signal });
    return work().finally(release);
  }

  /** As `exclusively`, for work during which the edits must not change. */
  holdingEdits<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.exclusively(`edits-${this.trajectory}`, work);
  }

  /** Of every trajectory, oldest first. */
  entries(): Entry[] {
    return readRecords(join(this.folder, "log.jsonl"), entry);
  }

  ownSteps(): Step[] {
    return this.entries().flatMap((logged) => (logged.trajectory === this.trajectory ? logged.step : []));
  }

  /** Whether a build without edits was seen to crash as reported. */
  hasReproduced(): boolean {
    return this.entries().some(({ step: done }) =>
      done.type === "verdict" ? done.validation.baseline?.reproduced : done.type === "experiment" && done.reproduced,
    );
  }

  /** How the case was finished, unless it was edited since, or an experiment has shown that to be wrong. */
  standingFinish(): Extract<Step, { type: "finish" }> | undefined {
    const last = this.ownSteps().findLast(({ type }) => ["edit", "undo", "reset", "finish"].includes(type));
    if (last?.type !== "finish") return undefined;
    const steps = this.entries().map(({ step: done }) => done);
    const since = steps.slice(steps.findLastIndex(({ type }) => type === "finish"));
    if (since.some((done) => done.type === "trial" && done.refutation && done.diff === digest(this.diff())))
      return undefined;
    return last.conclusion.outcome === "already-fixed" && this.hasReproduced() ? undefined : last;
  }

  /** The diff after each edit that still stands. */
  diffs(): string[] {
    const diffs: string[] = [];
    for (const own of this.ownSteps()) {
      if (own.type === "edit") diffs.push(own.diff);
      if (own.type === "undo") diffs.pop();
      if (own.type === "reset") diffs.length = 0;
    }
    return diffs;
  }

  diff(): string {
    return this.diffs().at(-1) ?? "";
  }
}
