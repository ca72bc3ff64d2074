import { constants } from "node:os";
import type { Crash, CrashKind } from "../../contract/crash.js";
import { parseReport } from "../../parse/report/parse-report.js";
import type { ProcessResult } from "../process.js";
import { lastLines, type Run } from "../rig.js";

const FATAL_SIGNALS: Record<string, CrashKind> = {
  SIGSEGV: "segv",
  SIGBUS: "segv",
  SIGILL: "abort",
  SIGTRAP: "abort",
  SIGABRT: "abort",
  SIGFPE: "divide-error",
};
/** A sanitizer's complaint in a form that the parser may not know. None may pass for a clean run. */
const TROUBLE = /^(==\d+==\s*(ERROR|FATAL)|(FATAL|SUMMARY|WARNING): \w+Sanitizer|\w+Sanitizer:).*/m;

export function judgeRun({ status, ending, output }: ProcessResult, seconds: number): Run {
  const log = lastLines(output);
  const failed = (outcome: Run["outcome"], problem: string): Run => ({ outcome, problem, crashes: [], status, log });
  const crashes = parseReport(output, { bare: false });
  if (crashes[0]) return { outcome: "crashed", crashes, status, log: crashes[0].text };

  if (ending === "timeout") return failed("lost", `it hung: it had not ended after ${seconds} s`);
  if (ending === "flood") return failed("lost", "it printed more than 64 MB");
  if (status === null) return failed("lost", "it was killed");
  // These are the shell's and the loader's ways to say that the program never ran.
  if (status === 126 || status === 127) return failed("not-started", lastLines(output, 1) || `status ${status}`);

  const signal = Object.entries(constants.signals).find(([, number]) => number === status - 128)?.[0];
  const kind = signal && FATAL_SIGNALS[signal];
  if (signal && kind) return { outcome: "crashed", crashes: [bareCrash(kind, signal, log)], status, log };
  if (signal) return failed("lost", `it was killed by ${signal}`);
  const trouble = TROUBLE.exec(output)?.[0];
  if (trouble) return failed("lost", `it printed "${trouble}"`);
  return { outcome: "clean", crashes: [], status, log };
}

/** A death by signal, from a build with no sanitizer to say where. */
function bareCrash(kind: CrashKind, signal: string, text: string): Crash {
  const title = `killed by ${signal}`;
  const unknown = { function: null, release: null, version: null, architecture: null, taint: null, task: null };
  const empty = { frames: [], stacks: [], modules: [], firstLine: 1, lastLine: 1 };
  return { kind, title, headline: title, source: "program", text, ...unknown, ...empty };
}
