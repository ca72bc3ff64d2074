import type { StackRole } from "../../contract/crash.js";

export interface HeadingRule {
  pattern: RegExp;
  /** `trace` is the crash's own stack the first time and another task's after that; `echo` adds nothing to it. */
  role: StackRole | "trace" | "echo";
  /** Its one frame is on the same line, and no others follow. */
  single?: boolean;
  /** A "Call Trace:" comes between it and its frames. */
  beforeTrace?: boolean;
  /** It is about the page, which says nothing of a slab object that lies in it. */
  ofPage?: boolean;
}

/** Lines that announce a stack. The first row that matches is taken. */
const HEADINGS: HeadingRule[] = [
  { pattern: /page last allocated/, role: "allocated", ofPage: true },
  { pattern: /page last free/, role: "freed", ofPage: true },
  { pattern: /[Aa]llocated by task|\bAllocated in \w|\bAllocated:/, role: "allocated" },
  {
    pattern: /allocated by (?:main )?thread|Block was alloc'd at|block of size [\d,]+ alloc'd|Location is heap block/,
    role: "allocated",
  },
  {
    pattern: /[Ff]reed by (?:task|thread)|\bFreed in \w|\bFreed:|block of size [\d,]+ free'd/,
    role: "freed",
  },
  { pattern: /potentially related work creation|[Ll]ast call_rcu\(\)/, role: "related-work" },
  { pattern: /ODEBUG: .* hint: /, role: "related-work", single: true },
  {
    pattern:
      /Uninit was (?:stored|created)|Local variable .{1,80} created at|Uninitiali[sz]ed value was (?:created|stored)/,
    role: "origin",
  },
  { pattern: /is located in stack of thread|(?:in|to) stack of task|Memory was marked as uninit/, role: "origin" },
  { pattern: /Previous (?:atomic )?(?:read|write) of size|conflicts with a previous/, role: "racer" },
  { pattern: /(?:read|write)(?:-write)?(?: \([a-z ]+\))* to 0x[0-9a-f]+ of \d+ bytes by/, role: "racer" },
  { pattern: /-> #0 |address belongs to the variable:|to release lock .{0,200} at:|Last Breaking-Event/, role: "echo" },
  {
    pattern: /-> #\d+ |was registered at:|irq-(?:un)?safe at:|\.\.\. acquired at:|-[WR] at:|INITIAL (?:READ )?USE at:/,
    role: "other-lock",
  },
  { pattern: /Mutex M\d+ (?:previously )?acquired/, role: "other-lock" },
  { pattern: /likely (?:last )?(?:owned|held) by task/, role: "other-lock", beforeTrace: true },
  { pattern: /grace-period kthread stack dump/, role: "other", beforeTrace: true },
  { pattern: /Preemption disabled at:/, role: "other-lock" },
  { pattern: /\}, ?at: ?|state=\w+ set at /, role: "other-lock", single: true },
  { pattern: /[Tt]hread T\d+ .{0,60}created by|Mutex M\d+ .{0,40}created at/, role: "other" },
  {
    pattern:
      /Call [Tt]race:?|call trace:|[Bb]acktrace(?: \(crc \w+\))?:\s*$|Stack trace of thread|kfence-#\d+\):|^\s*Thread \d+ \(.*\):|NMI backtrace for cpu(?! \d+ skipped)/,
    role: "trace",
  },
];
const ANY_HEADING = new RegExp(HEADINGS.map(({ pattern }) => pattern.source).join("|"));

export function findHeading(text: string): HeadingRule | undefined {
  return ANY_HEADING.test(text) ? HEADINGS.find(({ pattern }) => pattern.test(text)) : undefined;
}

/** The line of a register dump that names the running function, and the one that names its caller. */
export const PROGRAM_COUNTER =
  /\b[RE]?IP(?:[:;]| +[[<]| is at| {2})|\bNIP\b|\b(?:PC|ip) is at|\b(?:pc|epc) *:|Krnl PSW|\bT?PC: |IAOQ\[0\]|\bcaller is |\(PC\)$/;
/** x86 ends an oops with the running function in short, and xmon's summary may follow a trace. */
export const CLOSING_COUNTER = /\b[RE]IP:? +(?:\[<|[A-Za-z_]\w*[.+])|\bpc: /;
export const LINK_REGISTER = /\bLR(?: is at| \[| =|:)|(?:^|\s)(?:lr|ra) *:|\[link register|RP\(r2\)| \(LR?\)$/;

/** Where a signal's handler was entered. In a backtrace without symbols it is a nameless place in the C library. */
export const SIGNAL_FRAME =
  /<signal handler called>|\b(?:__restore_rt|_sigtramp|__kernel_rt_sigreturn)\b|lib(?:c|pthread)[.-][\w.-]* ?\((?:killpg|funlockfile|__sigaction)?\+0x|\b(?:killpg|funlockfile|__sigaction)\+0x/;
/** The outermost frames of a kernel's stacks. */
export const STACK_BOTTOM =
  /^(?:entry_SYSCALL_64\w*|system_call_fastpath|ret_from_fork\w*|el0t_64_sync|ret_fast_syscall)$/;

/** Lines that hold a symbol, but no frame of the crash. */
export const NOT_A_FRAME =
  /irqs last +(?:en|dis)abled|\binitcall |\bcalling +\w|\bkey +at:|Workqueue:|skipped: idling|in frame #\d+, created|SUMMARY: |Register r\d+ information|^\s+\w+ = |0x\w+-0x\w+ +\d+ /;

export const END_OF_REPORT =
  /---\[ end |==\s?ABORTING|^\s*ABORTING|SUMMARY: \w+Sanitizer|Kernel Offset:|Rebooting in \d/;
