import { type CaseInput, type CaseRequestName, caseJobs, caseRequests } from "../../contract/cases.js";
import type { AnyOperation } from "../../contract/operation.js";
import type { Finished } from "../../contract/operations/case-finish.js";
import { type CommandDefinition, refuseLocalOptions } from "../command.js";
import { remoteRepository } from "../remote-repository.js";
import { outputField, savePatch } from "../save-patch.js";
import type { Session } from "../session.js";
import { contextOf } from "../work-context.js";
import { workCommand } from "./work.js";

/** Performs a request on a case: in this process, or with `--server` on a case that the server stores. */
async function request(name: CaseRequestName, input: Record<string, unknown>, session: Session): Promise<unknown> {
  if (!session.server) {
    const { performOnCase } = await import("../../case/operations.js");
    return performOnCase(name, input as CaseInput<CaseRequestName>, await contextOf(session));
  }
  refuseLocalOptions(caseRequests[name], input);
  const client = await session.client();
  const repo = name === "case-open" ? await remoteRepository(client, input.repo as string | undefined) : undefined;
  return client.cases(name, { ...input, repo } as CaseInput<CaseRequestName>);
}

function requestCommand(name: CaseRequestName): CommandDefinition {
  const operation: AnyOperation = caseRequests[name];
  return {
    name: name.replace("-", " "),
    operation,
    remote: true,
    run: (input, session) => request(name, input, session),
  };
}

const finish = requestCommand("case-finish");

export const caseCommands: CommandDefinition[] = [
  ...(["case-open", "case-list", "case-show", "case-edit", "case-diff"] as const).map(requestCommand),
  ...(Object.keys(caseJobs) as (keyof typeof caseJobs)[]).map((kind) => ({
    ...workCommand(kind, "source" in caseJobs[kind].input.shape ? ["source"] : []),
    mainOptions: ["source", "failAlloc", "waitAt", "unedited", "expect", "claim"],
  })),
  {
    ...finish,
    operation: { ...finish.operation, input: finish.operation.input.extend({ output: outputField }) },
    async run({ output, ...input }, session) {
      const finished = (await request("case-finish", input, session)) as Finished;
      await savePatch(finished.patch, output, session);
      return finished;
    },
  },
];
