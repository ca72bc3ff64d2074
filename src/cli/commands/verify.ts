import { verify } from "../../contract/operations/verify.js";
import { defineCommand } from "../command.js";
import { createProgressView } from "../progress.js";

export const verifyCommand = defineCommand({
  name: "verify",
  operation: verify,
  async run(input, { home }) {
    const { verifyIndexes } = await import("../../indexer/verify-index.js");
    // `session.supervise()` is not called: SQLite blocks the thread, so its signal handler would defeat Ctrl-C.
    return verifyIndexes(home, input, { cwd: process.cwd(), onProgress: createProgressView(process.stderr).show });
  },
  exitCode: ({ results }) => (results.some(({ damage }) => damage.length > 0) ? 1 : 0),
});
