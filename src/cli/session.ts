import { constants } from "node:os";
import type { Evidence } from "../api/evidence.js";
import type { Client } from "../contract/client.js";
import { CallerError } from "../contract/errors.js";
import type { Progress } from "../contract/progress.js";
import { resolveHome } from "../data/home.js";
import { createProgressView } from "./progress.js";
import { withLocalNames } from "./remote-repository.js";

export interface SessionOptions {
  home?: string | undefined;
  json?: boolean | undefined;
  server?: string | undefined;
}

/** The settings and services of one invocation. Each service is loaded on first use. */
export interface Session {
  home: string;
  json: boolean;
  /** The address given with `--server`. */
  server: string | undefined;
  /** For long work: a signal that Ctrl-C aborts, and progress on standard error. A second Ctrl-C exits at once. */
  supervise(): { signal: AbortSignal; onProgress(progress: Progress): void };
  /** The exit code of the signal that stopped the command, if one did. */
  interruption(): number | undefined;
  /** Queries the local indexes under `home`. In these queries `repo` may be a path. */
  evidence(): Promise<Evidence>;
  /** The API: at `--server`, or else in this process. */
  client(): Promise<Client>;
  close(): Promise<void>;
}

export function createSession({ home: homeOption, json = false, server }: SessionOptions): Session {
  if (server !== undefined && !(/^https?:\/\//.test(server) && URL.canParse(server))) {
    throw new CallerError("bad-input", `--server ${server} is not a URL.`, "Write it as http://HOST:PORT.");
  }
  const home = resolveHome(homeOption);
  const progress = createProgressView(process.stderr);
  const stop = new AbortController();
  let supervised = false;
  let interruption: number | undefined;
  let opened: Promise<Evidence> | undefined;

  function interrupt(signal: NodeJS.Signals): void {
    if (interruption) process.exit(interruption);
    interruption = 128 + constants.signals[signal];
    stop.abort();
  }

  function evidence(): Promise<Evidence> {
    opened ??= import("../api/evidence.js").then(({ createEvidence }) => createEvidence({ home, cwd: process.cwd() }));
    return opened;
  }

  return {
    home,
    json,
    server,
    evidence,
    interruption: () => interruption,
    supervise() {
      // Only long work takes over the signals: a query blocks the thread, so a handler would keep Ctrl-C from ending it.
      if (!supervised) process.on("SIGINT", interrupt).on("SIGTERM", interrupt).on("SIGHUP", interrupt);
      supervised = true;
      return { signal: stop.signal, onProgress: progress.show };
    },
    async client() {
      if (server === undefined) return (await import("../api/in-process.js")).connectInProcess(await evidence());
      const { createClient } = await import("../contract/client.js");
      return withLocalNames(createClient({ baseUrl: server, token: process.env.FAULTLINE_TOKEN?.trim() }));
    },
    async close() {
      progress.clear();
      (await opened?.catch(() => undefined))?.close();
    },
  };
}
