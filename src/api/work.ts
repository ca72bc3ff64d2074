import type { CaseInput, CaseOperationName, CaseOutput } from "../contract/cases.js";
import type { JobInput, JobKind, JobOutput } from "../contract/jobs.js";
import type { WorkContext } from "../contract/work-context.js";
import { findClone } from "../data/find-clone.js";

function onCase<Name extends CaseOperationName>(
  name: Name,
): (input: CaseInput<Name>, context: WorkContext) => Promise<CaseOutput<Name>> {
  return async (input, context) => (await import("../case/operations.js")).performOnCase(name, input, context);
}

/** The function that performs each kind of job. Its module is imported on first use. */
const WORK: { [Kind in JobKind]: (input: JobInput<Kind>, context: WorkContext) => Promise<JobOutput<Kind>> } = {
  async index(input, context) {
    const { indexRepository } = await import("../indexer/index-repository.js");
    // A remote caller's name must never be read as a folder of this machine.
    const repo = context.cwd ? input.repo : (await findClone(input.repo, context)).path;
    return indexRepository(context.home, { ...input, repo }, context);
  },
  async remove(input, { home, cwd }) {
    return (await import("../indexer/remove-revision.js")).removeRevision(home, input, cwd);
  },
  validate: async (input, context) => (await import("../lab/operations.js")).runValidate(input, context),
  bisect: async (input, context) => (await import("../case/bisect.js")).bisectSuspects(input, context),
  backport: async (input, context) => (await import("../agent/work.js")).backport(input, context),
  fix: async (input, context) => (await import("../agent/work.js")).fix(input, context),
  ask: async (input, context) => (await import("../agent/work.js")).ask(input, context),
  reproduce: async (input, context) => (await import("../agent/work.js")).reproduce(input, context),
  refute: async (input, context) => (await import("../agent/work.js")).refute(input, context),
  "case-compile": onCase("case-compile"),
  "case-run": onCase("case-run"),
  "case-probe": onCase("case-probe"),
  "case-reproduce": onCase("case-reproduce"),
  "case-validate": onCase("case-validate"),
  "case-refute": onCase("case-refute"),
};

export function performWork<Kind extends JobKind>(
  kind: Kind,
  input: JobInput<Kind>,
  context: WorkContext,
): Promise<JobOutput<Kind>> {
  return WORK[kind](input, context);
}
