import type { Attendance, RunResult } from "../contract/validation.js";
import { requirePatch } from "./require-patch.js";
import { errorExcerpt, firstError } from "./review/diagnostics.js";
import type { Run } from "./rig.js";
import { type SessionSetup, withSession } from "./session.js";

/** Builds the commit with the patches laid over it, and runs the reproducer once. */
export async function runOnce(setup: SessionSetup, patches: string[], attendance: Attendance): Promise<RunResult> {
  const { request, supervision } = setup;
  const startedAt = performance.now();
  let tree = request.commit;
  const paths: string[] = [];
  for (const text of patches) {
    const patch = await requirePatch(setup, tree, text);
    tree = patch.tree;
    paths.push(...patch.changes.map(({ path }) => path));
  }
  return withSession(setup, async (session) => {
    if (paths.length === 0) await session.buildUnpatched();
    const built = paths.length > 0 && !(await session.reuses(tree)) ? await session.buildTree(tree, paths) : undefined;
    const run =
      built && built.status !== 0 ? notBuilt(built.output) : await session.rig.run({ attendance }, supervision.signal);
    return {
      outcome: run.outcome,
      summary: describe(run),
      console: run.console,
      output: run.output,
      exitStatus: run.status,
      crashes: run.crashes,
      commit: request.commit,
      seconds: Math.round(performance.now() - startedAt) / 1000,
      notes: session.rig.notes,
    };
  });
}

function notBuilt(output: string): Run {
  const problem = `the patched tree does not build: ${firstError(output)}`;
  const log = errorExcerpt(output);
  return { outcome: "not-started", problem, crashes: [], status: null, log, console: log, output: "" };
}

function describe({ crashes, problem, missingCommand, status }: Run): string {
  if (crashes.length > 0) return `${crashes.map(({ title }) => title).join("; ")}.`;
  const remedy = missingCommand ? " If it is a program of this machine, name it with --with." : "";
  if (problem) return `${problem.charAt(0).toUpperCase()}${problem.slice(1)}.${remedy}`;
  return status === null
    ? "It ran until the time was up, with no crash."
    : `It exited with status ${status}, with no crash.`;
}
