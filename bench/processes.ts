import { execFileSync, spawnSync } from "node:child_process";
import { packageFile } from "../src/data/package-file.js";

export const MAIN_FILE = packageFile("dist/cli/main.js");
export const FAULTLINE = [process.execPath, MAIN_FILE];

export function output(cwd: string, [program = "", ...args]: string[], input?: string): string {
  return execFileSync(program, args, { cwd, input, encoding: "utf8", maxBuffer: 2 ** 29 });
}

/** One whole process: its milliseconds, and the lines that it printed. Exit code 1 means no match to every grep. */
export function timeProcess(cwd: string, [program = "", ...args]: string[]): { milliseconds: number; lines: number } {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: "latin1", maxBuffer: 2 ** 29 });
  const milliseconds = performance.now() - start;
  if (status !== 0 && status !== 1) throw new Error(`${program} failed: ${stderr}`);
  return { milliseconds, lines: stdout.split("\n").length - 1 };
}

interface Cost {
  seconds: number;
  cpuSeconds: number;
  /** The peak resident size of the largest process, with all its threads. */
  megabytes: number;
}

/** A long process under GNU time. */
export function costOf(cwd: string, command: string[], { input = "", exitCode = 0 } = {}): Cost {
  const { status, stderr } = spawnSync("time", ["-f", "%e %U %S %M", ...command], {
    cwd,
    input,
    encoding: "utf8",
    stdio: ["pipe", "ignore", "pipe"],
  });
  if (status !== exitCode) throw new Error(`${command.join(" ")} exited with ${status}: ${stderr}`);
  const [seconds = 0, user = 0, system = 0, kilobytes = 0] =
    stderr.trim().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { seconds, cpuSeconds: Math.round(user + system), megabytes: Math.round(kilobytes / 1000) };
}
