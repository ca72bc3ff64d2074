import { once } from "node:events";
import { mcp, serve } from "../../contract/operations/serving.js";
import { defineCommand } from "../command.js";
import { printAnswer } from "../terminal.js";

export const serveCommand = defineCommand({
  name: "serve",
  operation: serve,
  async run(input, session) {
    const stopped = once(session.supervise().signal, "abort");
    const [{ startServer }, { createLog }] = await Promise.all([
      import("../../api/server.js"),
      import("../../api/log.js"),
    ]);
    const token = process.env.FAULTLINE_TOKEN?.trim() || undefined;
    const server = await startServer({ ...input, home: session.home, token, log: createLog(process.stderr) });
    printAnswer(serve, { url: server.url }, session.json);
    await stopped;
    await server.close();
    return undefined;
  },
});

export const mcpCommand = defineCommand({
  name: "mcp",
  operation: mcp,
  async run({ deadline, tools }, session) {
    const [{ createBackend }, { createLog }, { answerOverStdio }] = await Promise.all([
      import("../../api/backend.js"),
      import("../../api/log.js"),
      import("../../api/mcp/transports.js"),
    ]);
    const log = createLog(process.stderr);
    const backend = createBackend({
      home: session.home,
      cwd: process.cwd(),
      deadlineSeconds: deadline,
      parallelJobs: 1,
      durable: false,
      log,
    });
    await answerOverStdio(backend, tools, log, session.supervise().signal).finally(backend.close);
    return undefined;
  },
});
