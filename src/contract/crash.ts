import { z } from "zod";

/** Most specific first: where several fit one report, the earliest wins. */
export const CRASH_KINDS = [
  "double-free",
  "invalid-free",
  "refcount",
  "use-after-free",
  "out-of-bounds",
  "stack-overflow",
  "null-deref",
  "uninit-value",
  "list-corruption",
  "memory-corruption",
  "ubsan",
  "data-race",
  "deadlock",
  "sleep-in-atomic",
  "hung-task",
  "soft-lockup",
  "hard-lockup",
  "rcu-stall",
  "memory-leak",
  "divide-error",
  "general-protection",
  "page-fault",
  "bug",
  "warning",
  "segv",
  "abort",
  "panic",
  "unknown",
] as const;
export type CrashKind = (typeof CRASH_KINDS)[number];

const STACK_ROLES = ["access", "allocated", "freed", "related-work", "origin", "other-lock", "racer", "other"] as const;
export type StackRole = (typeof STACK_ROLES)[number];

export const frame = z.object({
  function: z.string().describe("Without compiler suffixes such as .isra.0"),
  symbol: z.string().optional().describe("As printed, where that differs"),
  offset: z.number().optional(),
  size: z.number().optional(),
  module: z.string().optional().describe("A kernel module, or a program's binary or library"),
  file: z.string().optional().describe("As printed; it may start with a build folder"),
  line: z.number().optional(),
  inlined: z.boolean().optional(),
});
export type Frame = z.infer<typeof frame>;

export const stack = z.object({
  role: z
    .enum(STACK_ROLES)
    .describe("access: where it crashed; origin: where a value was made; other: any other task, thread or CPU"),
  heading: z.string().describe("The line that announced it, if any"),
  frames: z.array(frame).describe("Innermost first, from the first frame that is not machinery"),
  machinery: z.array(frame).describe("The sanitizer, lock, allocator and interrupt frames above `frames`"),
  guesses: z.array(frame).describe("Frames that the unwinder marked with ? or (unreliable)"),
});
export type Stack = z.infer<typeof stack>;

export const crash = z.object({
  kind: z.enum(CRASH_KINDS).describe("`unknown` for a bare stack trace"),
  title: z.string().describe("In syzbot's style"),
  function: z.string().nullable().describe("The first frame that is not machinery; null if no stack survived"),
  frames: z.array(frame).describe("The frames of the access stack"),
  stacks: z.array(stack).describe("The access stack first"),
  source: z.enum(["kernel", "program"]),
  headline: z.string().describe("The line that says what happened, without the logger's prefix"),
  access: z.object({ type: z.enum(["read", "write"]), size: z.number().optional() }).optional(),
  location: z
    .object({ file: z.string(), line: z.number() })
    .optional()
    .describe("The source line that a failed check names"),
  release: z.string().nullable().describe("As `uname -r` prints it"),
  version: z.string().nullable().describe("The upstream version, where the report tells it: 6.1.90"),
  architecture: z.enum(["x86", "arm64", "arm", "riscv", "powerpc", "mips", "s390", "loongarch", "sparc"]).nullable(),
  taint: z.string().nullable().describe("The taint letters; empty if not tainted"),
  modules: z.array(z.object({ name: z.string(), outOfTree: z.boolean() })),
  task: z.string().nullable(),
  firstLine: z.number().describe("Where it lies in the input, from 1"),
  lastLine: z.number(),
  text: z.string().describe("Its lines in order, without prefixes, register dumps or other tasks' output"),
});
export type Crash = z.infer<typeof crash>;

/** The most text that is read as a report. */
export const MAX_REPORT_BYTES = 128 * 1024 * 1024;
