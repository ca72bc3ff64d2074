import { evalFix } from "../../contract/operations/eval-fix.js";
import { evalMine } from "../../contract/operations/eval-mine.js";
import { defineCommand } from "../command.js";
import { contextOf } from "../work-context.js";

export const evalFixCommand = defineCommand({
  name: "eval fix",
  operation: evalFix,
  async run(input, session) {
    const [agent, { indexRepository }] = await Promise.all([
      import("../../agent/work.js"),
      import("../../indexer/index-repository.js"),
    ]);
    const context = await contextOf(session);
    return agent.evalFix(input, context, (repo, commit) =>
      indexRepository(session.home, { repo, rev: [commit], only: ["code", "history"] }, context),
    );
  },
});

export const evalMineCommand = defineCommand({
  name: "eval mine",
  operation: evalMine,
  run: async (input, session) => (await import("../../agent/eval/mine.js")).mineTasks(input, await contextOf(session)),
});
