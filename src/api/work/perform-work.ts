import type { JobInput, JobKind, JobOutput } from "../../contract/jobs.js";
import { findClone, type WorkContext } from "./context.js";

const WORK: { [Kind in JobKind]: (input: JobInput<Kind>, context: WorkContext) => Promise<JobOutput<Kind>> } = {
  async index(input, context) {
    const { indexRepository } = await import("../../indexer/index-repository.js");
    // A remote caller's name must never be read as a folder of this machine.
    const repo = context.cwd ? input.repo : (await findClone(input.repo, context)).path;
    return indexRepository(context.home, { ...input, repo }, context);
  },
  async remove(input, { home, cwd }) {
    return (await import("../../indexer/remove-revision.js")).removeRevision(home, input, cwd);
  },
  validate: async (input, context) => (await import("./patch-work.js")).validate(input, context),
  bisect: async (input, context) => (await import("./patch-work.js")).bisect(input, context),
  fix: async (input, context) => (await import("./patch-work.js")).fix(input, context),
  ask: async (input, context) => (await import("./patch-work.js")).ask(input, context),
};

export function performWork<Kind extends JobKind>(
  kind: Kind,
  input: JobInput<Kind>,
  context: WorkContext,
): Promise<JobOutput<Kind>> {
  return WORK[kind](input, context);
}
