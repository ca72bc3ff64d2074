import type { Crash, CrashKind } from "../../contract/crash.js";

export interface Detector {
  /** Completes "for ...". */
  purpose: string;
  options: string[];
  /** Further options, which are turned on only if the revision has them. */
  refinements?: string[];
  numbers?: Record<string, number>;
  note?: string;
}

interface Rule extends Detector {
  /** A rule applies if any of `text`, `kinds` and `source` matches. */
  text?: RegExp;
  kinds?: CrashKind[];
  /** Matched against the source line that a failed WARN or BUG names. */
  source?: RegExp;
}

const KASAN = { options: ["KASAN"] };

/** These conflict or make each other redundant, so only the first matching rule is used. */
const SANITIZERS: Rule[] = [
  {
    text: /BUG: KMSAN:/,
    kinds: ["uninit-value"],
    purpose: "a KMSAN report",
    options: ["KMSAN"],
  },
  { text: /BUG: KCSAN:/, kinds: ["data-race"], purpose: "a KCSAN report", options: ["KCSAN"] },
  {
    text: /BUG: KFENCE:/,
    purpose: "a KFENCE report",
    options: ["KFENCE"],
    numbers: { KFENCE_SAMPLE_INTERVAL: 1, KFENCE_NUM_OBJECTS: 4095 },
    note: "KFENCE guards only a sample of allocations, so the reproducer must repeat itself. KASAN checks them all.",
  },
  {
    text: /Redzone overwritten|Poison overwritten|Object already free|BUG \S+ \((?:Not t|T)ainted/,
    purpose: "a report from the slab allocator's checks",
    options: ["SLUB_DEBUG_ON"],
  },
  { text: /KASAN: /, purpose: "a KASAN report", ...KASAN },
  {
    kinds: [
      ...(["use-after-free", "double-free", "invalid-free", "memory-corruption", "list-corruption"] as const),
      ...(["null-deref", "general-protection", "page-fault"] as const),
    ],
    purpose: "a fault that a bad access to memory may have caused",
    ...KASAN,
  },
];

const ubsan = (text: RegExp, check: string): Rule => ({
  text: new RegExp(`UBSAN: (?:${text.source})`),
  purpose: "this kind of UBSAN report",
  options: [],
  refinements: [check],
});

const debugObjects = (type: string, check: string): Rule => ({
  text: new RegExp(`ODEBUG: .*object type: ${type}`),
  purpose: "the type of object in the ODEBUG report",
  options: [check],
});

/** Every matching rule is used. */
const CHECKS: Rule[] = [
  { kinds: ["ubsan"], purpose: "a UBSAN report", options: ["UBSAN"], refinements: ["UBSAN_SANITIZE_ALL"] },
  ubsan(/array.index/, "UBSAN_BOUNDS"),
  ubsan(/shift/, "UBSAN_SHIFT"),
  ubsan(/divi/, "UBSAN_DIV_ZERO"),
  ubsan(/invalid-load/, "UBSAN_BOOL"),
  ubsan(/invalid-load/, "UBSAN_ENUM"),
  ubsan(/misaligned|alignment/, "UBSAN_ALIGNMENT"),
  {
    text: /UBSAN: (?:signed-integer|negation)-overflow/,
    purpose: "a signed overflow",
    options: ["UBSAN_SIGNED_WRAP"],
  },
  {
    kinds: ["memory-leak"],
    purpose: "a kmemleak report",
    options: ["DEBUG_KMEMLEAK"],
    note: "kmemleak reports only after a scan: the reproducer must write `scan` to /sys/kernel/debug/kmemleak.",
  },
  {
    kinds: ["deadlock"],
    text: /bad unlock balance|held lock freed|lock held when returning|still has locks held|Nested lock was not|non-static key|suspicious (?:RCU|rcu_)|Invalid wait context|DEBUG_(?:LOCKS|RWSEMS)_WARN_ON|BUG: MAX_LOCK/,
    source: /lockdep_|RCU_LOCKDEP_WARN/,
    purpose: "a lockdep report",
    options: ["PROVE_LOCKING"],
  },
  { text: /Invalid wait context/, purpose: "an invalid wait context", options: ["PROVE_RAW_LOCK_NESTING"] },
  { text: /RCU-list traversed/, purpose: "an RCU list walked with no lock", options: ["PROVE_RCU_LIST"] },
  { text: /BUG: (?:spinlock|rwlock) /, purpose: "a misused spinlock", options: ["DEBUG_SPINLOCK"] },
  {
    kinds: ["sleep-in-atomic"],
    text: /do not call blocking ops/,
    purpose: "a sleep where none is allowed",
    options: ["DEBUG_ATOMIC_SLEEP"],
  },
  { text: /\(\) in preemptible/, purpose: "per-CPU data in preemptible code", options: ["PREEMPT", "DEBUG_PREEMPT"] },
  { kinds: ["list-corruption"], purpose: "a corrupted list", options: ["DEBUG_LIST"] },
  { text: /ODEBUG: /, purpose: "an ODEBUG report", options: ["DEBUG_OBJECTS", "DEBUG_OBJECTS_FREE"] },
  debugObjects("(?:timer_list|hrtimer)", "DEBUG_OBJECTS_TIMERS"),
  debugObjects("work_struct", "DEBUG_OBJECTS_WORK"),
  debugObjects("rcu_head", "DEBUG_OBJECTS_RCU_HEAD"),
  debugObjects("percpu_counter", "DEBUG_OBJECTS_PERCPU_COUNTER"),
  {
    kinds: ["hung-task"],
    purpose: "a hung task",
    options: ["DETECT_HUNG_TASK"],
    numbers: { DEFAULT_HUNG_TASK_TIMEOUT: 30 },
  },
  { text: /locks? held by /, purpose: "the list of held locks", options: ["PROVE_LOCKING"] },
  { text: /BUG: workqueue lockup/, purpose: "a workqueue lockup", options: ["WQ_WATCHDOG"] },
  { kinds: ["soft-lockup", "rcu-stall"], purpose: "a processor that is stuck", options: ["SOFTLOCKUP_DETECTOR"] },
  { kinds: ["hard-lockup"], purpose: "a hard lockup", options: ["HARDLOCKUP_DETECTOR"] },
  { text: /usercopy: Kernel memory/, purpose: "a bad usercopy", options: ["HARDENED_USERCOPY"] },
  { text: /detected (?:buffer overflow|field-spanning)/, purpose: "a fortify report", options: ["FORTIFY_SOURCE"] },
  { text: /stack-protector: /, purpose: "a corrupted stack", options: ["STACKPROTECTOR_STRONG"] },
  { kinds: ["stack-overflow"], purpose: "a stack overflow", options: ["VMAP_STACK"] },
  { text: /^\s*_*do_(?:fast_syscall_32|int80_)/m, purpose: "a 32-bit system call", options: ["IA32_EMULATION"] },
  { text: /CFI failure/, purpose: "a CFI failure", options: ["CFI_CLANG"] },
  { text: /VM_(?:BUG|WARN)_ON/, source: /VM_(?:BUG|WARN)_ON/, purpose: "a failed VM check", options: ["DEBUG_VM"] },
  { source: /DEBUG_NET_WARN_ON/, purpose: "a failed networking check", options: ["DEBUG_NET"] },
  {
    text: /FAULT_INJECTION: forcing a failure/,
    purpose: "an injected fault",
    options: ["FAULT_INJECTION", "FAILSLAB", "FAIL_PAGE_ALLOC", "FAULT_INJECTION_DEBUG_FS"],
  },
];

const NEED_CLANG = ["KMSAN", "CFI_CLANG"];

export const needsClang = ({ options }: Detector): boolean => options.some((name) => NEED_CLANG.includes(name));

/** What must be on for the kernel to notice this crash. `sourceLine` is the line that its failed check names. */
export function detectorsFor(crash: Crash, sourceLine: string): Detector[] {
  const report = `${crash.title}\n${crash.headline}\n${crash.text}`;
  const fits = ({ text, kinds, source }: Rule): boolean =>
    Boolean(text?.test(report) || kinds?.includes(crash.kind) || source?.test(sourceLine));
  return [...SANITIZERS.filter(fits).slice(0, 1), ...CHECKS.filter(fits)];
}
