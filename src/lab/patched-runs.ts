import type { Concern, Validation } from "../contract/validation.js";
import type { FileDiff } from "../parse/diff/parse-diff.js";
import { type MeasuredBaseline, requireCommands } from "./baseline.js";
import { confidenceOf, percent, runsNeeded } from "./confidence.js";
import { withResults } from "./debugger/void-functions.js";
import type { Breakpoint, ReproducerRun } from "./harness.js";
import { planWatch, type Watch } from "./reach/watch.js";
import {
  changedInputs,
  describeLoss,
  doubts,
  doubtsOfWork,
  errorsAddedBy,
  failingStatus,
  isError,
  unreadInputs,
} from "./review/doubts.js";
import { switchesSanitizerOff } from "./review/masking.js";
import { findWorkarounds } from "./review/workarounds.js";
import { type RunOrder, runMany } from "./run-many.js";
import type { Session } from "./session.js";

/** A verdict, with whichever other fields of a validation are known by then. */
export type Finding = Pick<Validation, "verdict" | "summary"> & Partial<Validation>;

/** Runs the reproducer on the patched build, and judges whether the crash is gone and its code path still runs. */
export async function runPatched(session: Session, measured: MeasuredBaseline, files: FileDiff[]): Promise<Finding> {
  const { baseline, trail, ownBoot, shows } = measured;
  const { harness, request, supervision } = session;
  if (!trail || !baseline.crash) throw new Error("The baseline did not crash.");
  const { crash } = baseline;
  const count = request.target.runs ?? runsNeeded(baseline, request.target.confidence);
  const fails = (run: ReproducerRun): boolean => run.outcome !== "clean" || shows(run);
  const all: ReproducerRun[] = [];
  async function runAlso(
    order: Partial<RunOrder>,
    suffices = (_: ReproducerRun[]): boolean => false,
  ): Promise<ReproducerRun[]> {
    if (all.some(fails)) return [];
    const stopAt = (run: ReproducerRun, runs: ReproducerRun[]): boolean => fails(run) || suffices(runs);
    const runs = await runMany(session, { stage: "watch", count, baseline: measured.runs, ownBoot, stopAt, ...order });
    all.push(...runs);
    return runs;
  }

  // Boot the guest in the background while the binaries are read.
  const preparing = ownBoot ? undefined : harness.prepare(supervision.signal);
  preparing?.catch(() => {});
  let watch = await planWatch(session, trail, crash, files, measured.runs).finally(() => preparing);
  // Breakpoints change the timing, so the counted runs have them only if the crash does not depend on timing.
  const isCertain = trail.undisturbed && baseline.crashes === baseline.runs;
  const breakpoints = isCertain ? unlessEmpty(watch.breakpoints) : undefined;
  const counted = await runAlso({ stage: "reproduce", breakpoints });

  // A command such as `make check` builds its program only when it runs, so look for binaries again.
  if (watch.breakpoints.length === 0) watch = await planWatch(session, trail, crash, files, counted);
  const crashing = measured.runs.filter(shows);
  const isComplete = (runs: ReproducerRun[]): boolean =>
    describeLoss(watch.shortfall(runs), unreadInputs(crashing, [...counted, ...runs])) === undefined;
  const needsWatching = !breakpoints && (watch.breakpoints.length > 0 || !isComplete([]));
  const watched = needsWatching
    ? await runAlso({ breakpoints: unlessEmpty(watch.breakpoints), serial: true }, isComplete)
    : counted;
  const ofWork = await examineWork(session, measured, { watch, files, watched, all }, runAlso);

  const failed = all.find(shows) ?? all.find(fails);
  const tallied = failed ? all : counted;
  const seen = failed && [...failed.crashes, ...(failed.caught ?? [])][0];
  const patched = { runs: tallied.length, crashes: tallied.filter(shows).length, crash: seen ?? null };
  if (failed) requireCommands(failed);
  if (failed) return describeFailure(failed, shows(failed), patched);

  const reach = watch.reach(watched);
  const voided = (await harness.voidsRuns()) ?? watch.blindness ?? switchesSanitizerOff(files);
  if (voided) {
    const concerns: Concern[] = watch.blindness ? [{ kind: "masking", message: `With it, ${watch.blindness}.` }] : [];
    const summary = `The patched build's runs were clean, but prove nothing: ${voided}.`;
    return { verdict: "not-reproduced", summary, patched, reach, concerns };
  }
  const confidence = confidenceOf(baseline, counted.length);
  const summary =
    `The unpatched build crashed in ${baseline.crashes} of ${baseline.runs} runs and the patched one in none of ` +
    `${counted.length} (confidence ${percent(confidence)}).`;
  const concerns = [...ofWork, ...doubts(request, baseline, all, confidence)];
  return { verdict: "crash-gone", summary, patched, confidence, reach, concerns };
}

const unlessEmpty = (breakpoints: Breakpoint[]): Breakpoint[] | undefined =>
  breakpoints.length > 0 ? breakpoints : undefined;

async function examineWork(
  session: Session,
  measured: MeasuredBaseline,
  { watch, files, watched, all }: { watch: Watch; files: FileDiff[]; watched: ReproducerRun[]; all: ReproducerRun[] },
  runAlso: (order: Partial<RunOrder>) => Promise<ReproducerRun[]>,
): Promise<Concern[]> {
  const { request } = session;
  const crashing = measured.runs.filter(measured.shows);
  const shortfall = watch.shortfall(watched);
  const unread = unreadInputs(crashing, all);
  const loss = describeLoss(shortfall, unread);
  const status = failingStatus(all);

  // A kernel reproducer seldom checks what its calls return, so its exit status does not show that one failed.
  const statusTells = request.target.kind === "program" && shortfall.functions.length + unread.length > 0;
  const newErrors = errorsAddedBy(files);
  const mayRefuse = !status && !statusTells && (loss !== undefined || newErrors.length > 0);
  const breakpoints = mayRefuse ? unlessEmpty(watch.returns(watched)) : undefined;
  const [returning] = breakpoints ? await runAlso({ breakpoints, count: 1 }) : [];
  const errors = returning?.hits?.filter((hit) => (loss ? isError(hit) : newErrors.includes(hit.result)));
  const [error] = await withResults(session, errors ?? []);

  const isRightlyRefused = request.target.failAlloc?.length && (status ?? error);
  const observed = [...changedInputs(crashing, all), ...(isRightlyRefused ? [] : doubtsOfWork(loss, status, error))];
  const { crash } = measured.baseline;
  return observed.length === 0 && crash ? findWorkarounds(files, crash) : observed;
}

function describeFailure(
  { outcome, problem, log }: ReproducerRun,
  isSame: boolean,
  patched: Validation["patched"],
): Finding {
  if (outcome === "not-started")
    return { verdict: "boot-failed", summary: `The patched build did not run the reproducer: ${problem}.`, log };
  const what = patched?.crash?.title ?? problem;
  if (isSame) return { verdict: "still-crashes", summary: `The patched build still crashes: ${what}.`, patched, log };
  return { verdict: "different-crash", summary: `The patched build fails in another way: ${what}.`, patched, log };
}
