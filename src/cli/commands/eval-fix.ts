import { evalFix } from "../../contract/operations/eval-fix.js";
import { defineCommand } from "../command.js";
import { showWorkEvent } from "../follow-job.js";

export const evalFixCommand = defineCommand({
  name: "eval fix",
  operation: evalFix,
  run: async (input, session) =>
    (await import("../../api/work/eval-fix.js")).evalFix(input, {
      home: session.home,
      cwd: process.cwd(),
      client: await session.client(),
      trusted: false,
      ...session.supervise(),
      onEvent: (event) => showWorkEvent({ type: "run", event }, session),
    }),
});
