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
  path: z.string().optional().describe("Once decoded: the file, from the top of its source tree where that is known"),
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

const faultedMember = z.object({
  type: z.string().describe("As written in C: struct inode"),
  member: z.string(),
  offset: z.number(),
  pointer: z.string().optional().describe("Where the null pointer came from: dev->priv"),
});
export type FaultedMember = z.infer<typeof faultedMember>;

export const crash = z.object({
  kind: z.enum(CRASH_KINDS).describe("`unknown` for a bare stack trace"),
  title: z.string().describe("In syzbot's style"),
  function: z.string().nullable().describe("The first frame that is not machinery; null if no stack survived"),
  frames: z.array(frame).describe("The frames of the access stack"),
  stacks: z.array(stack).describe("The access stack first"),
  source: z.enum(["kernel", "program"]),
  headline: z.string().describe("The line that says what happened, without the logger's prefix"),
  access: z.object({ type: z.enum(["read", "write"]), size: z.number().optional() }).optional(),
  instruction: z.string().optional().describe("Once decoded: the one that faulted"),
  member: faultedMember.optional().describe("Once decoded: what a null pointer was to lead to"),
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

export const decodedCrash = crash.omit({ member: true }).extend({
  access: faultedMember.nullable().describe("What a null pointer was to lead to"),
  operation: crash.shape.access.describe("What `parse` gives as `access`"),
});
export type DecodedCrash = z.infer<typeof decodedCrash>;

export function asDecoded({ access, member, ...rest }: Crash): DecodedCrash {
  return { ...rest, access: member ?? null, ...(access && { operation: access }) };
}

export function fromDecoded({ access, operation, ...rest }: DecodedCrash): Crash {
  return { ...rest, ...(operation && { access: operation }), ...(access && { member: access }) };
}

/** The most text that is read as a report. */
export const MAX_REPORT_BYTES = 128 * 1024 * 1024;
