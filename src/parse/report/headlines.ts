import type { Crash, CrashKind } from "../../contract/crash.js";

export interface HeadlineRule {
  pattern: RegExp;
  kind: CrashKind;
  /** syzbot's wording, without " in FUNCTION". `$1` is the pattern's group, and `{access}` is Read or Write. */
  title: string;
  source: Crash["source"];
  /** It may be the second line about one crash, as "Oops" is after "BUG". */
  follows?: boolean;
  /** Ordinary output can look like it, so it counts only with a stack. */
  weak?: boolean;
}

type Row = [pattern: RegExp, kind: CrashKind, title: string, traits?: Pick<HeadlineRule, "follows" | "weak">];
const follows = { follows: true };
const weak = { follows: true, weak: true };

/** The first row that matches a line is taken. `clues.ts` may then make the kind more specific. */
const KERNEL: Row[] = [
  [/BUG: KASAN: (double-free)/, "double-free", "KASAN: $1"],
  [/BUG: KASAN: (invalid-free)/, "invalid-free", "KASAN: $1"],
  [/BUG: KASAN: ([a-z-]{0,12}use-after-[a-z]+)/, "use-after-free", "KASAN: $1 {access}"],
  [/BUG: KASAN: ([a-z-]{0,12}out-of-bounds)/, "out-of-bounds", "KASAN: $1 {access}"],
  [/BUG: KASAN: (null-ptr-deref)/, "null-deref", "KASAN: $1 {access}"],
  [/BUG: KASAN: ((?:wild|user)-memory-access)/, "page-fault", "KASAN: $1 {access}"],
  [/BUG: KASAN: ([a-z-]+)/, "memory-corruption", "KASAN: $1 {access}"],
  [/BUG: KMSAN: (use-after-free)/, "use-after-free", "KMSAN: $1"],
  [/BUG: KMSAN: ([a-z-]+)/, "uninit-value", "KMSAN: $1"],
  [/BUG: KCSAN: (data-race|assert: race)/, "data-race", "KCSAN: $1"],
  [/BUG: KFENCE: (use-after-free(?: read| write)?)/, "use-after-free", "KFENCE: $1"],
  [/BUG: KFENCE: (out-of-bounds(?: read| write)?)/, "out-of-bounds", "KFENCE: $1"],
  [/BUG: KFENCE: (invalid free)/, "invalid-free", "KFENCE: $1"],
  [/BUG: KFENCE: (memory corruption|invalid (?:read|write))/, "memory-corruption", "KFENCE: $1"],
  [/UBSAN: Undefined behaviour in \S/, "ubsan", "UBSAN: undefined-behaviour"],
  [/UBSAN: ([\w -]{3,40}?) in \S/, "ubsan", "UBSAN: $1"],
  [/Internal error: UBSAN: ([a-z -]+)/, "ubsan", "UBSAN: $1"],
  [/kmemcheck: Caught \d+-bit read from freed/, "use-after-free", "kmemcheck: use-after-free"],
  [/kmemcheck: Caught/, "uninit-value", "kmemcheck: uninit-value"],
  [
    /BUG [\w-]+ ?(?:\([^)]{0,40}\))?: (?:Left |Right |kmalloc )?Redzone overwritten/,
    "out-of-bounds",
    "BUG: Redzone overwritten",
  ],
  [/BUG [\w-]+ ?(?:\([^)]{0,40}\))?: Poison overwritten/, "use-after-free", "BUG: Poison overwritten"],
  [/BUG [\w-]+ ?(?:\([^)]{0,40}\))?: Object already free/, "double-free", "BUG: Object already free"],
  [
    /BUG [\w-]+ \((?:Not t|T)ainted[^)]{0,40}\): |[Ss]lab corruption(?::| \(|,? start=)/,
    "memory-corruption",
    "BUG: corrupted slab",
  ],
  [/BUG: (Bad page (?:state|map))|(Bad page state) in process/, "bug", "BUG: $1"],
  [/usercopy: Kernel memory (?:exposure|overwrite) attempt/, "out-of-bounds", "BUG: bad usercopy"],
  [/detected buffer overflow(?: in \w|: )|detected field-spanning write/, "out-of-bounds", "BUG: buffer overflow"],
  [/stack-protector: Kernel stack is corrupted/, "out-of-bounds", "kernel panic: stack is corrupted"],
  [
    /BUG: (?:\w+ )?stack guard page was hit|(?:^|: )[Kk]ernel stack overflow|Insufficient stack space to handle/,
    "stack-overflow",
    "BUG: stack guard page was hit",
    follows,
  ],
  [
    /refcount_t(?:: (?:underflow|addition on 0|increment on 0|saturated|decrement hit 0)| overflow)/,
    "refcount",
    "WARNING: refcount bug",
    follows,
  ],
  [/waiting for \S+ to become free\. Usage count/, "refcount", "unregister_netdevice: waiting for DEV to become free"],
  [
    /list_(?:add|del)(?:_rcu)? (?:corruption[.,](?: (?:next|prev|[0-9a-f]{8}|\(_)|$)|double add)/,
    "list-corruption",
    "BUG: corrupted list",
    follows,
  ],
  [/ODEBUG: [\w ]{1,40} \(active state/, "warning", "WARNING: ODEBUG bug", follows],
  [/ODEBUG: (\w+ [a-z]+)/, "warning", "WARNING: ODEBUG bug", weak],

  [
    /(?:WARNING|INFO): possible (?:circular|recursive|irq) lock|(?:(?:locking|inversion) dependency|recursive locking) detected|-safe -> \w+-unsafe lock order/,
    "deadlock",
    "possible deadlock",
  ],
  [/(?:WARNING|INFO): ?inconsistent ?lock ?state/, "deadlock", "inconsistent lock state"],
  [/BUG: (spinlock (?:recursion|lockup)|rwlock recursion)/, "deadlock", "BUG: $1"],
  [
    /(?:WARNING|BUG): (bad unlock balance|held lock freed|lock held when returning to user space|Nested lock was not taken)/,
    "warning",
    "WARNING: $1",
  ],
  [/(?:WARNING|BUG): \S+ still has locks held/, "warning", "WARNING: still has locks held"],
  [/(?:WARNING|INFO): suspicious (?:RCU|rcu_dereference_check\(\)) usage/, "warning", "WARNING: suspicious RCU usage"],
  [/INFO: (trying to register non-static key)/, "warning", "INFO: $1"],
  [
    /BUG: (sleeping function called from invalid context|scheduling while atomic|Invalid wait context)/,
    "sleep-in-atomic",
    "BUG: $1",
  ],
  [/BUG: ((?:spinlock|rwlock) (?:bad magic|already unlocked|wrong owner|wrong CPU))/, "bug", "BUG: $1"],
  [/do not call blocking ops when !TASK_RUNNING/, "warning", "WARNING: blocking ops when !TASK_RUNNING"],
  [/BUG: using (\w+)\(\) in preemptible/, "bug", "BUG: using $1() in preemptible code"],
  [
    /INFO: task .{1,60} (?:blocked (?:in I\/O wait )?for more than|can't die for more than)/,
    "hung-task",
    "INFO: task hung",
  ],
  [/BUG: soft lockup/, "soft-lockup", "BUG: soft lockup"],
  [/BUG: workqueue lockup/, "soft-lockup", "BUG: workqueue lockup"],
  [/[Dd]etected hard LOCKUP|CPU \d+ [Hh]ard LOCKUP|NMI Watchdog detected LOCKUP/, "hard-lockup", "BUG: hard lockup"],
  [
    /INFO: (?:rcu\w{0,20}|RCU) (?:self-)?detected (?:expedited )?(?:stalls?|CPU)/,
    "rcu-stall",
    "INFO: rcu detected stall",
  ],
  [/unreferenced object (?:\(percpu\) )?0x[0-9a-f]+|BUG: memory leak/, "memory-leak", "memory leak"],

  [
    /(?:[Uu]nable to handle kernel|BUG: [Kk]ernel) NULL pointer dereference/,
    "null-deref",
    "BUG: unable to handle kernel NULL pointer dereference",
  ],
  [
    /[Uu]nable to handle (?:page fault|kernel (?:paging|data access|instruction fetch|pointer deref|access to|read from|write to|execut))/,
    "page-fault",
    "BUG: unable to handle kernel paging request",
  ],
  [/Unhandled fault: |Internal error: synchronous external abort/, "page-fault", "Unhandled fault", follows],
  [
    /general protection fault(?:: [0-9a-f]{4}|, (?:probably|maybe) for)/,
    "general-protection",
    "general protection fault",
    follows,
  ],
  [/(?:Unhandled kernel|Kernel) unaligned (?:instruction )?access\[#/, "page-fault", "unaligned access"],
  [/stack segment: [0-9a-f]{4} \[/, "general-protection", "stack segment fault", follows],
  [
    /divide error: [0-9a-f]{4} \[|Division by zero in kernel|divide exception: /,
    "divide-error",
    "divide error",
    follows,
  ],
  [/double fault: [0-9a-f]{4} \[|PANIC: double fault/, "stack-overflow", "double fault", follows],
  [/rust_kernel: panicked at/, "bug", "Rust panic"],
  [/\bPANIC at [\w./-]+:\d+:\w+\(\)/, "bug", "PANIC"],
  [/CFI failure (?:at \S|\(target)/, "bug", "CFI failure"],
  [
    /[Kk]ernel BUG at \S|Kernel bug detected\[#|Kernel BUG \[#|Oops - BUG|BUG: failure at /,
    "bug",
    "kernel BUG",
    follows,
  ],
  [
    /invalid op(?:code|erand): [0-9a-f]{4} \[|Oops: Exception in kernel mode|Oops - (?:undefined|illegal) instr/,
    "bug",
    "kernel BUG",
    follows,
  ],
  [
    /Oops: (?:[0-9a-f]{1,16} \[|[0-9a-f]{4}\b|Kernel access of bad area)|Oops(?: - [\w ]{1,40})? ?\[#\d+\]/,
    "page-fault",
    "BUG: unable to handle kernel paging request",
    follows,
  ],
  [/Internal error: [\w -]{1,40}: [0-9a-f]+ \[#|Oops: [\w ,:-]{1,60} \[#\d/, "bug", "Oops", follows],
  [
    /WARNING: (?:CPU: \d+ PID: \d+ at|at [\w./-]+:\d|(?:\[.{1,200}\] )?[\w./-]+:\d+ at \w)|Badness (?:at|in) \S/,
    "warning",
    "WARNING",
    follows,
  ],
  [/(?<!end )Kernel panic - not syncing: ?(.{0,80})/, "panic", "kernel panic: $1", follows],
  [/VFS: (Close: file count is 0|Busy inodes after unmount)/, "bug", "VFS: $1"],
  [/irq \d+: nobody cared/, "warning", "irq: nobody cared"],
  [/: page allocation failure[:.]/, "warning", "page allocation failure", weak],
  [/\b[A-Z][a-z]+ BUG (?:at|on) \S|\(\)\) \w?BUG\b/, "bug", "BUG", weak],
  [/\b[A-Z][a-z]+ WARN (?:at|on) \S/, "warning", "WARNING", weak],
  [/FATAL PAGE FAULT|Fatal trap 12: page fault/, "page-fault", "fatal page fault", weak],
  [/GENERAL PROTECTION FAULT/, "general-protection", "general protection fault", weak],
  [/\bBUG: ([A-Za-z][\w -]{2,60})/, "bug", "BUG: $1", weak],
];

const PROGRAM: Row[] = [
  [/(\bAddressSanitizer|HWAddressSanitizer): attempting (double-free)/, "double-free", "$1: $2"],
  [
    /AddressSanitizer: (?:attempting free on|bad-free|alloc-dealloc-mismatch|new-delete-type)/,
    "invalid-free",
    "AddressSanitizer: bad-free",
  ],
  [
    /(Address|Thread)Sanitizer: ([a-z]+-use-after-[a-z]+|use-after-poison)/,
    "use-after-free",
    "$1Sanitizer: $2 {access}",
  ],
  [
    /AddressSanitizer: ([a-z-]{0,20}(?:buffer|container|object)-(?:over|under)flow|negative-size-param)/,
    "out-of-bounds",
    "AddressSanitizer: $1 {access}",
  ],
  [/Sanitizer: stack-overflow/, "stack-overflow", "stack-overflow"],
  [/Sanitizer: (SEGV|BUS)/, "segv", "$1"],
  [/Sanitizer: FPE/, "divide-error", "FPE"],
  [/Sanitizer: (ABRT|ILL|TRAP)/, "abort", "$1", follows],
  [/LeakSanitizer: detected memory leaks/, "memory-leak", "memory leak"],
  [/(?:Direct|Indirect) leak of \d+ byte/, "memory-leak", "memory leak", follows],
  [/MemorySanitizer: (use-of-uninitialized-value)/, "uninit-value", "MemorySanitizer: $1"],
  [/ThreadSanitizer: (data race)/, "data-race", "ThreadSanitizer: $1"],
  [/ThreadSanitizer: (lock-order-inversion|double lock)/, "deadlock", "ThreadSanitizer: $1"],
  [/WARNING: ThreadSanitizer: ([a-z -]+)/, "warning", "ThreadSanitizer: $1"],
  [/ERROR: (\w{1,20}Sanitizer): (?!fail)([a-z-]+)/, "memory-corruption", "$1: $2"],
  [/:\d+: runtime error:/, "ubsan", "UBSAN: undefined-behavior"],
  [/runtime error: /, "ubsan", "UBSAN: undefined-behavior", { weak: true }],

  [/Invalid (read|write) of size \d/, "segv", "Invalid $1"],
  [/(?:Invalid|Mismatched) free\(\) \/ delete/, "invalid-free", "Invalid free"],
  [
    /depends on uninitialised value|Use of uninitialised value|(?:points to|contains) uninitialised byte/,
    "uninit-value",
    "uninitialised value",
  ],
  [/points to unaddressable byte|Source and destination overlap in/, "memory-corruption", "Invalid argument"],
  [
    /blocks are (?:definitely|indirectly|possibly)(?: lost|$)|still reachable in loss|(?<!: [\d,]{1,20} )bytes in [\d,]+ blocks(?: are)?$/,
    "memory-leak",
    "memory leak",
  ],
  [/Possible data race during (?:read|write)/, "data-race", "data race"],

  [/free\(\): double free detected|double free or corruption/, "double-free", "double free"],
  [/(?:free|munmap_chunk|realloc)\(\): invalid pointer/, "invalid-free", "invalid free"],
  [
    /(?:malloc|free|realloc)\(\): (?:corrupted|invalid|memory corruption|unaligned)|corrupted (?:size vs\. prev_size|double-linked list)/,
    "memory-corruption",
    "corrupted heap",
  ],
  [/\*\*\* (stack smashing|buffer overflow) detected \*\*\*/, "out-of-bounds", "$1"],
  [/^thread '.{0,100}'(?: \(\d+\))? panicked at/, "abort", "Rust panic"],
  [/: Assertion [`'‘].{1,300}['’] failed/, "abort", "assertion failure"],
  [
    /\b(?:[Aa]ssert(?:ion)?|ASSERT(?:ION)?)\b.{0,300}\b(?:[Ff]ail(?:ed|ure)|FAILED)|\b[Ff]ailed assertion/,
    "abort",
    "assertion failure",
    weak,
  ],
  [/\bPANIC(?: in \w+\(\))?:/, "abort", "panic", weak],
  [
    /(?:received|terminated with|action of) signal (?:SIGSEGV|SIGBUS|11\b|7\b)|Signal: (?:11|7) \(|\(SIG(?:SEGV|BUS)\), code |stop reason = (?:signal SIGSEGV|EXC_BAD_ACCESS)/,
    "segv",
    "SEGV",
    follows,
  ],
  [/(?:received|terminated with|action of) signal (?:SIGFPE|8\b)|Signal: 8 \(/, "divide-error", "FPE", follows],
  [
    /(?:received|terminated with|action of) signal (?:SIGABRT|SIGILL|SIGTRAP|6\b|4\b)|Signal: [46] \(|\(SIGABRT\), code /,
    "abort",
    "abort",
    follows,
  ],
  [
    /(?:[Rr]eceived|[Cc]aught|[Gg]ot|[Ff]atal|by) signal:? \(?(?:11\b|SIGSEGV|Segmentation)|SIGSEGV detected/,
    "segv",
    "SEGV",
    weak,
  ],
  [/(?:[Rr]eceived|[Cc]aught|[Gg]ot|[Ff]atal|by) signal:? \(?(?:6\b|SIGABRT|Aborted)/, "abort", "abort", weak],
  [/\]: segfault at [0-9a-f]+ ip|Segmentation fault(?: +\(core dumped\)|\s*$)/, "segv", "SEGV", weak],
  [/Aborted +\(core dumped\)|\) of user \d+ dumped core/, "unknown", "core dump", weak],
];

const rulesOf = (rows: Row[], source: Crash["source"]): HeadlineRule[] =>
  rows.map(([pattern, kind, title, traits]) => ({ pattern, kind, title, source, ...traits }));
const RULES = [...rulesOf(KERNEL, "kernel"), ...rulesOf(PROGRAM, "program")];

/** A quick test for whole logs. A headline without one of these words is still found if a stack is near it. */
export const HEADLINE_HINT = new RegExp(
  "BUG|WARN|INFO|Oops|UBSAN|Sanit|panic|PANIC|fault|o handle|LOCKUP|rrupt|error:|ignal|ssert|ASSERT|free|detected|" +
    "refcount|nvalid|dumped|failure|\\[#\\d|Bad|leak|los[st]|uninit|unref|overflow|data race|stop reason|nobody|blocking ops|VFS: [BC]",
);
const ANY_HEADLINE = new RegExp(RULES.map(({ pattern }) => pattern.source).join("|"));

export interface Headline {
  rule: HeadlineRule;
  title: string;
  text: string;
}

export function findHeadline(text: string): Headline | undefined {
  if (!ANY_HEADLINE.test(text) || /^\s*Subject:/.test(text)) return undefined;
  for (const rule of RULES) {
    const match = rule.pattern.exec(text);
    if (!match) continue;
    const groups = match.slice(1).filter((group) => group !== undefined);
    const title = rule.title.replace(/\$(\d)/g, (_, place: string) => groups[Number(place) - 1]?.trim() ?? "");
    return { rule, title, text: text.trim() };
  }
  return undefined;
}
