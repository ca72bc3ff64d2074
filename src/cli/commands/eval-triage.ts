import { evalTriage } from "../../contract/operations/eval-triage.js";
import { defineCommand } from "../command.js";

export const evalTriageCommand = defineCommand({
  name: "eval triage",
  operation: evalTriage,
  async run(input, session) {
    const { evaluateTriage } = await import("../../triage/evaluation/evaluate.js");
    const { indexRepository } = await import("../../indexer/index-repository.js");
    const supervision = session.supervise();
    const evidence = await session.evidence();
    const indexCommits = async (repo: string, rev: string[]): Promise<unknown> => {
      const { path } = await evidence.locate({ repo, rev: input.rev });
      return indexRepository(session.home, { repo: path, rev, only: ["code", "history"] }, supervision);
    };
    return evaluateTriage(input, evidence.context(supervision.signal), indexCommits, supervision);
  },
});
