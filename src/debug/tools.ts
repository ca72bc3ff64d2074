import { type ProcessOptions, type ProcessResult, runProcess } from "../data/process.js";

/** Runs binutils and gdb: in the lab's bubblewrap sandbox for what the lab built, and directly for a user's files. */
export type RunTool = (argv: string[], options?: ProcessOptions) => Promise<ProcessResult>;

export const onHost =
  (signal: AbortSignal | undefined): RunTool =>
  (argv, options) =>
    runProcess(argv, { env: { ...process.env, LC_ALL: "C" }, signal, ...options });
