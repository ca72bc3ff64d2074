import { z } from "zod";

const FUNCTION = String.raw`[A-Za-z_]\w*`;
const LINE = String.raw`\w[\w./+-]*:[1-9]\d{0,6}`;
const MOST_OF_A_KIND = 8;

/**
 * The syntax of a probe: a breakpoint with expressions to print. It rejects anything that could end gdb's command or
 * call one of gdb's convenience functions, which start with `$_`.
 */
export const PROBE = new RegExp(
  String.raw`^(?!.*(?:\$_|[\\\p{Cc}]))(?<place>crash(?::${FUNCTION})?|${LINE}|${FUNCTION})` +
    "(?: +print +(?<expressions>.+?))?(?: +if +(?<condition>.+))?$",
  "u",
);

function listOf(pattern: RegExp, form: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  const refusal = `write it as ${form}`;
  return z.array(z.string().max(1000).regex(pattern, refusal)).max(MOST_OF_A_KIND).optional();
}

/** Fault injection that provokes a rare bug: failed allocations, and delays that widen a race. */
export const conditionFields = {
  failAlloc: listOf(new RegExp(`^${FUNCTION}(:[1-9]\\d{0,5})?$`), "FUNCTION or FUNCTION:N").describe(
    "FUNCTION[:N]: the Nth time (default 1) that this function calls an allocator such as kmalloc, it gets NULL",
  ),
  waitAt: listOf(new RegExp(`^${LINE}(:[1-9]\\d{0,3})?$`), "PATH:LINE or PATH:LINE:MILLISECONDS").describe(
    "PATH:LINE[:MS]: to widen a race, hold the processor or thread for 300 ms before this line of the unedited " +
      "file, while the others run. In a guest, pin the racers to CPUs 0 and 1",
  ),
};
export const conditions = z.object(conditionFields);
export type Conditions = z.infer<typeof conditions>;

export const probesField = listOf(PROBE, "PLACE [print EXPRESSION; ...] [if CONDITION], on one line").describe(
  "PLACE [print EXPRESSION; ...] [if CONDITION], in C. PLACE is FUNCTION, PATH:LINE, `crash` for the moment of the " +
    "crash, or crash:FUNCTION for that frame of it. Without `print` it shows the arguments and locals",
);

/** A variation on the reproducer: other source, injected faults, or both. */
export const test = z.object({
  source: z
    .string()
    .min(1)
    .max(200_000)
    .optional()
    .describe("A test in place of the reproducer: for a kernel, C or a #!/bin/sh script; for a program, its input"),
  ...conditionFields,
});
export type Test = z.infer<typeof test>;

export const probeResult = z.object({
  probe: z.string(),
  summary: z.string(),
  records: z
    .array(z.object({ hits: z.array(z.number()), text: z.string() }))
    .describe("Each different thing that it saw, with the places of its first hits in the order of all probes' hits"),
});
export type ProbeResult = z.infer<typeof probeResult>;

export const approach = z.object({
  sameBug: z.boolean().describe("The run crashed as reported"),
  summary: z.string().describe("Which of the report's functions it reached, and where it was turned away"),
  reached: z.array(z.string()),
  notReached: z.array(z.string()),
});
/** How near a run came to the reported crash. */
export type Approach = z.infer<typeof approach>;

export function failedAllocationOf(given: string): { name: string; nth: number } {
  const [name = "", nth = 1] = given.split(":");
  return { name, nth: Number(nth) };
}

export function waitOf(given: string): { path: string; line: number; milliseconds: number } {
  const [path = "", line, milliseconds = 300] = given.split(":");
  return { path, line: Number(line), milliseconds: Number(milliseconds) };
}

/** Each condition as a noun phrase, the failed allocations first. */
export function describeConditions({ failAlloc = [], waitAt = [] }: Conditions): string[] {
  return [
    ...failAlloc.map(failedAllocationOf).map(({ name, nth }) => `a failure of allocation ${nth} in ${name}`),
    ...waitAt.map(waitOf).map(({ path, line, milliseconds }) => `a wait of ${milliseconds} ms at ${path}:${line}`),
  ];
}
