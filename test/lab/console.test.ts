import { describe, expect, test } from "vitest";
import { judgeConsole, readTranscript, stalledWhileBooting } from "../../src/lab/guest/console.js";
import { reportSeconds } from "../../src/lab/kernel/watchdogs.js";
import { requireCrashes } from "../../src/parse/report/parse-report.js";

const WHOLE = ["booted 0", "loaded 0", "started 0", "exited 0", "finished 0", "alive 0"].map(
  (step) => `faultline-t: ${step}`,
);
const STACK = [
  "CPU: 0 PID: 30 Comm: repro Not tainted 6.1.0 #1",
  "Call Trace:",
  " dump_stack_lvl+0x51/0x66",
  " ring_grow+0x1/0x20",
  " ring_write+0x1/0x20",
];
const ALLOCATION_FAILURE = ["repro: page allocation failure: order:9, mode:0xcc0(GFP_KERNEL)", ...STACK];

const transcriptOf = (lines: string[]) =>
  readTranscript(lines.map((line) => `[    1.000000] ${line}\r\n`).join(""), "t");
const judge = (lines: string[]) => judgeConsole(transcriptOf(lines), "the guest reset");
const during = (...lines: string[]) => WHOLE.toSpliced(3, 0, ...lines);

describe("a guest's console", () => {
  test("is clean only with every proof", () => {
    expect(judge(WHOLE).outcome).toBe("clean");
    const without = (step: string) => judge(WHOLE.filter((line) => !line.includes(step))).outcome;
    expect(["booted", "loaded", "started", "finished", "alive"].map(without)).toEqual([
      ...["not-started", "not-started", "not-started"],
      ...["lost", "lost"],
    ]);
    expect(judge([]).outcome).toBe("not-started");
    expect(judge(WHOLE.map((line) => line.replace("-t:", "-other:"))).outcome).toBe("not-started");
  });

  test.each([
    [["faultline-t: blocked 0"]],
    [["faultline-t: unkillable 0"]],
    [["faultline-t: alive 512"]],
    [["faultline-t: missing mkfs.xfs"]],
    [["faultline-t: line /repro: line 2: /opt/tool: not found"]],
    [["faultline-t: line ./run: line 2: ./helper: not found"]],
    [["faultline-t: line BUG: memory leak", "faultline-t: line unreferenced object 0xffff888000100000 (size 64):"]],
    [["BUG: of a kind never seen before"]],
    [["WARNING: of a kind never seen before", ...STACK]],
    [["turning off the locking correctness validator."]],
    [["VFS: Busy inodes after unmount of loop0. Self-destruct in 5 seconds."]],
    [["unregister_netdevice: waiting for veth0 to become free. Usage count = 2"]],
  ])("is not clean with %j", (lines) => {
    expect(judge(during(...lines)).outcome).not.toBe("clean");
  });

  test.each([
    [["WARNING: The mand mount option has been deprecated and", "         and is ignored by this kernel.", ...STACK]],
    [["WARNING: fbcon: Driver 'vkmsdrmfb' missed to adjust virtual screen size (0x0 vs. 128x48)"]],
    [["WARNING: workqueue cpumask: online intersect > possible intersect"]],
    [["WARNING: a notice that is in no table"]],
    [["INFO: lockdep is turned off."]],
    [["INFO: NMI handler (perf_event_nmi_handler) took too long to run: 1.2 msecs"]],
    [["traps: repro[31] general protection fault ip:401000 sp:7ffd error:0 in repro[401000+1000]"]],
    [["FAULT_INJECTION: forcing a failure.", ...STACK]],
    [ALLOCATION_FAILURE],
    [["faultline-t: line BUG: KASAN: use-after-free in what the reproducer prints+0x1/0x2"]],
  ])("stays clean with %j", (lines) => {
    expect(judge(during(...lines)).outcome).toBe("clean");
  });

  test("shows a failed allocation where that is what was reported", () => {
    const [reported] = requireCrashes(ALLOCATION_FAILURE.join("\n"));
    expect(judgeConsole(transcriptOf(during(...ALLOCATION_FAILURE)), "", reported).outcome).toBe("crashed");
  });

  test("gives the reproducer's output apart, and it cannot stand in for a step", () => {
    const printed = [
      "faultline-t: text one, ",
      "faultline-t: line two",
      "ring: resized",
      "faultline-t: line faultline-t: alive 0",
    ];
    expect(judge([...WHOLE.slice(0, -1), ...printed])).toMatchObject({
      outcome: "lost",
      output: "one, two\nfaultline-t: alive 0\n",
      console: expect.stringContaining("one, two\n[    1.000000] ring: resized\n"),
    });
  });
});

test("of the crashes while booting, only a stall earns a second boot", () => {
  const booting = (headline: string) =>
    judge([headline, "Call Trace:", " tracefs_init+0x1/0x2", " do_one_initcall+0x1/0x2"]);
  expect(stalledWhileBooting(booting("watchdog: BUG: soft lockup - CPU#0 stuck for 134s! [swapper/0:1]"))).toBe(true);
  expect(stalledWhileBooting(booting("BUG: KASAN: use-after-free in tracefs_init+0x1/0x2"))).toBe(false);
});

test.each([
  ["unregister_netdevice: waiting for veth0 to become free. Usage count = 2", 180],
  ["BUG: workqueue lockup - pool cpus=0 node=0 flags=0x0 nice=0 stuck for 141s!", 320],
  ["INFO: task repro:30 blocked for more than 143 seconds.", 240],
  ["BUG: KASAN: use-after-free in ring_write+0x1/0x2", 0],
])("a run lasts as long as the kernel's own settings need for %j", (headline, reported) => {
  const config = [
    'CONFIG_CMDLINE="workqueue.watchdog_thresh=140 sysctl.net.core.netdev_unregister_timeout_secs=140"',
    ...["NET=y", "WQ_WATCHDOG=y", "DETECT_HUNG_TASK=y", "DEFAULT_HUNG_TASK_TIMEOUT=100"].map(
      (line) => `CONFIG_${line}`,
    ),
  ].join("\n");
  expect(reportSeconds(config, [], requireCrashes(headline)[0])).toEqual({ reported, any: 320 });
});
