import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { createClient } from "../../src/contract/client.js";
import { packageFile } from "../../src/data/package-file.js";
import { temporaryFolder } from "./repository.js";

export const MAIN_FILE = packageFile("dist/cli/main.js");

export interface Place {
  home: string;
  cwd?: string;
  env?: Record<string, string>;
}

const running = new Set<ChildProcess>();
afterAll(async () => {
  await Promise.all([...running].map((child) => child.kill() && once(child, "exit")));
});

/** None of the developer's own settings, keys or downloads reach a test. */
export function environmentOf({ home, env }: Place) {
  return { PATH: process.env.PATH!, FAULTLINE_HOME: home, XDG_CONFIG_HOME: home, HF_HUB_OFFLINE: "1", ...env };
}

export function spawnCommand(args: string[], place: Place) {
  const child = spawn(process.execPath, [MAIN_FILE, ...args], {
    cwd: place.cwd ?? place.home,
    env: environmentOf(place),
  });
  running.add(child);
  child.on("exit", () => running.delete(child));
  return child;
}

/** Runs the built command line to its end. */
export async function faultline(args: string[], place: Place, input = "") {
  const child = spawnCommand(args, place);
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { status, stdout, stderr };
}

/** Writes a config file, and returns the environment that names it. */
export function configured(config: object, folder = temporaryFolder()) {
  const path = join(folder, "config.json");
  writeFileSync(path, JSON.stringify(config));
  return { FAULTLINE_CONFIG: path };
}

export type TestServer = Awaited<ReturnType<typeof serve>>;

/** Starts `faultline serve` on a free port. It is stopped when the test file ends. */
export async function serve(place: Place, args: string[] = []) {
  const child = spawnCommand(["serve", "--json", ...(args.includes("--port") ? [] : ["--port", "0"]), ...args], place);
  const logLines: string[] = [];
  createInterface(child.stderr).on("line", (line) => logLines.push(line));
  const exited = once(child, "close");
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error(`The server did not start: ${logLines.join("\n")}`);
  const url: string = JSON.parse(line).url;
  return {
    url,
    port: new URL(url).port,
    pid: child.pid!,
    logLines,
    client: createClient({ baseUrl: url, token: place.env?.FAULTLINE_TOKEN }),
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
