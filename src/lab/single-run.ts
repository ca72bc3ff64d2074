import { asDecoded, type DecodedCrash } from "../contract/crash.js";
import type { Attendance, RunRequest, RunResult } from "../contract/validation.js";
import { type Probing, withProbes } from "./debugger/probes.js";
import type { Breakpoint, ReproducerRun } from "./harness.js";
import { compareWithReport } from "./reach/approach.js";
import { requirePatch } from "./require-patch.js";
import { errorExcerpt, firstError } from "./review/diagnostics.js";
import { type Session, type SessionSetup, withSession } from "./session.js";

type Observed = Pick<RunResult, "approach" | "probes"> & { run: ReproducerRun };

/** Builds the commit with the patches laid over it, and runs the reproducer once. */
export async function runOnce(setup: SessionSetup, request: RunRequest, attendance: Attendance): Promise<RunResult> {
  const { patches, probes = [] } = request;
  const startedAt = performance.now();
  let tree = request.commit;
  const paths: string[] = [];
  for (const text of patches) {
    const patch = await requirePatch(setup, tree, text);
    tree = patch.tree;
    paths.push(...patch.changes.map(({ path }) => path));
  }
  return withSession({ ...setup, needsTypes: probes.length > 0 }, async (session) => {
    if (paths.length === 0) await session.buildUnpatched();
    const built = paths.length > 0 && !(await session.reuses(tree)) ? await session.buildTree(tree, paths) : undefined;
    const watch = (probing?: Probing): Promise<Observed> => observe(session, request, attendance, probing);
    const { run, ...observed } =
      built && built.status !== 0
        ? { run: notBuilt(built.output) }
        : await (probes.length > 0 ? withProbes(session, probes, watch) : watch());
    return {
      outcome: run.outcome,
      summary: [describe(run), ...(run.unmet ?? []).map((condition) => `It never came to ${condition}.`)].join(" "),
      console: run.console,
      startsAt: run.startsAt,
      output: run.output,
      exitStatus: run.status,
      crashes: await decodeCrashes(session, run),
      commit: request.commit,
      seconds: Math.round(performance.now() - startedAt) / 1000,
      notes: session.harness.notes,
      ...observed,
      unmet: run.unmet,
    };
  });
}

/** Decodes the first crash. It keeps the title used for comparison, even if decoding adds inlined frames on top. */
function decodeCrashes({ decoder }: Session, { crashes, report = "" }: ReproducerRun): Promise<DecodedCrash[]> {
  const [decoding, lines] = [decoder(), report.split("\n")];
  const decoded = crashes.map(async (crash, index) =>
    index > 0 ? crash : { ...(await decoding.decode(crash, lines)), title: crash.title },
  );
  return Promise.all(decoded.map((crash) => crash.then(asDecoded)));
}

async function observe(
  session: Session,
  { crash, explainsMiss }: RunRequest,
  attendance: Attendance,
  probing: Probing | undefined,
): Promise<Observed> {
  const { harness, supervision } = session;
  if (!crash && !probing) return { run: await harness.run({ attendance }, supervision.signal) };
  const comparison = crash && (await compareWithReport(session, crash));
  const breakpoints = [
    ...(await harness.crashStops()),
    ...(comparison?.breakpoints ?? []),
    ...(probing?.breakpoints ?? []),
  ];
  const run = await harness.run({ attendance, breakpoints, onStop: probing?.onStop }, supervision.signal);
  const again = (others: Breakpoint[]): Promise<ReproducerRun> =>
    harness.run({ attendance, breakpoints: others }, supervision.signal);
  const approach = await comparison?.approach(run, explainsMiss ? again : undefined);
  return { run, approach, probes: probing?.results(run) };
}

function notBuilt(output: string): ReproducerRun {
  const problem = `the patched tree does not build: ${firstError(output)}`;
  const log = errorExcerpt(output);
  return { outcome: "not-started", problem, crashes: [], status: null, log, console: log, output: "" };
}

function describe({ crashes, problem, missingCommand, status }: ReproducerRun): string {
  if (crashes.length > 0) return `${crashes.map(({ title }) => title).join("; ")}.`;
  const remedy = missingCommand ? " If it is a program of this machine, name it with --with." : "";
  if (problem) return `${problem.charAt(0).toUpperCase()}${problem.slice(1)}.${remedy}`;
  return status === null
    ? "It ran until the time was up, with no crash."
    : `It exited with status ${status}, with no crash.`;
}
