import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { z } from "zod";
import { CallerError, EnvironmentError } from "../contract/errors.js";
import type { serve } from "../contract/operations/serving.js";
import { readUserConfig } from "../data/user-config.js";
import { createApp } from "./app.js";
import { type Backend, createBackend } from "./backend.js";
import { isLoopback } from "./guards.js";
import type { Log } from "./log.js";
import { refuseUnreadable } from "./problems.js";
import type { Connection } from "./query-routes.js";

export interface ServerOptions extends z.output<typeof serve.input> {
  home: string;
  token: string | undefined;
  log: Log;
}

export interface RunningServer {
  url: string;
  /** Lets running queries finish, and leaves unfinished jobs for the next server to resume. */
  close(): Promise<void>;
}

/** Room for the longest parameters, percent-encoded. */
const HEADER_LIMIT_BYTES = 256 * 1024;
/** No person or model reads an answer in this time, so a client that asks again within it is a script. */
const LONGEST_BUSY_PAUSE_MS = 40;
const DRAIN_MS = 5000;
/** Longer than clients and proxies keep an idle connection, so that they never reuse one as it closes. */
const KEEP_ALIVE_MS = 75_000;

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { home, host, port, token, log } = options;
  if (!token && !isLoopback(host)) {
    const remedy = "Set FAULTLINE_TOKEN, for example to the output of `openssl rand -hex 32`.";
    throw new CallerError("bad-input", `Other machines can reach ${host}, so the server needs a token.`, remedy);
  }
  await readUserConfig();

  // Bind the port first, so that a second server started by mistake fails before it resumes any job.
  const server = createServer({ maxHeaderSize: HEADER_LIMIT_BYTES, keepAliveTimeout: KEEP_ALIVE_MS });
  await once(server.listen(port, host), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const reason = code === "EADDRINUSE" ? "it is in use" : code;
    throw new EnvironmentError("busy", `Cannot listen on ${host} port ${port}: ${reason}.`, "Change --port or --host.");
  });
  let backend: Backend;
  try {
    backend = createBackend({ ...options, deadlineSeconds: options.deadline, durable: true });
  } catch (error) {
    server.close();
    throw error;
  }
  const app = createApp(backend, { host, token, allowedHosts: options.allowHost }, log, options.deadline);
  const ready = backend.warmUp();
  const answeredAt = new WeakMap<object, number>();
  const listener = getRequestListener(
    async (request, { incoming: { socket } }) => {
      const pause = performance.now() - (answeredAt.get(socket) ?? Number.NEGATIVE_INFINITY);
      await ready;
      const response = await app.fetch(request, { isBusy: pause < LONGEST_BUSY_PAUSE_MS } satisfies Connection);
      answeredAt.set(socket, performance.now());
      return response;
    },
    { errorHandler: refuseUnreadable },
  );
  server.on("request", listener);

  async function close(): Promise<void> {
    const drained = once(server.close(), "close");
    // Node closes only the connections that are idle at the time of the call, so the call is repeated.
    const sweep = setInterval(() => server.closeIdleConnections(), 20);
    const impatience = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    await Promise.all([backend.jobs.stop(), drained]);
    clearInterval(sweep);
    clearTimeout(impatience);
    await backend.close();
    log("stopped");
  }

  await ready;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  log("listening", { url, home });
  return { url, close };
}
