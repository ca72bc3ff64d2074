import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Duplex, Writable } from "node:stream";
import { EnvironmentError } from "../contract/errors.js";

const MAX_OUTPUT_CHARACTERS = 64 * 1024 * 1024;
const DRAIN_MILLISECONDS = 2000;

/**
 * Runs a command beside a watchdog that waits on descriptor 3. The descriptor also closes when we are killed, so
 * nothing outlives even that. A marker in the environment finds children that left the process group.
 * `cat` gives the command a real pipe: Node's are sockets, on which opening /dev/stderr fails.
 */
const SUPERVISOR = `
marker=$1; shift
{
  read -r finished <&3
  for round in 1 2 3 4 5; do
    found=$(grep -ls "$marker=" /proc/[0-9]*/environ)
    [ -n "$found" ] || break
    for file in $found; do file=\${file#/proc/}; kill -9 "\${file%/environ}"; done
  done
  [ -n "$finished" ] || kill -9 0
} &
{ (exec env "$marker=1" "$@" 2>&1 3<&-); echo $? >&3; } | cat
`;

export interface Connections {
  input: Writable;
  sockets: [Duplex, Duplex];
}

export interface ProcessOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  seconds?: number | undefined;
  /** Cancels the work: the promise rejects. */
  signal?: AbortSignal | undefined;
  /** Ends the command early: the promise resolves with what it printed. */
  stop?: AbortSignal;
  onOutput?: (text: string) => void;
  /** Gives the command a standard input, and sockets as its descriptors 4 and 5. */
  onStart?: (connections: Connections) => void;
}

export interface ProcessResult {
  /** As a shell reports it: 128 + N for signal N. null if the command did not end by itself. */
  status: number | null;
  ending: "exited" | "timeout" | "stopped" | "flood" | "killed";
  /** Standard output and standard error, as they came. */
  output: string;
}

/** Runs a command to its end. When the promise settles, the command and all that it started are gone. */
export async function runProcess(argv: string[], options: ProcessOptions = {}): Promise<ProcessResult> {
  const { cwd, env, seconds, signal, stop, onOutput, onStart } = options;
  signal?.throwIfAborted();
  const marker = `FAULTLINE_${randomBytes(8).toString("hex")}`;
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", marker, ...argv], {
    cwd,
    env,
    detached: true,
    stdio: onStart ? ["pipe", "pipe", "ignore", "pipe", "pipe", "pipe"] : ["ignore", "pipe", "ignore", "pipe"],
  });
  const watchdog = child.stdio[3] as Duplex;
  const result: ProcessResult = { status: null, ending: "killed", output: "" };
  const timers: NodeJS.Timeout[] = [];

  function killGroup(): void {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is already empty.
    }
  }
  function end(ending: ProcessResult["ending"]): void {
    if (watchdog.writableEnded) return;
    result.ending = ending;
    watchdog.end(ending === "exited" ? "finished\n" : "");
    timers.push(setTimeout(killGroup, DRAIN_MILLISECONDS));
  }
  const onStop = (): void => end("stopped");

  watchdog.on("error", () => {});
  watchdog.on("data", (status: Buffer) => {
    if (!watchdog.writableEnded) result.status = Number.parseInt(status.toString(), 10);
    end("exited");
  });
  child.on("exit", () => timers.push(setTimeout(() => end("killed"), DRAIN_MILLISECONDS)));
  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (result.output.length > MAX_OUTPUT_CHARACTERS) {
      end("flood");
      Object.assign(result, { status: null, ending: "flood" });
      return;
    }
    result.output += text;
    onOutput?.(text);
  });
  if (seconds !== undefined) timers.push(setTimeout(() => end("timeout"), seconds * 1000));
  // Many commands run in parallel under one signal, so turn off Node's warning about too many listeners.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener("abort", onStop);
  stop?.addEventListener("abort", onStop);
  if (onStart && child.stdin) {
    const sockets = child.stdio.slice(4) as Connections["sockets"];
    // Stream errors are ignored, since the result shows that the command ended early.
    for (const stream of [child.stdin, ...sockets]) stream.on("error", () => {});
    onStart({ input: child.stdin, sockets });
  }

  try {
    await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  } catch (error) {
    throw new EnvironmentError("tool-failed", `${argv[0]} could not start: ${(error as Error).message}.`, "Try again.");
  } finally {
    killGroup();
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener("abort", onStop);
    stop?.removeEventListener("abort", onStop);
  }
  signal?.throwIfAborted();
  return result;
}
