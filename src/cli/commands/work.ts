import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import { type JobInput, type JobKind, type JobOutput, type JobRequest, jobOperations } from "../../contract/jobs.js";
import type { AnyOperation } from "../../contract/operation.js";
import { validate } from "../../contract/operations/validation.js";
import { type CommandDefinition, refuseLocalOptions } from "../command.js";
import { exitCodeOf, followJob } from "../follow-job.js";
import { remoteRepository } from "../remote-repository.js";
import { outputField, savePatch } from "../save-patch.js";
import type { Session } from "../session.js";
import { contextOf } from "../work-context.js";

const onServer = z.boolean().default(false).describe("With --server: run there as a job, and not only ask it");

async function work(kind: JobKind, input: Record<string, unknown>, session: Session, asJob: boolean): Promise<unknown> {
  const client = await session.client();
  const { signal, onProgress } = session.supervise();
  if (asJob) {
    refuseLocalOptions(jobOperations[kind], input);
    const repo = "case" in input ? undefined : await remoteRepository(client, input.repo as string | undefined);
    const { id } = await client.jobs.start(kind, { ...input, repo } as JobRequest<JobKind>, { signal });
    onProgress({ stage: "job", message: `${id} on ${session.server}; Ctrl-C leaves it running` });
    return (await followJob(id, session)).result;
  }
  const { performWork } = await import("../../api/work.js");
  return performWork(kind, input as JobInput<JobKind>, await contextOf(session));
}

/** The command for a long operation. With `--server`, it runs as a job on that server. */
export function workCommand(kind: JobKind, documents: string[] = []): CommandDefinition {
  return {
    name: kind.replace("-", " "),
    operation: jobOperations[kind],
    documents,
    remote: true,
    run: (input, session) => work(kind, input, session, session.server !== undefined),
    exitCode: (result) => exitCodeOf(kind, result),
  };
}

/**
 * The command for an operation that uses the agent. With `--server` alone, the agent still runs locally, with this
 * user's model and target, and only its queries go to the server.
 */
function agentCommand(
  kind: "fix" | "backport" | "ask" | "reproduce" | "refute",
  moreFields: z.ZodRawShape = {},
): CommandDefinition {
  const operation: AnyOperation = jobOperations[kind];
  return {
    ...workCommand(kind),
    operation: { ...operation, input: operation.input.extend({ ...moreFields, onServer }) },
    async run({ onServer: asJob, output: file, ...input }, session) {
      if (asJob && !session.server)
        throw new CallerError("bad-input", "--on-server needs --server.", "Add --server URL.");
      const result = await work(kind, input, session, Boolean(asJob));
      await savePatch((result as Partial<JobOutput<"fix">>).patch, file, session);
      return result;
    },
  };
}

export const indexCommand = workCommand("index");
export const removeCommand = workCommand("remove");
export const validateCommand: CommandDefinition = {
  ...workCommand("validate", ["report"]),
  operation: {
    ...validate,
    input: validate.input.extend({
      patch: validate.input.shape.patch.optional(),
      worktree: z.boolean().default(false).describe("Take the uncommitted and untracked files as the patch"),
    }),
  },
  async run({ worktree, ...input }, session) {
    if (worktree === (input.patch !== undefined)) {
      const problem = worktree ? "--worktree takes the place of a patch." : "The patch is missing.";
      throw new CallerError("bad-input", problem, "Give either a patch or --worktree.");
    }
    const changes = worktree
      ? await (await import("../../lab/operations.js")).worktreePatch(input, await contextOf(session))
      : {};
    return work("validate", { ...input, ...changes }, session, session.server !== undefined);
  },
};
export const bisectCommand = workCommand("bisect", ["report"]);
export const fixCommand: CommandDefinition = {
  ...agentCommand("fix", { output: outputField }),
  mainOptions: ["model", "config", "kernel", "repro", "build", "run", "target", "rev", "trajectories", "output"],
};
export const reproduceCommand: CommandDefinition = {
  ...agentCommand("reproduce"),
  mainOptions: ["model", "config", "kernel", "build", "run", "target", "rev"],
};
export const refuteCommand: CommandDefinition = {
  ...agentCommand("refute"),
  documents: ["report"],
  mainOptions: ["report", "model", "config", "kernel", "repro", "build", "run", "target", "rev"],
};
export const backportCommand: CommandDefinition = {
  ...agentCommand("backport", { output: outputField }),
  documents: ["report"],
  mainOptions: ["rev", "withPrerequisites", "output", "model", "target"],
};
export const askCommand = agentCommand("ask");
