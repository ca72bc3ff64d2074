import { type Concern, hasReproducer, type Validation } from "../contract/validation.js";
import type { AppliedPatch } from "./apply-patch.js";
import { type MeasuredBaseline, measureBaseline, recallBaseline, stillReproduces } from "./baseline.js";
import { confidenceOf, percent, runsNeeded } from "./confidence.js";
import { errorExcerpt, firstError, newWarnings } from "./review/diagnostics.js";
import { doubts } from "./review/doubts.js";
import { lastLines, type Run } from "./rig.js";
import { runMany } from "./run-many.js";
import type { Session } from "./session.js";

/** A verdict, and as much of the rest of a result as was reached. */
export type Finding = Pick<Validation, "verdict" | "summary"> & Partial<Validation>;

/** Takes a patch that applies to its verdict. */
export async function tryPatch(session: Session, patch: AppliedPatch): Promise<Finding> {
  if (!hasReproducer(session.request.target)) return buildAndRun(session, patch, undefined);

  const recalled = await recallBaseline(session);
  if (recalled) {
    const finding = await buildAndRun(session, patch, recalled);
    const needsControl = finding.verdict === "crash-gone" && session.rig.dependsOnHost;
    if (!needsControl || (await stillReproduces(session, recalled))) return finding;
  }
  const measured = await measureBaseline(session);
  const { baseline } = measured;
  if (!baseline.reproduced)
    return { verdict: "not-reproduced", summary: baseline.summary, log: baseline.log, baseline };

  const finding = await buildAndRun(session, patch, measured);
  if (finding.verdict !== "crash-gone" || !session.rig.dependsOnHost) return finding;
  if (await stillReproduces(session, measured)) return finding;
  const summary =
    "The unpatched build crashed at first, but not when it was built and run again after the patched one, so the " +
    "clean runs prove nothing. The build may miss changed files, or the reproducer may use up its input.";
  return { ...finding, verdict: "not-reproduced", summary, confidence: null };
}

async function buildAndRun(
  session: Session,
  patch: AppliedPatch,
  measured: MeasuredBaseline | undefined,
): Promise<Finding> {
  const baseline = measured?.baseline ?? null;
  const { status, output } = await session.buildPatched(patch);
  if (status !== 0) {
    const summary = `The patched tree does not build: ${firstError(output)}.`;
    return { verdict: "build-failed", summary, log: errorExcerpt(output), baseline };
  }
  const ofBuild = [
    ...newWarnings(session.tree.state.warnings, output),
    ...(await session.rig.concerns(patch.changes.map(({ path }) => path))),
  ];

  const built: Finding = { verdict: "unvalidated", summary: "The patch builds. With no reproducer, it was not run." };
  const ran = measured ? await runPatched(session, measured) : built;
  const passed = ran.verdict === "crash-gone" || ran.verdict === "unvalidated";
  const tested = passed ? await runTests(session) : {};
  return { ...ran, ...tested, baseline, concerns: [...ofBuild, ...(ran.concerns ?? []), ...(tested.concerns ?? [])] };
}

async function runPatched(session: Session, measured: MeasuredBaseline): Promise<Finding> {
  const { baseline, shows } = measured;
  const { target } = session.request;
  const count = target.runs ?? runsNeeded(baseline, target.confidence);
  const fails = (run: Run): boolean => run.outcome !== "clean";
  const runs = await runMany(session, { stage: "reproduce", count, baseline: measured.runs, stopAt: fails });
  const failed = runs.find(shows) ?? runs.find(fails);
  const patched = { runs: runs.length, crashes: runs.filter(shows).length, crash: failed?.crashes[0] ?? null };

  if (!failed && (await session.rig.changedNothing())) {
    const summary =
      "The patch changes nothing in this build, and yet its runs were clean: the reproducer is too unreliable to tell.";
    return { verdict: "not-reproduced", summary, patched };
  }
  if (!failed) {
    const confidence = confidenceOf(baseline, runs.length);
    const summary =
      `The unpatched build crashed in ${baseline.crashes} of ${baseline.runs} runs and the patched one in none of ` +
      `${runs.length} (confidence ${percent(confidence)}).`;
    return {
      verdict: "crash-gone",
      summary,
      patched,
      confidence,
      concerns: doubts(session.request, baseline, runs, confidence),
    };
  }
  const { log, problem } = failed;
  if (failed.outcome === "not-started") {
    return { verdict: "boot-failed", summary: `The patched build never ran the reproducer: ${problem}.`, log };
  }
  const what = patched.crash?.title ?? problem;
  if (shows(failed))
    return { verdict: "still-crashes", summary: `The patched build still crashes: ${what}.`, patched, log };
  return { verdict: "different-crash", summary: `The patched build fails in another way: ${what}.`, patched, log };
}

async function runTests(session: Session): Promise<Partial<Finding>> {
  const { rig, request, supervision } = session;
  const command = request.target.test;
  if (command === undefined) return {};
  supervision.onProgress?.({ stage: "test", message: command });
  const { status, output } = await rig.test(command, supervision.signal);
  if (status === 0) return { tests: "passed" };

  await session.buildUnpatched();
  const before = await rig.test(command, supervision.signal);
  const already: Concern = { kind: "tests-already-fail", message: "The tests fail on the unpatched build too." };
  return {
    verdict: "tests-failed",
    summary: `The tests fail on the patched build${status === null ? "" : `, with status ${status}`}.`,
    tests: "failed",
    log: lastLines(output),
    confidence: null,
    concerns: before.status === 0 ? [] : [already],
  };
}
