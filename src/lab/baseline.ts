import { rm } from "node:fs/promises";
import { z } from "zod";
import type { Crash } from "../contract/crash.js";
import { EnvironmentError } from "../contract/errors.js";
import type { Baseline } from "../contract/validation.js";
import { readRecord, writeRecord } from "./cache/records.js";
import { baselineIsSettled, runsNeeded } from "./confidence.js";
import { type Run, run as runSchema } from "./rig.js";
import { runMany } from "./run-many.js";
import { isSameCrash } from "./same-crash.js";
import type { Session } from "./session.js";

export interface MeasuredBaseline {
  baseline: Baseline;
  runs: Run[];
  /** Whether a run shows the crash in question. */
  shows(run: Run): boolean;
}

/** A baseline from an earlier validation of the same commit and target, if it showed this crash. */
export async function recallBaseline(session: Session): Promise<MeasuredBaseline | undefined> {
  const runs = await readRecord(session.baselinePath, z.array(runSchema));
  if (!runs) return undefined;
  const recalled = summarise(runs, session.request.crash, true);
  const { baseline } = recalled;
  return baseline.reproduced && baselineIsSettled(baseline, session.request.target.attempts) ? recalled : undefined;
}

/** Builds the unpatched tree and runs the reproducer until its crash rate is known, or the attempts are used up. */
export async function measureBaseline(session: Session): Promise<MeasuredBaseline> {
  const { crash, target } = session.request;
  await session.buildUnpatched();
  const runs: Run[] = [];
  let measured: MeasuredBaseline;
  do {
    const attemptsLeft = target.attempts - runs.length;
    const count = Math.min(session.rig.parallel, attemptsLeft > 0 ? attemptsLeft : Number.POSITIVE_INFINITY);
    const stopAt = (run: Run): boolean => run.outcome === "not-started";
    const batch = await runMany(session, { stage: "baseline", count, before: runs.length, stopAt });
    await requireStarted(session, batch);
    runs.push(...batch);
    measured = summarise(runs, crash, false);
  } while (!baselineIsSettled(measured.baseline, target.attempts));

  const { baseline } = measured;
  if (baseline.reproduced) await writeRecord(session.baselinePath, runs);
  else {
    await rm(session.baselinePath, { force: true });
    baseline.summary = [baseline.summary, ...(await session.rig.shortcomings())].join(" ");
  }
  return measured;
}

/** Whether the unpatched build, made again, still crashes: an input file may have changed since it was measured. */
export async function stillReproduces(session: Session, { baseline, shows }: MeasuredBaseline): Promise<boolean> {
  await session.buildUnpatched();
  const count = runsNeeded(baseline, session.request.target.confidence);
  return (await runMany(session, { stage: "control", count, stopAt: shows })).some(shows);
}

async function requireStarted(session: Session, runs: Run[]): Promise<void> {
  const failed = runs.find(({ outcome }) => outcome === "not-started");
  if (!failed) return;
  const { commit, target } = session.request;
  const [what, advice] =
    target.kind === "kernel"
      ? ["kernel does not boot", "the config, or try --accel tcg"]
      : ["program does not start", "--run"];
  throw new EnvironmentError(
    "broken-baseline",
    `At ${commit.slice(0, 12)} the unpatched ${what}: ${failed.problem}.`,
    `Read ${await session.saveLog(failed.log)}, and check ${advice}.`,
  );
}

function summarise(runs: Run[], reported: Crash | undefined, cached: boolean): MeasuredBaseline {
  const seen = runs.flatMap(({ crashes }) => crashes);
  const wanted = reported ?? seen[0];
  const isWanted = (crash: Crash): boolean => wanted !== undefined && isSameCrash(wanted, crash);
  const shows = (run: Run): boolean => run.crashes.some(isWanted);
  const crashes = runs.filter(shows).length;
  const crash = seen.find(isWanted) ?? seen[0] ?? null;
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
    runs,
    shows,
    baseline: { reproduced: crashes > 0, summary: describe(), ...tally, log: typical?.log ?? "", cached },
  };
}
