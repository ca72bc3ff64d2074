import type { Crash } from "../../contract/crash.js";
import { parseReport } from "../../parse/report/parse-report.js";
import { lastLines, type Run } from "../rig.js";
import { STALLS } from "../same-crash.js";

/** The taint bits for a machine check, a bad page, an oops, a warning and a soft lockup. */
const TROUBLE_TAINTS = (1 << 4) | (1 << 5) | (1 << 7) | (1 << 9) | (1 << 14);
/** Some kernel reports in a form that the parser may not know. None may pass for a clean run. */
const TROUBLE =
  /^(\[[^\]\n]*\] ?)*(BUG:|WARNING:|Oops:|Kernel panic|UBSAN:|kernel BUG at|INFO: .*(stall|blocked)|turning off the locking).*/m;

export type GuestStep = "booted" | "started" | "exited" | "blocked" | "unkillable" | "finished" | "alive";

/** A step that guest/init.c reported, with its number. */
export function findStep(text: string, token: string, step: GuestStep): { at: number; value: number } | undefined {
  const match = new RegExp(`faultline-${token}: ${step} (\\d+)\\r?\\n`).exec(text);
  return match ? { at: match.index, value: Number(match[1]) } : undefined;
}

export const crashesIn = (text: string): Crash[] => parseReport(text, { bare: false });

/** Judges a VM's console. It is clean only if init saw the reproducer start and end, and was alive afterwards. */
export function judgeConsole(text: string, token: string, ending: string): Run {
  const step = (name: GuestStep): ReturnType<typeof findStep> => findStep(text, token, name);
  const booted = step("booted");
  const status = step("exited")?.value ?? null;
  const log = lastLines(text);
  const failed = (outcome: Run["outcome"], problem: string): Run => ({ outcome, problem, crashes: [], status, log });

  // A report while booting also switches off KASAN's or lockdep's later ones, so the run would prove nothing.
  const [early] = crashesIn(text.slice(0, booted?.at));
  if (early) return { ...failed("not-started", `it crashed while booting: ${early.title}`), log: early.text };
  if (!booted) return failed("not-started", `${ending} before the guest's init ran`);

  const afterBoot = text.slice(booted.at);
  const crashes = crashesIn(afterBoot);
  const whileRunning = !step("exited") && !step("finished");
  if (crashes[0]) return { outcome: "crashed", crashes, status, whileRunning, log: crashes[0].text };
  if (!step("started")) return failed("not-started", "the guest could not start the reproducer");

  const alive = step("alive");
  const trouble = TROUBLE.exec(afterBoot)?.[0].trim();
  if (trouble) return failed("lost", `the kernel printed "${trouble}"`);
  if (step("unkillable")) return failed("lost", "the reproducer hung in the kernel and could not be killed");
  if (step("blocked")) return failed("lost", "the reproducer hung, waiting in the kernel until the time was up");
  if (!alive || !step("finished")) return failed("lost", `${ending} while the reproducer ran, with no report`);
  if (alive.value & ~booted.value & TROUBLE_TAINTS) return failed("lost", "the kernel tainted itself with no report");
  return { outcome: "clean", crashes: [], status, log };
}

/** A host that is suspended or starved sets the guest's watchdogs off, which says nothing about the kernel. */
export function stalledWhileBooting({ outcome, log }: Run): boolean {
  return outcome === "not-started" && crashesIn(log).some(({ kind }) => STALLS.includes(kind));
}
