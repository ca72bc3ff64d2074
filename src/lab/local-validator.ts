import { CallerError } from "../contract/errors.js";
import { describeConditions } from "../contract/experiments.js";
import type { Supervision } from "../contract/progress.js";
import {
  type Attendance,
  type Baseline,
  type BaselineRequest,
  type Compilation,
  hasReproducer,
  MAX_PATCH_BYTES,
  type RunRequest,
  type RunResult,
  type Validation,
  type ValidationRequest,
  type Validator,
} from "../contract/validation.js";
import { parseDiff } from "../parse/diff/parse-diff.js";
import { measureBaseline, recallBaseline } from "./baseline.js";
import { compilePatch } from "./compile-patch.js";
import type { Machine } from "./machine.js";
import type { Finding } from "./patched-runs.js";
import { findMasking } from "./review/masking.js";
import { forbiddenChanges } from "./review/policy.js";
import { type SessionSetup, withSession } from "./session.js";
import { runOnce } from "./single-run.js";
import { openSources } from "./sources.js";
import { tryPatch } from "./trial.js";

/** Builds and runs on this machine. */
export function createLocalValidator(machine: Machine): Validator {
  async function withSetup<Result>(
    request: BaselineRequest,
    supervision: Supervision,
    work: (setup: SessionSetup) => Promise<Result>,
  ): Promise<Result> {
    const confinement = await machine.confine(request.target.kind, request.trusted);
    const sources = await openSources(request.repo, request.commit);
    return work({ machine, confinement, request, sources, supervision }).finally(sources.close);
  }

  async function baseline(request: BaselineRequest, supervision: Supervision = {}): Promise<Baseline> {
    if (!hasReproducer(request.target)) {
      throw new CallerError("bad-input", "There is no reproducer to run.", "Give --repro, or --run for a program.");
    }
    return withSetup(request, supervision, (setup) =>
      withSession(setup, async (session) => {
        const recalled = session.harness.dependsOnHost ? undefined : await recallBaseline(session);
        return (recalled ?? (await measureBaseline(session))).baseline;
      }),
    );
  }

  async function validate(request: ValidationRequest, supervision: Supervision = {}): Promise<Validation> {
    if (request.patch.length > MAX_PATCH_BYTES) {
      throw new CallerError("too-large", "The patch is over 16 MB.", "Commit most of it, and validate the rest.");
    }
    const startedAt = performance.now();
    return withSetup(request, supervision, async (setup) => {
      const { verdict, summary, ...reached } = await examine(setup, request.patch);
      const unreached = {
        concerns: [],
        log: "",
        baseline: null,
        patched: null,
        confidence: null,
        tests: null,
        notes: [],
      };
      const seconds = Math.round(performance.now() - startedAt) / 1000;
      const { sandboxed } = setup.confinement;
      const forced = describeConditions(request.target);
      const conditions = forced.length > 0 ? forced : undefined;
      return { verdict, summary, ...unreached, ...reached, conditions, commit: request.commit, sandboxed, seconds };
    });
  }

  async function run(
    request: RunRequest,
    supervision: Supervision = {},
    attendance: Attendance = {},
  ): Promise<RunResult> {
    return withSetup(request, supervision, (setup) => runOnce(setup, request, attendance));
  }

  function compile(request: ValidationRequest, supervision: Supervision = {}): Promise<Compilation> {
    return withSetup(request, supervision, (setup) => compilePatch(setup, request.patch));
  }

  return { baseline, validate, run, compile, close: async () => {} };
}

async function examine(setup: SessionSetup, text: string): Promise<Finding> {
  const { request, sources } = setup;
  const patch = await sources.apply(request.commit, text);
  if ("refusal" in patch) {
    const summary = `The patch does not apply to ${request.commit.slice(0, 12)}.`;
    return { verdict: "does-not-apply", summary, log: patch.refusal };
  }
  const forbidden = request.trusted ? [] : await forbiddenChanges(patch.changes, request, sources);
  if (forbidden.length > 0) {
    const summary = `Refused: a patch from a model or over the network may change only the target's source files (${forbidden[0]}).`;
    return { verdict: "does-not-apply", summary, log: forbidden.join("\n") };
  }
  const masking = findMasking(parseDiff(patch.diff));
  return withSession(setup, async (session) => {
    const finding = await tryPatch(session, patch);
    return { ...finding, concerns: [...masking, ...(finding.concerns ?? [])], notes: session.harness.notes };
  });
}
