import type { AnyOperation } from "../../contract/operation.js";
import { type QueryInput, type QueryName, queries } from "../../contract/queries.js";
import { type CommandDefinition, refuseLocalOptions } from "../command.js";
import { takingPatchFile } from "./review.js";

function queryCommand(name: QueryName): CommandDefinition {
  const operation: AnyOperation = queries[name];
  return {
    name,
    operation,
    documents: ["patch", "config"].filter((field) => field in operation.input.shape),
    remote: true,
    async run(input, session) {
      if (name === "grep" && input.limit === 0 && !session.server) {
        return (await import("../stream-matches.js")).streamMatches(input as QueryInput<"grep">, session);
      }
      if (!session.server) return (await session.evidence()).ask(name, input as QueryInput<QueryName>);
      refuseLocalOptions(operation, input);
      return (await session.client()).query(name, input as QueryInput<QueryName>);
    },
  };
}

export const queryCommands = (Object.keys(queries) as QueryName[]).map((name) =>
  name === "review" ? takingPatchFile(queryCommand(name)) : queryCommand(name),
);
