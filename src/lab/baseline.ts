import { rm } from "node:fs/promises";
import { z } from "zod";
import { type Crash, crash as crashSchema } from "../contract/crash.js";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { Baseline } from "../contract/validation.js";
import { readRecord, writeRecord } from "./cache/records.js";
import { baselineIsSettled, runsNeeded } from "./confidence.js";
import { type PastRun, type ReproducerRun, run as runSchema } from "./harness.js";
import { differsByInlining } from "./reach/inlining.js";
import { recordTrail, trail as trailSchema } from "./reach/trail.js";
import { runMany } from "./run-many.js";
import { isSameCrash } from "./same-crash.js";
import type { Session } from "./session.js";

/** If every run from a snapshot crashed, this many fresh boots must crash too. */
const CHECKING_BOOTS = 4;

const record = z.object({
  runs: z.array(runSchema),
  /** Crashes of this build that are the reported one, though inlining gives them another name. */
  aliases: z.array(crashSchema),
  /** Whether the crash depends on boot-time randomness, so that each run needs a fresh boot instead of the snapshot. */
  ownBoot: z.boolean(),
  trail: trailSchema.optional(),
});
type BaselineRecord = z.infer<typeof record>;

export interface MeasuredBaseline extends BaselineRecord {
  baseline: Baseline;
  /** Whether a run shows the crash in question. */
  shows(run: PastRun): boolean;
}

/** A baseline from an earlier validation of the same commit, target and report, if it showed the crash. */
export async function recallBaseline(session: Session): Promise<MeasuredBaseline | undefined> {
  const remembered = await readRecord(session.baselinePath, record);
  if (!remembered) return undefined;
  const recalled = summarise(remembered, session.request.crash, true);
  const { baseline } = recalled;
  return baseline.reproduced && baselineIsSettled(baseline, session.request.target.attempts) ? recalled : undefined;
}

/** Builds the unpatched tree and runs the reproducer until its crash rate is known, or the attempts are used up. */
export async function measureBaseline(session: Session): Promise<MeasuredBaseline> {
  await session.buildUnpatched();
  const fromSnapshot = await session.harness.prepare(session.supervision.signal);
  let measured = await runUntilSettled(session, false);
  if (fromSnapshot && (await dependsOnBoot(session, measured))) measured = await runUntilSettled(session, true);

  const { baseline, runs, ownBoot, shows } = measured;
  if (!baseline.reproduced || !baseline.crash) {
    await rm(session.baselinePath, { force: true });
    baseline.summary = [baseline.summary, ...(await session.harness.shortcomings())].join(" ");
    return measured;
  }
  // These runs are not counted, since breakpoints change the timing.
  measured.trail = await recordTrail(session, baseline.crash, runs, async (breakpoints) => {
    const count = runsNeeded(baseline, session.request.target.confidence);
    const order = { stage: "watch", count, serial: true, breakpoints, ownBoot };
    const watched = await runMany(session, { ...order, stopAt: shows });
    return { runs: watched, crashing: watched.find(shows) };
  });
  await writeRecord(session.baselinePath, record.parse(measured));
  return measured;
}

async function runUntilSettled(session: Session, ownBoot: boolean): Promise<MeasuredBaseline> {
  const { crash, target } = session.request;
  const progress: BaselineRecord = { runs: [], aliases: [], ownBoot };
  let measured: MeasuredBaseline;
  do {
    const before = progress.runs.length;
    const attemptsLeft = target.attempts - before;
    const count = Math.min(session.harness.parallel, attemptsLeft > 0 ? attemptsLeft : Number.POSITIVE_INFINITY);
    const stopAt = (run: ReproducerRun): boolean => run.outcome === "not-started";
    const batch = await runMany(session, { stage: "baseline", count, before, ownBoot, stopAt });
    await requireStarted(session, batch);
    progress.aliases.push(...(await findAliases(session, batch, progress)));
    progress.runs.push(...batch);
    measured = summarise(progress, crash, false);
  } while (!baselineIsSettled(measured.baseline, target.attempts));
  return measured;
}

async function findAliases(
  { harness, binutils, request }: Session,
  batch: ReproducerRun[],
  { runs }: BaselineRecord,
): Promise<Crash[]> {
  const reported = request.crash;
  if (!reported) return [];
  const known = [reported, ...runs.flatMap(({ crashes }) => crashes)];
  const aliases: Crash[] = [];
  for (const seen of batch.flatMap(({ crashes }) => crashes)) {
    if (known.some((crash) => isSameCrash(crash, seen))) continue;
    known.push(seen);
    if (await differsByInlining(binutils, await harness.binaries([seen], batch), reported, seen)) aliases.push(seen);
  }
  return aliases;
}

/**
 * Whether fresh boots behave differently from the snapshot. Runs of one snapshot share its boot-time randomness, which
 * may be why they all ended alike.
 */
async function dependsOnBoot(session: Session, { baseline, shows }: MeasuredBaseline): Promise<boolean> {
  if (baseline.reproduced && baseline.crashes < baseline.runs) return false;
  const differs = (run: ReproducerRun): boolean => shows(run) !== baseline.reproduced;
  const count = baseline.reproduced ? CHECKING_BOOTS : Math.ceil(session.request.target.attempts / 2);
  const order = { stage: "baseline", count, before: baseline.runs, ownBoot: true };
  const crashesUnnamed = (run: ReproducerRun): boolean =>
    !session.request.crash && !baseline.crash && run.crashes.length > 0;
  const disagrees = (run: ReproducerRun): boolean => differs(run) || crashesUnnamed(run);
  return (await runMany(session, { ...order, stopAt: disagrees })).some(disagrees);
}

/** Whether the unpatched tree, rebuilt, still crashes. An input file may have changed since the baseline. */
export async function stillReproduces(
  session: Session,
  { baseline, ownBoot, shows }: MeasuredBaseline,
): Promise<boolean> {
  await session.buildUnpatched();
  // If these control runs missed the crash by chance, a correct patch would fail, so they get many extra tries.
  const count = runsNeeded(baseline, 0.999);
  return (await runMany(session, { stage: "control", count, before: 0, ownBoot, stopAt: shows })).some(shows);
}

/**
 * Throws if the reproducer called a missing command. That is the target's fault, even if only the patched kernel gets
 * far enough to call it.
 */
export function requireCommands({ missingCommand, problem }: ReproducerRun): void {
  if (!missingCommand) return;
  const remedy = "If it is a program of this machine, name it with --with.";
  throw new CallerError("bad-reproducer", `The reproducer does not run: ${problem}.`, remedy);
}

async function requireStarted(session: Session, runs: ReproducerRun[]): Promise<void> {
  const failed = runs.find(({ outcome }) => outcome === "not-started");
  if (!failed) return;
  const { commit, target } = session.request;
  requireCommands(failed);
  const [what, advice] =
    target.kind === "kernel"
      ? ["kernel does not boot", "the config, or try --accel tcg"]
      : ["program does not start", "--run"];
  throw new EnvironmentError(
    "broken-baseline",
    `At ${commit.slice(0, 12)} the unpatched ${what}: ${failed.problem}.`,
    failed.log.trim()
      ? `Read ${await session.saveLog(failed.log)}, and check ${advice}.`
      : `It printed nothing. Check ${advice}.`,
  );
}

function summarise(measured: BaselineRecord, reported: Crash | undefined, cached: boolean): MeasuredBaseline {
  const { runs, aliases } = measured;
  const seen = runs.flatMap(({ crashes }) => crashes);
  const wanted = reported ?? seen[0];
  const isReported = (crash: Crash): boolean =>
    wanted !== undefined && [wanted, ...aliases].some((known) => isSameCrash(known, crash));
  const crash = seen.find(isReported) ?? seen[0] ?? null;
  const isWanted = (other: Crash): boolean =>
    isReported(other) || (crash !== null && isReported(crash) && isSameCrash(crash, other));
  // A program's own signal handler stops the sanitizer from classifying the fault, so match by function too.
  const isCaughtFault = (other: Crash): boolean =>
    isWanted(other) ||
    (crash?.kind === "stack-overflow" && other.kind === "segv") ||
    (other.function !== null && other.function === crash?.function);
  const shows = (run: PastRun): boolean => run.crashes.some(isWanted) || (run.caught ?? []).some(isCaughtFault);
  const crashes = runs.filter((run) => run.crashes.some(isReported)).length;
  const typical = runs.find(shows) ?? runs.find(({ outcome }) => outcome !== "clean") ?? runs[0];

  function describe(): string {
    if (crashes > 0) return `The unpatched build crashed in ${crashes} of ${runs.length} runs: ${crash?.title}.`;
    if (crash) return `The unpatched build crashed in another way: ${crash.title}, not ${reported?.title}.`;
    if (typical?.problem) return `The unpatched build reported no crash, though ${typical.problem}.`;
    const exit = typical?.status ? `; the reproducer exited with status ${typical.status}` : "";
    return `The unpatched build did not crash in ${runs.length} runs${exit}.`;
  }
  const cleanRuns = runs.filter(({ outcome }) => outcome === "clean").length;
  const tally = { runs: runs.length, crashes, cleanRuns, crash };
  return {
    ...measured,
    shows,
    baseline: { reproduced: crashes > 0, summary: describe(), ...tally, log: typical?.log ?? "", cached },
  };
}
