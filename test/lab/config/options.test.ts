import { expect, test } from "vitest";
import { detectorsFor } from "../../../src/lab/config/detectors.js";
import { createSolver, type Plan } from "../../../src/lab/config/solver.js";
import { conditionOf, readRoutes } from "../../../src/parse/kbuild/build-routes.js";
import { describeCondition, MODULE, option } from "../../../src/parse/kbuild/condition.js";
import { readKconfigOptions } from "../../../src/parse/kbuild/kconfig-options.js";
import { readPreprocessorCondition } from "../../../src/parse/kbuild/read-condition.js";
import { requireCrashes } from "../../../src/parse/report/parse-report.js";
import { FAKE_LINUX, reportOf } from "./fake-linux.js";

const files = new Map(Object.entries(FAKE_LINUX));
const options = readKconfigOptions(files, "x86");

test("each object has the conditions of its folders, its module and its own line", () => {
  const described = [...readRoutes(files, "x86")].flatMap(([stem, routes]) =>
    routes.map((route) => `${stem} in ${route.module}: ${describeCondition(conditionOf(route))}`),
  );
  expect(described).toEqual([
    "lib/checksum in checksum: CHECKSUM",
    "lib/realtime in realtime: REALTIME",
    "fs/open in open: y",
    "fs/ring/write in ring_fs: RING && RING",
    "fs/ring/deep/tree in ring_fs: RING && RING",
    "fs/ring/acl in ring_fs: RING && RING && RING_ACL",
    "lib/shared in ring_fs: RING && RING",
    "mm/nommu in nommu: !MMU",
    "mm/mmap in mmap: MMU",
    "mm/slub in slub: SLUB=y",
    "mm/slab in slab: SLUB!=y && SLAB!=n",
    "net/input in sctp: NET && SCTP",
    "net/stubs in stubs: NET && IPV6!=n",
  ]);
});

test("help texts, macros and other architectures define no option", () => {
  expect(["NOT_AN_OPTION", "ARM64", "HAVE_KASAN"].map((name) => options.has(name))).toEqual([false, false, true]);
  expect(describeCondition(options.get("MODULES")!.visible)).toBe("y");
});

test.each([
  ["IS_ENABLED(CONFIG_A) && !IS_BUILTIN(CONFIG_B)", "A!=n && B!=y"],
  ["(defined(CONFIG_A) || BITS > 32)", "(A!=n && A!=m) || (a test that is no option)"],
  ["0", "n"],
])("#if %s", (text, meaning) => {
  expect(describeCondition(readPreprocessorCondition(text))).toBe(meaning);
});

test.each<[string, string[], string[], string | undefined]>([
  ["if, menu, and the alternative that can hold", ["SCTP"], [], "NET=y INET=y SCTP=y"],
  ["a module, below a switch", ["SCTP_DEBUG"], ["SCTP"], "NET=y INET=y SCTP=m SCTP_DEBUG=y"],
  ["what depends on a module", ["IPV6", "SCTP"], ["IPV6"], "NET=y IPV6=m INET=y SCTP=m"],
  ["no prompt: a selector that is no test", ["CHECKSUM"], [], "NET=y INET=y SCTP=y CHECKSUM=y"],
  ["no prompt, as a module", ["CHECKSUM"], ["CHECKSUM"], "NET=y INET=y SCTP=m CHECKSUM=m"],
  ["no prompt: its default", ["RING_FAST"], [], "BLOCK=y RING=y RING_ACL=y RING_FAST=y"],
  ["an exclusion", ["KASAN", "KCSAN"], [], undefined],
  ["an exclusion the other way round", ["KASAN", "REALTIME"], [], undefined],
  ["two of one choice", ["SLUB", "SLAB"], [], undefined],
  ["what the architecture lacks", ["UBSAN"], [], undefined],
])("the solver: %s", (_, wanted, modular, expected) => {
  const { satisfy } = createSolver(options, new Map([["HAVE_KASAN", "y"]]), new Set(modular));
  let plan: Plan | undefined = { settings: new Map(), changes: new Map() };
  for (const name of wanted) plan = plan && satisfy(plan, option(name), MODULE, "wanted");
  expect(plan && [...plan.settings].map(([name, { value }]) => `${name}=${value}`).join(" ")).toBe(expected);
});

const WARNING = "WARNING: CPU: 0 PID: 1 at fs/open.c:1 ring_write+0x1/0x20";

test.each<[string, string, string?]>([
  ["BUG: KASAN: slab-out-of-bounds in f+0x1/0x2", "KASAN"],
  ["BUG: KMSAN: use-after-free in f+0x1/0x2", "KMSAN"],
  ["BUG: KCSAN: data-race in f / g", "KCSAN"],
  ["BUG: KFENCE: use-after-free read in f+0x1/0x2", "KFENCE"],
  ["BUG: kernel NULL pointer dereference, address: 0000000000000008", "KASAN"],
  ["UBSAN: shift-out-of-bounds in fs/open.c:1:1", "UBSAN"],
  ["BUG: memory leak", "DEBUG_KMEMLEAK"],
  ["WARNING: possible recursive locking detected", "PROVE_LOCKING"],
  ["WARNING: suspicious RCU usage", "PROVE_LOCKING"],
  ["BUG: scheduling while atomic: repro/1/0x00000002", "DEBUG_ATOMIC_SLEEP"],
  ["list_add corruption. prev->next should be next", "KASAN DEBUG_LIST"],
  [
    "ODEBUG: free active (active state 0) object type: work_struct",
    "DEBUG_OBJECTS DEBUG_OBJECTS_FREE DEBUG_OBJECTS_WORK",
  ],
  ["INFO: task repro:1 blocked for more than 120 seconds.", "DETECT_HUNG_TASK"],
  ["watchdog: BUG: soft lockup - CPU#0 stuck for 26s!", "SOFTLOCKUP_DETECTOR"],
  ["Watchdog detected hard LOCKUP on cpu 0", "HARDLOCKUP_DETECTOR"],
  ["BUG: workqueue lockup - pool cpus=0", "WQ_WATCHDOG SOFTLOCKUP_DETECTOR"],
  [WARNING, ""],
  [WARNING, "PROVE_LOCKING", "\tlockdep_assert_held(&ring->lock);"],
])("%s needs %s", (headline, expected, sourceLine = "") => {
  const [crash] = requireCrashes(reportOf(["ring_write", "vfs_write"], headline));
  const chosen = detectorsFor(crash, sourceLine).flatMap((detector) => detector.options);
  expect(chosen.join(" ")).toBe(expected);
});
