import { z } from "zod";

export const CALL_RESULTS = [
  "none",
  "ignored",
  "checked",
  "returned",
  "dereferenced",
  "assigned",
  "passed",
  "used",
] as const;
export type CallResult = (typeof CALL_RESULTS)[number];

export const callDetails = z
  .object({
    locks: z.array(
      z.object({
        name: z.string().describe("As the source names it"),
        by: z.string().describe("The call, assertion or annotation which shows that it is held"),
        line: z.number(),
        always: z.boolean().describe("Held on every path to the call, and not only on some"),
        in: z.string().optional().describe("The function earlier in the chain that holds it; `line` is then in that"),
      }),
    ),
    atomic: z.enum(["yes", "maybe", "unknown"]).describe("Whether it must not sleep. unknown: nothing here says so"),
    atomicReason: z.string().optional(),
    result: z
      .enum(CALL_RESULTS)
      .describe("What is first done with the result. none: there is none; assigned: no test of it is seen"),
    assignedTo: z.string().optional(),
  })
  .describe("How the call is made: read from the source, not proven");
export type CallDetails = z.infer<typeof callDetails>;

export const detailsField = z
  .boolean()
  .default(false)
  .describe("Show each call's locks, whether it is in atomic context, and what is done with its result");

export const DETAILS_NOTE = "Locks, atomic context and results are read from the source, not proven.";

const RESULT_WORDS: Partial<Record<CallResult, string>> = {
  assigned: "kept, and no test of it is seen",
  dereferenced: "dereferenced before any test",
  passed: "passed on",
  used: "used in an expression",
};

export function describeCall({ locks, atomic, atomicReason, result, assignedTo }: CallDetails): string {
  const held = locks.map(
    (lock) =>
      `${lock.always ? "holds" : "may hold"} ${lock.name} (${lock.by}, ${lock.in ? `in ${lock.in}` : `line ${lock.line}`})`,
  );
  const context = atomic === "unknown" ? [] : [`${atomic === "yes" ? "atomic" : "may be atomic"}: ${atomicReason}`];
  const use =
    result === "none" ? [] : [`result${assignedTo ? ` in ${assignedTo}` : ""} ${RESULT_WORDS[result] ?? result}`];
  return [...(held.length > 0 ? held : ["no lock seen"]), ...context, ...use].join("; ");
}
