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

/** The migrations of `case.json`. Add one for every change to its format or to that of `log.jsonl`. */
const MIGRATIONS: RecordMigration[] = [];

/** `--unsandboxed` is never saved, and nor is a queue's URL, which may contain a password. */
export const savedMachineOptions = machineOptions.omit({ unsandboxed: true });

const caseRecord = z.object({
  openedAt: z.string(),
  /** The crash's triage, which also names the repository and the commit. */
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
  /** The models that wrote the patch, where known. */
  models: z.array(z.string()),
  /** The commit that was applied or reverted. `leftOut` lists its files that the patch omits. */
  source: commitText
    .extend({ sha: z.string(), origin: z.enum(["later-fix", "revert"]), leftOut: z.array(z.string()) })
    .optional(),
  /** Concerns from outside validation, such as a model's review. */
  concerns: z.array(concern),
});
export type Provenance = z.infer<typeof provenance>;

/** Points to a console's text, which is in a file named by its digest because the log is read at every step. */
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
  /** Withdraws a mistaken test: neither the test nor its results count from here on. */
  z.object({ type: z.literal("withdrawal"), id: z.string() }),
  /** The result of a test on the edits whose digest is `diff`. */
  challenge.shape.results.element.extend({
    type: z.literal("trial"),
    id: z.string(),
    diff: z.string(),
    passed: z.boolean(),
    console: savedConsole.optional(),
  }),
  /** `key` is a digest that identifies the diff and the target. */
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

/** A case on disk. Each trajectory (independent attempt) of `fix` has its own edits, and all share the verdicts. */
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

  /** Saves an experiment's console output to a file, and returns the reference to store in its step. */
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

  /** Runs `work` under this case's lock of that name, which excludes other calls and other processes. */
  async exclusively<Result>(name: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const release = await lockFolder(this.folder, name, { signal });
    return work().finally(release);
  }

  /** As `exclusively`, for work during which the edits must not change. */
  holdingEdits<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.exclusively(`edits-${this.trajectory}`, work);
  }

  /** The log entries of all trajectories, oldest first. */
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

  /** The last `finish` step, unless the case was edited since or an experiment has disproved its conclusion. */
  standingFinish(): Extract<Step, { type: "finish" }> | undefined {
    const last = this.ownSteps().findLast(({ type }) => ["edit", "undo", "reset", "finish"].includes(type));
    if (last?.type !== "finish") return undefined;
    const steps = this.entries().map(({ step: done }) => done);
    const since = steps.slice(steps.findLastIndex(({ type }) => type === "finish"));
    if (since.some((done) => done.type === "trial" && done.refutation && done.diff === digest(this.diff())))
      return undefined;
    return last.conclusion.outcome === "already-fixed" && this.hasReproduced() ? undefined : last;
  }

  /** The cumulative diff after each edit that was not undone or reset. */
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
