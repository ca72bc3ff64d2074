import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { packageFile } from "../../src/data/package-file.js";

export const FAULTLINE = [process.execPath, packageFile("dist/cli/main.js")];

export function output(cwd: string, [program = "", ...args]: string[], input?: string): string {
  return execFileSync(program, args, { cwd, input, encoding: "utf8", maxBuffer: 2 ** 29 });
}

/** The C files of a checkout, one a line, as ctags and cscope take them. */
export const cFilesOf = (checkout: string): string => output(checkout, ["git", "ls-files", "*.c", "*.h"]);

export function bytesIn(folder: string): number {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0);
}

/** One whole process: its milliseconds, and the lines that it printed. Exit code 1 means no match to every grep. */
export function timeProcess(cwd: string, [program = "", ...args]: string[]): { milliseconds: number; lines: number } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: "latin1", maxBuffer: 2 ** 29 });
  const milliseconds = performance.now() - start;
  if (status !== 0 && status !== 1) throw new Error(`${program} failed: ${stderr}`);
  return { milliseconds, lines: stdout.split("\n").length - 1 };
}

export interface Cost {
  seconds: number;
  cpuSeconds: number;
  /** The peak resident size of the largest process, with all its threads. */
  megabytes: number;
}

/** A long process under GNU time. */
export function costOf(cwd: string, command: string[], input = ""): Cost {
  const { status, stderr } = spawnSync("time", ["-f", "%e %U %S %M", ...command], { cwd, input, encoding: "utf8" });
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  const [seconds = 0, user = 0, system = 0, kilobytes = 0] =
    stderr.trim().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { seconds, cpuSeconds: Math.round(user + system), megabytes: Math.round(kilobytes / 1000) };
}

/** A real `faultline serve`, and a client that keeps its connection. */
export async function startServer(home: string, scope: Record<string, string>) {
  const [node = "", ...args] = FAULTLINE;
  const server = spawn(node, [...args, "serve", "--port", "0", "--json", "--home", home], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  let url: string | undefined;
  for await (const line of createInterface(server.stdout)) {
    url = /http:\/\/[^"\s]+/.exec(line)?.[0];
    if (url) break;
  }
  if (!url) throw new Error("The server did not start.");
  server.stdout.resume();
  const agent = new Agent({ keepAlive: true });

  async function ask<Result>(
    query: string,
    fields: Record<string, string>,
  ): Promise<{ milliseconds: number; results: Result[] }> {
    const start = performance.now();
    const request = get(new URL(`/v1/${query}?${new URLSearchParams({ ...scope, ...fields })}`, url), { agent });
    const [response] = await once(request, "response");
    const body = Buffer.concat(await response.toArray()).toString();
    const milliseconds = performance.now() - start;
    if (response.statusCode !== 200) throw new Error(`${query} ${JSON.stringify(fields)}: ${body}`);
    return { milliseconds, results: JSON.parse(body).results };
  }

  async function stop(): Promise<void> {
    agent.destroy();
    server.kill();
    await once(server, "exit");
  }
  return { ask, stop };
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** The distinct text symbols of a System.map. */
export function textSymbols(systemMap: string): string[] {
  const rows = readFileSync(systemMap, "utf8").matchAll(/^\w+ [tTW] (\S+)$/gm);
  return [...new Set(Array.from(rows, ([, name = ""]) => name))];
}
