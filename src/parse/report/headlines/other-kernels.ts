import { closes, follows, type Row, weakAnywhere } from "./rule.js";

export const ZFS: Row[] = [
  [/\bVERIFY(?:[03][A-Z]{0,2})?\(.{1,300}\) failed/, "abort", "assertion failure", { shared: true }],
  [/\bPANIC at [\w./-]+:\d+:\w+\(\)/, "bug", "PANIC", follows],
  [/\bPANIC: (?:zfs: |\S+: blkptr at )|\bpanic: Solaris\(panic\): /, "bug", "PANIC"],
];

export const XEN: Row[] = [
  [/Panic on CPU \d+:/, "panic", "panic", closes],
  [/Xen BUG (?:at|on) \S/, "bug", "BUG", follows],
  [/FATAL PAGE FAULT/, "page-fault", "fatal page fault", follows],
  [/Unexpected Trap: (?:Data|Prefetch) Abort/, "page-fault", "fatal page fault", follows],
  [/GENERAL PROTECTION FAULT/, "general-protection", "general protection fault", follows],
  [/FATAL TRAP: vec(?:tor =)? 0\b/, "divide-error", "divide error", follows],
  [/FATAL TRAP: vec(?:tor =)? 6\b/, "bug", "invalid opcode", follows],
  [/DOUBLE FAULT -- system shutdown/, "stack-overflow", "double fault", follows],
  [/Watchdog timer detects that CPU\d+ is stuck/, "hard-lockup", "BUG: hard lockup"],
  [/Assertion '.{1,300}' failed at \S+:\d/, "abort", "assertion failure", { follows: true, shared: true }],
];

export const FREEBSD: Row[] = [
  [/Fatal trap \d+: page fault|Fatal (?:kernel mode )?(?:data|prefetch) abort:/, "page-fault", "fatal page fault"],
  [/\bpanic: (?:page fault\s*$|vm_fault\w* failed|Fatal page fault at)/, "page-fault", "fatal page fault", follows],
  [/(?:Fatal trap \d+|\bpanic): general protection fault/, "general-protection", "general protection fault", follows],
  [/(?:Fatal trap \d+|\bpanic): integer divide fault/, "divide-error", "divide error", follows],
  [/Fatal double fault|\bpanic: double fault/, "stack-overflow", "double fault", follows],
  [/Fatal trap \d+: ([a-z /-]{1,40}) while in kernel mode/, "bug", "Fatal trap: $1"],
  [/\bpanic: Assertion .{1,300} failed at \S/, "bug", "assertion failure"],
  [/\bpanic: (?:Memory modified after free|Most recently used by )/, "use-after-free", "memory modified after free"],
  [/\bpanic: Duplicate free of /, "double-free", "duplicate free"],
  [/\bpanic: Bad (?:link elm|list head|tailq) /, "list-corruption", "BUG: corrupted list"],
];

export const ZEPHYR: Row[] = [
  [/ZEPHYR FATAL ERROR 2: /, "stack-overflow", "stack overflow", closes],
  [/ZEPHYR FATAL ERROR 4: /, "panic", "kernel panic", closes],
  [/ZEPHYR FATAL ERROR \d+: (CPU exception|Kernel oops|Unhandled interrupt)/, "bug", "$1", closes],
  [/ZEPHYR FATAL ERROR \d+: /, "bug", "fatal error", closes],
  [/\*{5} (MPU FAULT|BUS FAULT|DATA ABORT|PREFETCH ABORT) \*/, "page-fault", "$1", follows],
  [/\*{5} ((?:USAGE|HARD|SECURE) FAULT) \*/, "bug", "$1", follows],
  [/\b[ms]cause: \d+, ((?:Load|Store\/AMO|Instruction) (?:access|page) fault)/, "page-fault", "$1", follows],
  [/\bEC: +0x2[0145] \(((?:Data|Instruction) Abort)/, "page-fault", "$1", follows],
  [/ASSERTION FAIL (?:\[.{1,300}\] )?@ \S/, "abort", "assertion failure", { shared: true }],
];

/** How kernels that have no table here word their checks. */
export const ANY_KERNEL: Row[] = [
  [/\b[A-Z][a-z]+ BUG (?:at|on) \S|\(\)\) \w?BUG\b/, "bug", "BUG", weakAnywhere],
  [/\b[A-Z][a-z]+ WARN (?:at|on) \S/, "warning", "WARNING", weakAnywhere],
  [/(?<![\w.-]|[Kk]ernel )panic: (.{1,80})/, "panic", "panic: $1", weakAnywhere],
];
