import type { Duplex } from "node:stream";
import { EnvironmentError } from "../contract/errors.js";
import type { Connections } from "../data/process.js";
import type { RunTool } from "./tools.js";

const END_OF_ANSWER = "faultline-end-of-answer\n";
/** Among other things, these stop gdb from running scripts that a binary names and from querying debuginfod servers. */
const SETTINGS = [
  ...["auto-load off", "debuginfod enabled off", "debug-file-directory", "may-call-functions off", "prompt"],
  ...["confirm off", "width 0", "height 0", "breakpoint pending off", "print symbol-loading off"],
];

/** A gdb that reads debug information. It never controls a program or a guest. */
export interface Gdb {
  /** Runs one command and returns all that it prints, errors included. */
  ask(command: string): Promise<string>;
  /** Our end of the remote-protocol connection that the `CONNECT` command opens. */
  remote: Duplex;
  close(): Promise<unknown>;
}

export const CONNECT = "target remote | cat <&4 & cat >&4";

export async function openGdb(run: RunTool, program: "gdb" | "gdb-multiarch"): Promise<Gdb> {
  const stop = new AbortController();
  let printed = "";
  let onPrinted = (): void => {};
  let started: (connections: Connections) => void = () => {};
  const connected = new Promise<Connections>((resolve) => {
    started = resolve;
  });
  const ended = run([program, "-nx", "-q", ...SETTINGS.flatMap((setting) => ["-iex", `set ${setting}`])], {
    stop: stop.signal,
    onStart: (connections) => started(connections),
    onOutput(more) {
      printed += more;
      onPrinted();
    },
  });
  const gone = ended.then(({ status, output }): never => {
    if (/not found|No such file/.test(output.slice(0, 200)) && status !== null)
      throw new EnvironmentError("missing-tool", `${program} was not found.`, `Install it: apt install ${program}.`);
    throw new EnvironmentError("tool-failed", `gdb ended: ${output.trim().split("\n").at(-1)}.`, "Ask it for less.");
  });
  gone.catch(() => {});
  const { input, sockets } = await Promise.race([connected, gone]);

  function ask(command: string): Promise<string> {
    const answered = new Promise<string>((resolve) => {
      onPrinted = () => printed.endsWith(END_OF_ANSWER) && resolve(printed.slice(0, -END_OF_ANSWER.length).trim());
    });
    printed = "";
    input.write(`${command}\necho \\n${END_OF_ANSWER.replace("\n", "\\n")}\n`);
    return Promise.race([answered, gone]);
  }
  await ask("echo");
  return {
    ask,
    remote: sockets[0],
    close() {
      stop.abort();
      for (const socket of sockets) socket.destroy();
      return ended.catch(() => {});
    },
  };
}

/** Quotes a path as one argument of a gdb command. */
export const gdbPath = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", " ")}"`;
