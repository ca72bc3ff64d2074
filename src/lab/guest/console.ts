import type { Crash } from "../../contract/crash.js";
import { parseReport } from "../../parse/report/parse-report.js";
import { lastLines, type ReproducerRun } from "../harness.js";
import { STALLS } from "../same-crash.js";

/** The taint bits for a machine check, a bad page, an oops, a warning and a soft lockup. */
const TROUBLE_TAINTS = (1 << 4) | (1 << 5) | (1 << 7) | (1 << 9) | (1 << 14);
const PREFIX = String.raw`^(?:\[[^\]\n]*\] ?)*`;
/**
 * Matches kernel reports that the parser may not know, so that none passes for a clean run. Many harmless notices start
 * with "WARNING:" too, so that counts only if a call trace follows.
 */
const TROUBLE = new RegExp(
  `${PREFIX}(?:BUG:|Oops:|Kernel panic|UBSAN:|kernel BUG at|INFO: .*(?:stall|blocked)|turning off the locking|` +
    String.raw`int3: |Alignment trap:|WARNING:(?=(?:.*\r?\n){1,40}.*Call [Tt]race)).*`,
  "m",
);
/** Notices that look like reports. They are removed, as a nearby allocation failure could lend them its stack. */
const NOTICES = [
  /WARNING: (?:[Tt]he mand mount option|fbcon: |workqueue cpumask|Unprivileged eBPF|See https|kernel not compiled with)/,
  /WARNING: (?:Unsupported flag value|\/etc\/ssh)|warning: .* uses (?:deprecated|wireless)/i,
  /(?:EXT4-fs|XFS)(?: \(.*\))?: .*WARNING|\bDEBUG:|_DEBUG:|xlog_status:/,
  /INFO: (?:lockdep is turned off|Stall ended|NMI handler|recovery required)|(?:handler|interrupt).*took too long/,
];
/** The kernel logs this and rightly carries on, so it counts as a crash only if it is the reported one. */
const ALLOCATION_FAILURE = /^page allocation failure/;
/** How shells and busybox's commands say that a program, given by its path or to another program, is not there. */
const NOT_FOUND =
  /^\S+: (?:.*line \d+: )?(?:exec: )?(\S+): not found$|(?:can't execute|failed to run command) '([^']+)': No such file|: line \d+: ((?:\.|\S*\/s?bin)\/\S+): No such file/m;

export type GuestStep =
  | "booted"
  | "takes-payload"
  | "loaded"
  | "started"
  | "exec-failed"
  | "exited"
  | "missing"
  | "blocked"
  | "fuse-aborted"
  | "unkillable"
  | "finished"
  | "output-cut"
  | "still-busy"
  | "alive";

/** A guest's console, split into the kernel's messages, init's progress markers and the reproducer's output. */
export interface Transcript {
  /** What the kernel printed, and the steps that init reported. */
  kernel: string;
  /** What the reproducer printed. */
  output: string;
  /** Both, for a person to read. */
  console: string;
  step(name: GuestStep): { at: number; value: string } | undefined;
  /** The address of a kernel function as init reported it; 0 if init did not find it. */
  addressOf(name: string): bigint;
}

export function readTranscript(raw: string, token: string): Transcript {
  const text = raw.replaceAll("\r\n", "\n");
  const printed = new RegExp(`${PREFIX}faultline-${token}: (line|text)(?: (.*))?\\n`, "gm");
  const restore = (_: string, kind?: string, line = ""): string => (kind === "line" ? `${line}\n` : line);
  const kernel = text.replace(printed, "");
  return {
    kernel,
    output: [...text.matchAll(printed)].map(([whole, kind, line]) => restore(whole, kind, line)).join(""),
    console: text
      .replace(printed, restore)
      .replace(new RegExp(`(?:\\[[^\\]\\n]*\\] ?)*faultline-${token}: .*\\n`, "g"), ""),
    addressOf: (name) => BigInt(`0x${new RegExp(`faultline-${token}: ${name} (\\w+)\\n`).exec(kernel)?.[1] ?? 0}`),
    step(name) {
      const match = new RegExp(`faultline-${token}: ${name} (.*)\\n`).exec(kernel);
      return match ? { at: match.index, value: match[1] ?? "" } : undefined;
    },
  };
}

function withoutNotices(text: string): string {
  return text.replace(/^.*(?:WARNING|warning|INFO|DEBUG|status|too long).*\n/gm, (line) =>
    NOTICES.some((notice) => notice.test(line)) ? "" : line,
  );
}

export function crashesIn(text: string, reported?: Crash): Crash[] {
  const counts = ({ title }: Crash): boolean =>
    !ALLOCATION_FAILURE.test(title) || ALLOCATION_FAILURE.test(reported?.title ?? "");
  return parseReport(withoutNotices(text), { bare: false }).filter(counts);
}

/** Judges a VM's console. It is clean only if init saw the reproducer start and end, and was alive afterwards. */
export function judgeConsole(
  { kernel, output, console: whole, step }: Transcript,
  ending: string,
  reported?: Crash,
): ReproducerRun {
  const booted = step("booted");
  const exited = step("exited");
  const common = { status: exited ? Number(exited.value) : null, log: lastLines(whole), console: whole, output };
  const failed = (outcome: ReproducerRun["outcome"], problem: string): ReproducerRun => ({
    outcome,
    problem,
    crashes: [],
    ...common,
  });

  // A report while booting also switches off KASAN's or lockdep's later ones, so the run would prove nothing.
  const [early] = crashesIn(kernel.slice(0, booted?.at));
  if (early) return { ...failed("not-started", `it crashed while booting: ${early.title}`), log: early.text };
  if (!booted) return failed("not-started", `${ending} before the guest's init ran`);

  const afterBoot = kernel.slice(booted.at);
  // kmemleak reports to a debugfs file that the reproducer prints, so leaks are looked for in its output.
  const leaks = /^(?:BUG: memory leak|unreferenced object)/m.test(output) ? crashesIn(output) : [];
  const crashes = [...crashesIn(afterBoot, reported), ...leaks.filter(({ kind }) => kind === "memory-leak")];
  const whileRunning = !exited && !step("finished");
  if (crashes[0])
    return {
      outcome: "crashed",
      crashes,
      report: withoutNotices(afterBoot),
      whileRunning,
      ...common,
      log: crashes[0].text,
    };
  if (step("loaded")?.value !== "0")
    return failed("not-started", `the guest could not be set up: ${lastLines(output, 1) || ending}`);
  if (!step("started"))
    return failed("not-started", `the guest could not start the reproducer: ${step("exec-failed")?.value ?? ending}`);

  const alive = step("alive");
  const trouble = TROUBLE.exec(withoutNotices(afterBoot))?.[0].trim();
  if (trouble) return failed("lost", `the kernel printed "${trouble}"`);
  const missingCommand = step("missing")?.value ?? NOT_FOUND.exec(output)?.slice(1).find(Boolean);
  if (missingCommand) return { ...failed("not-started", `the guest has no command ${missingCommand}`), missingCommand };
  if (common.status === 127) return failed("not-started", `it ended as for a missing command: ${lastLines(output, 1)}`);
  if (step("unkillable")) return failed("lost", "the reproducer hung in the kernel and could not be killed");
  if (step("blocked")) return failed("lost", "the reproducer hung, waiting in the kernel until the time was up");
  if (!alive || !step("finished")) return failed("lost", `${ending} while the reproducer ran, with no report`);
  if (Number(alive.value) & ~Number(booted.value) & TROUBLE_TAINTS)
    return failed("lost", "the kernel tainted itself with no report");
  return { outcome: "clean", crashes: [], waitedForItself: step("fuse-aborted") !== undefined, ...common };
}

/** Whether a boot ended in a lockup or RCU stall. A suspended or starved host causes those, so the boot is retried. */
export function stalledWhileBooting({ outcome, log }: ReproducerRun): boolean {
  return outcome === "not-started" && crashesIn(log).some(({ kind }) => STALLS.includes(kind));
}
