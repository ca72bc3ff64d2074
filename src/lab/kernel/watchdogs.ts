import type { Crash } from "../../contract/crash.js";
import { optionsOf } from "./config.js";

const MARGIN_SECONDS = 40;

interface Watchdog {
  reports: RegExp;
  /** The config option without which the watchdog never fires. */
  option: string;
  parameter: string;
  /** The default period, which `parameter` overrides: a number of seconds, or the config option that sets it. */
  period: number | string;
  /** How many periods a report may take. A watchdog that checks once per period may need two. */
  periods: number;
}

const WATCHDOGS: Watchdog[] = [
  {
    reports: /unregister_netdevice/,
    option: "NET",
    parameter: "sysctl.net.core.netdev_unregister_timeout_secs",
    period: 10,
    periods: 1,
  },
  {
    reports: /workqueue lockup/,
    option: "WQ_WATCHDOG",
    parameter: "workqueue.watchdog_thresh",
    period: 30,
    periods: 2,
  },
  {
    reports: /task hung/,
    option: "DETECT_HUNG_TASK",
    parameter: "sysctl.kernel.hung_task_timeout_secs",
    period: "DEFAULT_HUNG_TASK_TIMEOUT",
    periods: 2,
  },
  {
    reports: /(soft|hard) lockup|rcu detected/,
    option: "SOFTLOCKUP_DETECTOR",
    parameter: "watchdog_thresh",
    period: 10,
    periods: 2.5,
  },
  {
    reports: /(soft|hard) lockup|rcu detected/,
    option: "RCU_STALL_COMMON",
    parameter: "rcupdate.rcu_cpu_stall_timeout",
    period: "RCU_CPU_STALL_TIMEOUT",
    periods: 1,
  },
];
/** The time allowed for a leak report, since the reproducer runs several kmemleak scans itself. */
const LEAK_SECONDS = 120;

/** The seconds that a slow report may take: `reported` for the reported crash, and `any` for the slowest watchdog. */
export function reportSeconds(
  config: string,
  kernelArgs: string[],
  reported: Crash | undefined,
): { reported: number; any: number } {
  const options = optionsOf(config);
  const words = [...(options.get("CMDLINE") ?? "").replaceAll('"', "").split(" "), ...kernelArgs.join(" ").split(" ")];
  function secondsOf({ parameter, period, periods }: Watchdog): number {
    const given = words.findLast((word) => word.startsWith(`${parameter}=`))?.slice(parameter.length + 1);
    const seconds = Number(given ?? (typeof period === "number" ? period : options.get(period)));
    return (seconds || 0) * periods + MARGIN_SECONDS;
  }
  const active = WATCHDOGS.filter(({ option }) => options.get(option) === "y");
  const slowest = (watchdogs: Watchdog[]): number => Math.max(0, ...watchdogs.map(secondsOf));
  const ofReport = slowest(active.filter(({ reports }) => reports.test(reported?.title ?? "")));
  return { reported: reported?.kind === "memory-leak" ? LEAK_SECONDS : ofReport, any: slowest(active) };
}
