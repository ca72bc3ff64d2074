import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import type { CaseInput, CaseOperationName, CaseOutput } from "../contract/cases.js";
import { CallerError } from "../contract/errors.js";
import { machineOptions, type TargetOptions, targetOptions } from "../contract/operations/validation.js";
import type { Validator } from "../contract/validation.js";
import type { WorkContext } from "../contract/work-context.js";
import { findCase } from "../data/cases/find-case.js";
import { SavedCase } from "../data/cases/saved-case.js";
import { laidOver, withConfiguredTarget } from "../data/configured.js";
import { findClone, findIndexedClone } from "../data/find-clone.js";
import { readUserConfig, repoConfig } from "../data/user-config.js";
import { openValidator } from "../lab/open-validator.js";
import { readTarget } from "../lab/read-target.js";
import { crashOf, leadsOf, reproducerOf } from "./briefing.js";
import { Case } from "./case.js";
import { diffCase, editCase } from "./edit.js";
import { compileCase, runCase } from "./experiments.js";
import { finishCase } from "./finish.js";
import { targetRecord, triageFor } from "./open.js";
import { refuteCase } from "./refute.js";
import { reproduceCase } from "./reproduce.js";
import { validateCase } from "./validate.js";
import { listCases, summaryOf, viewOf } from "./view.js";

export type WorkName = Exclude<CaseOperationName, "case-open" | "case-list">;
type Options = TargetOptions & { target?: string | undefined };

const briefingOf = async (current: Case): Promise<string> =>
  [reproducerOf(current), (await leadsOf(current)).text].filter(Boolean).join("\n\n");

/** The operations on an open case, shared by our agent and all other callers. */
export const CASE_WORK: {
  [Name in WorkName]: (current: Case, input: CaseInput<Name>) => Promise<CaseOutput<Name>>;
} = {
  "case-show": async (current, input) => ({
    ...viewOf(current.saved, input),
    briefing: input.briefing ? `${crashOf(current)}\n\n${await briefingOf(current)}` : undefined,
  }),
  "case-edit": editCase,
  "case-diff": diffCase,
  "case-compile": compileCase,
  "case-run": runCase,
  "case-probe": runCase,
  "case-reproduce": reproduceCase,
  "case-refute": refuteCase,
  "case-validate": (current) => validateCase(current),
  "case-finish": finishCase,
};

/** The options that say where and how to build, and not what. */
const placeOptions = machineOptions.extend(targetOptions.pick({ queue: true, remote: true }).shape);

/** Gives the case the target that the options name. All its verdicts must be on one target, so a second is refused. */
async function settleTarget(home: string, saved: SavedCase, options: Options): Promise<void> {
  const { record } = saved;
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const ofTarget = (name: string): boolean =>
    name === "target" || (name in targetOptions.shape && !(name in placeOptions.shape));
  if (!given.some(([name]) => ofTarget(name))) return;
  await saved.exclusively("target", async () => {
    if (findCase(home, saved.id).record.target) {
      throw new CallerError("bad-input", "This case has a target already.", "Open another case for another.");
    }
    const configured = await withConfiguredTarget(options, record.triage.repo);
    Object.assign(record, targetRecord(await readTarget(configured), configured));
    saved.save();
  });
}

async function withCase<Result>(
  saved: SavedCase,
  options: Options,
  context: WorkContext,
  work: (current: Case) => Promise<Result>,
): Promise<Result> {
  await settleTarget(context.home, saved, options);
  const { triage, repository: known, targetName = "", machine } = saved.record;
  const repository = known && existsSync(known) ? known : (await findClone(triage.repo, context)).path;
  const named = repoConfig(await readUserConfig(), triage.repo).targets.get(targetName);
  const place = placeOptions.parse(laidOver(laidOver(named ?? {}, machine), options));
  let validator: Promise<Validator> | undefined;
  function lab(): Promise<Validator> {
    validator ??= openValidator(context.home, place);
    return validator;
  }
  try {
    return await work(new Case(saved, { ...context, repository, lab, unsandboxed: place.unsandboxed }));
  } finally {
    await (await validator?.catch(() => undefined))?.close();
  }
}

/** Does some work in the case with this id. */
export function inCase<Result>(
  id: string,
  context: WorkContext,
  work: (current: Case) => Promise<Result>,
): Promise<Result> {
  return withCase(findCase(context.home, id), {}, context, work);
}

async function openCase(input: CaseInput<"case-open">, context: WorkContext): Promise<CaseOutput<"case-open">> {
  const { name, path: repository } = await findIndexedClone(input.repo, context);
  const configured = await withConfiguredTarget(input, name);
  const target = targetRecord(await readTarget(configured), configured);
  const triage = await triageFor(input, { ...context, repository });
  const record = { openedAt: new Date().toISOString(), triage, laterFixes: input.laterFixes, repository, ...target };
  const saved = new SavedCase(context.home, randomBytes(5).toString("hex"), record).save();
  return { ...summaryOf(saved), briefing: await withCase(saved, {}, context, briefingOf), notes: [] };
}

export function performOnCase<Name extends CaseOperationName>(
  name: Name,
  input: CaseInput<Name>,
  context: WorkContext,
): Promise<CaseOutput<Name>>;
export async function performOnCase(name: CaseOperationName, input: object, context: WorkContext): Promise<unknown> {
  if (name === "case-open") return openCase(input as CaseInput<typeof name>, context);
  if (name === "case-list") return listCases(context.home, input as CaseInput<typeof name>);
  const given = input as CaseInput<WorkName> & Options;
  const saved = findCase(context.home, given.case);
  // This needs only the saved case, so it works even if the clone is gone.
  if (name === "case-show" && !("briefing" in given && given.briefing)) return viewOf(saved, input);
  // `failAlloc` and `waitAt` apply to this one experiment, and must not be saved with a target given alongside.
  return withCase<unknown>(saved, { ...given, failAlloc: undefined, waitAt: undefined }, context, (current) =>
    CASE_WORK[name](current, given as never),
  );
}
