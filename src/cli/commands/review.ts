import { existsSync, statSync } from "node:fs";
import type { CommandDefinition } from "../command.js";
import { readDocument } from "../read-document.js";

const isFile = (argument: string): boolean =>
  argument === "-" || (existsSync(argument) && !statSync(argument).isDirectory());

/** The one argument of `review` is a patch if it names a file, and else a range. */
export function takingPatchFile(command: CommandDefinition): CommandDefinition {
  return {
    ...command,
    async run(input, session) {
      const { range, ...rest } = input;
      if (typeof range !== "string" || input.patch || !isFile(range)) return command.run(input, session);
      return command.run({ ...rest, patch: await readDocument(range, "patch") }, session);
    },
  };
}
