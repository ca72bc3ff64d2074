import { type Concern, hasReproducer, passes } from "../contract/validation.js";
import { parseDiff } from "../parse/diff/parse-diff.js";
import type { AppliedPatch } from "./apply-patch.js";
import { type MeasuredBaseline, measureBaseline, recallBaseline, stillReproduces } from "./baseline.js";
import { lastLines } from "./harness.js";
import { type Finding, runPatched } from "./patched-runs.js";
import { errorExcerpt, firstError, newWarnings } from "./review/diagnostics.js";
import type { Session } from "./session.js";

/** Builds, runs and tests a patch that has applied, and returns the verdict. */
export async function tryPatch(session: Session, patch: AppliedPatch): Promise<Finding> {
  if (!hasReproducer(session.request.target)) return buildAndRun(session, patch, undefined);

  const recalled = await recallBaseline(session);
  if (recalled) {
    const finding = await buildAndRun(session, patch, recalled);
    const needsControl = finding.verdict === "crash-gone" && session.harness.dependsOnHost;
    if (!needsControl || (await stillReproduces(session, recalled))) return finding;
  }
  const measured = await measureBaseline(session);
  const { baseline } = measured;
  if (!baseline.reproduced)
    return { verdict: "not-reproduced", summary: baseline.summary, log: baseline.log, baseline };

  const finding = await buildAndRun(session, patch, measured);
  if (finding.verdict !== "crash-gone" || !session.harness.dependsOnHost) return finding;
  if (await stillReproduces(session, measured)) return finding;
  const summary =
    "The unpatched build crashed at first, but not when it was built and run again after the patched one, so the " +
    "clean runs prove nothing. The reproducer may use up its input, or depend on a file outside the tree.";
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
    ...(await session.harness.concerns(patch.changes.map(({ path }) => path))),
  ];

  const built: Finding = { verdict: "unvalidated", summary: "The patch builds. With no reproducer, it was not run." };
  const ran = measured ? await runPatched(session, measured, parseDiff(patch.diff)) : built;
  const tested = passes(ran) ? await runTests(session) : {};
  return { ...ran, ...tested, baseline, concerns: [...ofBuild, ...(ran.concerns ?? []), ...(tested.concerns ?? [])] };
}

async function runTests(session: Session): Promise<Partial<Finding>> {
  const { harness, request, supervision } = session;
  const command = request.target.test;
  if (command === undefined) return {};
  supervision.onProgress?.({ stage: "test", message: command });
  // The test command may modify the build, so mark the build as not reusable.
  await session.tree.save({ built: null });
  const { status, output } = await harness.test(command, supervision.signal);
  if (status === 0) return { tests: "passed" };

  await session.buildUnpatched();
  await session.tree.save({ built: null });
  const before = await harness.test(command, supervision.signal);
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
