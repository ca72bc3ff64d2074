import { writeFile } from "node:fs/promises";
import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import { type JobInput, type JobKind, type JobOutput, type JobRequest, jobOperations } from "../../contract/jobs.js";
import type { AnyOperation } from "../../contract/operation.js";
import { printable } from "../../contract/printable.js";
import { type CommandDefinition, refuseLocalOptions } from "../command.js";
import { exitCodeOf, followJob, showWorkEvent } from "../follow-job.js";
import { remoteRepository } from "../remote-repository.js";
import type { Session } from "../session.js";
import { printNote } from "../terminal.js";

const onServer = z.boolean().default(false).describe("With --server: run there as a job, and not only ask it");
const output = z.string().min(1).optional().describe("Also write the patch, byte for byte, to this file");

async function work(kind: JobKind, input: Record<string, unknown>, session: Session, asJob: boolean): Promise<unknown> {
  const client = await session.client();
  const { signal, onProgress } = session.supervise();
  if (asJob) {
    refuseLocalOptions(jobOperations[kind], input);
    const repo = await remoteRepository(client, input.repo as string | undefined);
    const { id } = await client.jobs.start(kind, { ...input, repo } as JobRequest<JobKind>, { signal });
    onProgress({ stage: "job", message: `${id} on ${session.server}; Ctrl-C leaves it running` });
    return (await followJob(id, session)).result;
  }
  const { performWork } = await import("../../api/work/perform-work.js");
  return performWork(kind, input as JobInput<JobKind>, {
    home: session.home,
    cwd: process.cwd(),
    server: session.server,
    client,
    trusted: true,
    signal,
    onProgress,
    onEvent: (event) => showWorkEvent({ type: "run", event }, session),
  });
}

/** With `--server` the work is a job there. */
function workCommand(kind: JobKind, documents: string[] = []): CommandDefinition {
  return {
    name: kind,
    operation: jobOperations[kind],
    documents,
    remote: true,
    run: (input, session) => work(kind, input, session, session.server !== undefined),
    exitCode: exitCodeOf,
  };
}

/** With `--server` the agent still runs here, with this user's model and target, and gets its evidence there. */
function agentCommand(kind: "fix" | "ask", moreFields: z.ZodRawShape = {}): CommandDefinition {
  const operation: AnyOperation = jobOperations[kind];
  return {
    ...workCommand(kind),
    operation: { ...operation, input: operation.input.extend({ ...moreFields, onServer }) },
    async run({ onServer: asJob, output: file, ...input }, session) {
      if (asJob && !session.server)
        throw new CallerError("bad-input", "--on-server needs --server.", "Add --server URL.");
      const result = await work(kind, input, session, Boolean(asJob));
      const { patch } = result as Partial<JobOutput<"fix">>;
      if (patch && typeof file === "string") await savePatch(patch, file);
      else if (patch && !session.json && printable(patch) !== patch) {
        printNote(
          "The patch holds control characters, which are not printed as they are. Get it with --output or --json.",
        );
      }
      return result;
    },
  };
}

/** The run has cost time and money, so its result is still printed if the file cannot be written. */
async function savePatch(patch: string, file: string): Promise<void> {
  await writeFile(file, patch).catch(({ code }: NodeJS.ErrnoException) => {
    printNote(`The patch could not be written to ${file} (${code}).`);
    process.exitCode = 2;
  });
}

export const indexCommand = workCommand("index");
export const removeCommand = workCommand("remove");
export const validateCommand = workCommand("validate", ["report"]);
export const bisectCommand = workCommand("bisect", ["report"]);
export const fixCommand = agentCommand("fix", { output });
export const askCommand = agentCommand("ask");
