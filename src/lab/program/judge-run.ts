import { constants } from "node:os";
import type { Crash, CrashKind, Frame } from "../../contract/crash.js";
import type { ProcessResult } from "../../data/process.js";
import { parseReport } from "../../parse/report/parse-report.js";
import { lastLines, type ReproducerRun } from "../harness.js";
import { isSameCrash } from "../same-crash.js";
import type { Trace } from "./tracer.js";

const FATAL_SIGNALS: Record<string, CrashKind> = {
  SIGSEGV: "segv",
  SIGBUS: "segv",
  SIGILL: "abort",
  SIGTRAP: "abort",
  SIGABRT: "abort",
  SIGFPE: "divide-error",
};
/** Matches sanitizer errors that the parser may not know, so that none passes for a clean run. */
const TROUBLE = /^(==\d+==\s*(ERROR|FATAL)|(FATAL|SUMMARY|WARNING): \w+Sanitizer|\w+Sanitizer:).*/m;
const MOST_PLACES = 8;

type Signal = Trace["signals"][number];
/** Finds the functions at the address where a signal was raised, innermost first. */
type Locate = (signal: Signal) => Promise<Frame[]>;

const signalName = (number: number): string | undefined =>
  Object.entries(constants.signals).find(([, value]) => value === number)?.[0];

export async function judgeRun(
  result: ProcessResult,
  trace: Trace,
  seconds: number,
  locate: Locate,
): Promise<ReproducerRun> {
  const { ending, output } = result;
  const status = trace.status ?? result.status;
  const printed = [...trace.printed.values()];
  const common = { status, log: lastLines(output), console: output, output };
  const failed = (outcome: ReproducerRun["outcome"], problem: string): ReproducerRun => ({
    outcome,
    problem,
    crashes: [],
    ...common,
  });

  const reports = reportsIn(output, printed);
  if (reports[0]) return { outcome: "crashed", crashes: reports, ...common, log: reports[0].text };

  // A signal also counts as fatal if its handler only reports it and exits with an error.
  const isFatal = ({ process, signal }: Signal): boolean =>
    FATAL_SIGNALS[signalName(trace.killedBy.get(process) ?? 0) ?? ""] !== undefined ||
    (trace.exitStatus.has(process) && signal !== constants.signals.SIGTRAP);
  async function describe(signals: Signal[]): Promise<Crash[]> {
    const distinct = new Map(signals.map((signal) => [`${signal.binary} ${signal.address}`, signal]));
    const crashes = [...distinct.values()]
      .slice(0, MOST_PLACES)
      .map(async (signal) => bareCrash(signalName(signal.signal) ?? "", await locate(signal), common.log));
    return Promise.all(crashes);
  }
  const deaths = await describe(trace.signals.filter(isFatal));
  if (deaths.length > 0) return { outcome: "crashed", crashes: deaths, ...common };

  if (ending === "timeout" && status === null) return failed("lost", `it hung: it had not ended after ${seconds} s`);
  if (ending === "flood") return failed("lost", "it printed more than 64 MB");
  if (status === null) return failed("lost", "it was killed");
  // These are the shell's and the loader's ways to say that the program never ran.
  if (status === 126 || status === 127) return failed("not-started", lastLines(output, 1) || `status ${status}`);

  const signal = signalName(status - 128);
  if (signal && FATAL_SIGNALS[signal])
    return { outcome: "crashed", crashes: [bareCrash(signal, [], common.log)], ...common };
  if (signal) return failed("lost", `it was killed by ${signal}`);
  const trouble = TROUBLE.exec([output, ...printed].join("\n"))?.[0];
  if (trouble) return failed("lost", `it printed "${trouble}"`);
  return { outcome: "clean", crashes: [], caught: await describe(trace.signals), ...common };
}

/** The crash reports in the output, plus any that a sanitizer printed elsewhere, such as to a redirected stderr. */
function reportsIn(output: string, printed: string[]): Crash[] {
  const shown = parseReport(output, { bare: false });
  const hidden = printed.flatMap((text) => parseReport(text, { bare: false }));
  return [...shown, ...hidden.filter((crash) => !shown.some((other) => isSameCrash(other, crash)))];
}

/** A fatal signal, from a build with no sanitizer to describe it. */
function bareCrash(signal: string, frames: Frame[], text: string): Crash {
  const headline = `killed by ${signal}`;
  const name = frames[0]?.function ?? null;
  const stacks: Crash["stacks"] = name ? [{ role: "access", heading: "", frames, machinery: [], guesses: [] }] : [];
  const unknown = { release: null, version: null, architecture: null, taint: null, task: null };
  return {
    kind: FATAL_SIGNALS[signal] ?? "unknown",
    title: name ? `${headline} in ${name}` : headline,
    headline,
    function: name,
    frames,
    stacks,
    source: "program",
    text,
    ...unknown,
    modules: [],
    firstLine: 1,
    lastLine: 1,
  };
}
