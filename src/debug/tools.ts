import { type ProcessOptions, type ProcessResult, runProcess } from "../data/process.js";

/** Runs binutils and gdb. What the lab built is read inside its sandbox, and a user's own files outside. */
export type RunTool = (argv: string[], options?: ProcessOptions) => Promise<ProcessResult>;

export const onHost =
  (signal: AbortSignal | undefined): RunTool =>
  (argv, options) =>
    runProcess(argv, { env: { ...process.env, LC_ALL: "C" }, signal, ...options });
