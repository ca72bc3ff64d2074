import { CRASH_KINDS, type Crash, type CrashKind } from "../../contract/crash.js";
import type { Headline } from "./headlines.js";

interface Clue {
  pattern: RegExp;
  /** The kinds that it makes more specific. */
  from: CrashKind[];
  kind: CrashKind;
  /** Set where syzbot takes its title from the clue rather than from the headline. */
  title?: string;
}

const FAULTS: CrashKind[] = ["page-fault", "general-protection", "segv"];
const CHECKS: CrashKind[] = ["unknown", "warning", "bug", "panic"];
/** An address in the first page. */
const LOW = "(?:0x)?0*[0-9a-f]{1,3}\\b";

/** What a report's other lines say about its kind. The first row that fits is taken. */
const CLUES: Clue[] = [
  {
    pattern: /KASAN: null-ptr-deref in range|address points to the zero page|, address=0x[0-9a-f]{1,3}\)/,
    from: FAULTS,
    kind: "null-deref",
  },
  {
    pattern: new RegExp(
      `(?:(?:request|access|dereference|fault)[a-z ]{0,30} (?:at|address:?)|at virtual address|Faulting linear address:|fault virtual address +=|KERN_INVALID_ADDRESS at|[BM]M?FAR Address:|FAR_ELn:|\\b[ms]tval:|\\bfar:|unknown address|segfault at|Address|region at address|Failing address:|fault addr) +(?=0|\\d+ ip|(?<=tval: |far: +))${LOW}`,
    ),
    from: FAULTS,
    kind: "null-deref",
  },
  { pattern: /\bFAR=0{5}[0-9a-f]{3},/, from: FAULTS, kind: "null-deref" },
  {
    pattern: /Thread stack size exceeded|Stack overflow \(context area/,
    from: ["segv", "bug"],
    kind: "stack-overflow",
  },
  { pattern: /FAULT \*{5}\n.*Division by zero/, from: ["bug"], kind: "divide-error" },
  { pattern: /inside a block of size [\d,]+ free'd/, from: ["invalid-free"], kind: "double-free" },
  {
    pattern: /inside a block of size [\d,]+ free'd/,
    from: ["segv", "memory-corruption", "unknown"],
    kind: "use-after-free",
  },
  {
    pattern: /bytes (?:after|before) a block of size|inside a block of size [\d,]+ alloc'd/,
    from: ["segv", "memory-corruption"],
    kind: "out-of-bounds",
  },
  { pattern: /kasan_report_(?:invalid|double)_free/, from: ["unknown"], kind: "double-free" },
  { pattern: /(?:read|write) to 0x\w+ of \d+ bytes by/, from: ["unknown"], kind: "data-race" },
  { pattern: /[Ff]reed by t(?:ask|hread)/, from: ["invalid-free"], kind: "double-free" },
  {
    pattern: /to the (?:right|left) of|bytes (?:after|before) \d+-byte region/,
    from: ["unknown"],
    kind: "out-of-bounds",
  },
  { pattern: /[Ff]reed by t(?:ask|hread)/, from: ["unknown", "memory-corruption"], kind: "use-after-free" },
  {
    pattern: /lib\/refcount\.c|refcount_warn_saturate/,
    from: CHECKS,
    kind: "refcount",
    title: "WARNING: refcount bug",
  },
  {
    pattern: /lib\/list_debug\.c|__list_\w{1,20}_valid/,
    from: CHECKS,
    kind: "list-corruption",
    title: "BUG: corrupted list",
  },
  { pattern: /\b_*fortify_(?:panic|report)\b/, from: CHECKS, kind: "out-of-bounds", title: "BUG: buffer overflow" },
  { pattern: /\busercopy_abort\b/, from: CHECKS, kind: "out-of-bounds", title: "BUG: bad usercopy" },
  { pattern: /\b__stack_chk_fail\b/, from: ["abort", "unknown"], kind: "out-of-bounds", title: "stack smashing" },
  { pattern: /_chk_fail\b/, from: ["abort", "unknown"], kind: "out-of-bounds", title: "buffer overflow" },
  {
    pattern: /check_bytes_and_report|object_err\b/,
    from: ["unknown"],
    kind: "memory-corruption",
    title: "BUG: corrupted slab",
  },
  { pattern: /\bL?_*div0\b|(?:do|exc)_divide_error/, from: ["unknown"], kind: "divide-error", title: "divide error" },
  { pattern: /__ubsan_handle_/, from: ["unknown"], kind: "ubsan", title: "UBSAN: undefined-behavior" },
  // Of valgrind's stacks, only a leak's starts in the allocator, and only a stack variable's origin has one frame.
  { pattern: /^.*\bat 0x\w+: [a-z]*alloc /, from: ["unknown"], kind: "memory-leak", title: "memory leak" },
  {
    pattern: /(?:^|\n)(?=.*\bby 0x).*\n(?:(?=.*Address).*\n)?(?=.*$).*\bat 0x\w+: (?![a-z]*alloc |free )/,
    from: ["unknown"],
    kind: "uninit-value",
    title: "uninitialised value",
  },
  { pattern: /Uninit was|Uninitiali[sz]ed value was/, from: ["unknown"], kind: "uninit-value" },
  {
    pattern: /\*\*\* DEADLOCK \*\*\*|is trying to acquire lock|check_noncircular|print_circular_bug/,
    from: ["unknown"],
    kind: "deadlock",
    title: "possible deadlock",
  },
  {
    pattern: /in_atomic\(\): ?\d|__might_(?:sleep|resched)|__schedule_bug/,
    from: ["unknown"],
    kind: "sleep-in-atomic",
    title: "BUG: sleeping function called from invalid context",
  },
  {
    pattern: /hung_task_timeout_secs|hung_task: blocked/,
    from: ["unknown", "panic"],
    kind: "hung-task",
    title: "INFO: task hung",
  },
  {
    pattern: /softlockup: hung tasks|watchdog_timer_fn/,
    from: ["unknown", "panic"],
    kind: "soft-lockup",
    title: "BUG: soft lockup",
  },
  { pattern: /rcu_dump_cpu_stacks/, from: ["unknown"], kind: "rcu-stall", title: "INFO: rcu detected stall" },
  { pattern: /warn_slowpath|warn_on_slowpath|\b__warn\b/, from: ["unknown"], kind: "warning", title: "WARNING" },
  {
    pattern: /page_fault_oops|\bno_context\b|__do_kernel_fault|\bbad_page_fault\b/,
    from: ["unknown"],
    kind: "page-fault",
    title: "BUG: unable to handle kernel paging request",
  },
  // The crash utility prints no headline, so these rows recognise the trap by its handler on the stack.
  { pattern: /general_protection\b/, from: ["unknown"], kind: "general-protection", title: "general protection fault" },
  { pattern: /stack_segment\b/, from: ["unknown"], kind: "general-protection", title: "stack segment fault" },
  { pattern: /double_fault\b|handle_stack_overflow/, from: ["unknown"], kind: "stack-overflow", title: "double fault" },
  {
    pattern: /invalid_op\b|\bbug_handler\b|program_check_exception/,
    from: ["unknown"],
    kind: "bug",
    title: "kernel BUG",
  },
  {
    pattern: /watchdog_(?:overflow_callback|hardlockup_check)/,
    from: ["unknown"],
    kind: "hard-lockup",
    title: "BUG: hard lockup",
  },
  { pattern: /\bspl_panic\b|zfs_panic_recover/, from: ["unknown"], kind: "bug", title: "PANIC" },
  { pattern: /\b(?:__GI_)?abort \(|_assert(?:ion)?_fail/, from: ["unknown"], kind: "abort", title: "abort" },
];

/** Fault registers such as CR2 may be stale from an earlier fault, so they count only if no line gives the address. */
const NAMES_ADDRESS = /nable to handle/;
const LOW_FAULT_REGISTER = new RegExp(`\\b(?:CR2|DAR|DEAR|badaddr): (?=0)${LOW}`);

export interface Verdict {
  kind: CrashKind;
  /** The title without " in FUNCTION". */
  title: string;
  headline: string;
}

/** The most specific kind that the headlines and the rest of the report support. */
export function classify(headlines: Headline[], text: string, source: Crash["source"]): Verdict {
  // A kernel's failed assertion is a BUG.
  const kindOf = ({ rule }: Headline): CrashKind => (rule.kind === "abort" && source === "kernel" ? "bug" : rule.kind);
  const order = (headline: Headline): number =>
    CRASH_KINDS.indexOf(kindOf(headline)) + (headline.rule.weak ? CRASH_KINDS.length : 0);
  // "Oops" says only that the kernel died, not why, so it is ignored unless it is the first headline.
  const telling = headlines.filter(
    (headline, index) =>
      index === 0 || !/Oops(?::| \[)/.test(headline.rule.pattern.source) || headline.rule.kind !== "page-fault",
  );
  const best = telling.toSorted((one, other) => order(one) - order(other))[0];
  const printed = best ? kindOf(best) : "unknown";
  const clue = CLUES.find(({ from, pattern }) => from.includes(printed) && pattern.test(text));
  const kind = clue?.kind ?? printed;
  const headline = best?.text ?? "";

  const lostAddress = kind === "page-fault" && !NAMES_ADDRESS.test(text) && !headline.includes("KASAN");
  if (lostAddress && LOW_FAULT_REGISTER.test(text)) {
    return { kind: "null-deref", title: "BUG: unable to handle kernel NULL pointer dereference", headline };
  }
  return { kind, title: clue?.title ?? best?.title ?? (kind === "unknown" ? "stack trace" : kind), headline };
}
