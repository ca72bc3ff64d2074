import { existsSync, statSync } from "node:fs";
import type { AnyOperation } from "../../contract/operation.js";
import { type QueryInput, type QueryName, queries } from "../../contract/queries.js";
import { type CommandDefinition, refuseLocalOptions } from "../command.js";
import { readDocument } from "../read-document.js";

/** The one argument of `review` is a patch if it names a file, and else a range. */
async function withPatchFile({ range, ...input }: Record<string, unknown>): Promise<Record<string, unknown>> {
  const isFile = typeof range === "string" && (range === "-" || (existsSync(range) && !statSync(range).isDirectory()));
  if (!isFile || input.patch) return { ...input, range };
  return { ...input, patch: await readDocument(range, "patch") };
}

function queryCommand(name: QueryName): CommandDefinition {
  const operation: AnyOperation = queries[name];
  return {
    name,
    operation,
    documents: ["patch", "config"].filter((field) => field in operation.input.shape),
    remote: true,
    async run(given, session) {
      const input = name === "review" ? await withPatchFile(given) : given;
      if (!session.server) return (await session.evidence()).ask(name, input as QueryInput<QueryName>);
      refuseLocalOptions(operation, input);
      return (await session.client()).query(name, input as QueryInput<QueryName>);
    },
  };
}

export const queryCommands = (Object.keys(queries) as QueryName[]).map(queryCommand);
