import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallerError } from "../../contract/errors.js";
import { BODY_LIMIT_BYTES } from "../../contract/limits.js";
import type { ToolList } from "../../contract/operations/serving.js";
import type { Backend } from "../backend.js";
import type { Log } from "../log.js";
import { createMcpServer } from "./server.js";

/** Streamable HTTP without sessions: each request stands alone, so a restart of the server breaks no client. */
export async function answerOverHttp(backend: Backend, list: ToolList, request: Request): Promise<Response> {
  const server = createMcpServer(backend, list);
  const transport = new WebStandardStreamableHTTPServerTransport({
    enableJsonResponse: true,
    maxRequestBodySize: BODY_LIMIT_BYTES,
  });
  await server.connect(transport);
  // Closing the server aborts the tool, and the transport then never responds, so a disconnect gets its own response.
  const abandoned = once(request.signal, "abort").then(() => new Response(null, { status: 499 }));
  try {
    return await Promise.race([transport.handleRequest(request), abandoned]);
  } finally {
    await server.close();
  }
}

/** Answers until the signal aborts, or until standard input has ended and every call made before has its answer. */
export async function answerOverStdio(backend: Backend, list: ToolList, log: Log, signal: AbortSignal): Promise<void> {
  const calls = new Set<Promise<unknown>>();
  const server = createMcpServer(backend, list, calls);
  async function drain(): Promise<void> {
    await once(process.stdin, "end");
    do {
      await Promise.all(calls);
      // The SDK starts a call, and sends its answer, asynchronously, so wait one turn of the event loop.
      await setImmediate();
    } while (calls.size > 0);
  }
  server.server.onerror = ({ message }) => log("mcp", { level: "error", problem: message.slice(0, 500) });
  // The SDK closes the transport by itself only for a message over its limit.
  const overflow = new Promise<"overflow">((resolve) => {
    server.server.onclose = () => resolve("overflow");
  });
  const over = Promise.race([drain(), once(signal, "abort"), overflow]);
  await server.connect(new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: BODY_LIMIT_BYTES }));
  const ending = await over;
  await server.close();
  process.stdin.destroy();
  if (ending !== "overflow") return;
  const problem = `A message is larger than ${BODY_LIMIT_BYTES / 2 ** 20} MiB.`;
  throw new CallerError("too-large", problem, "Send only the part that matters.");
}
