import { z } from "zod";
import { defineOperation } from "../operation.js";

const check = z.object({
  name: z.string(),
  status: z
    .enum(["ok", "missing", "broken"])
    .describe("missing: only its own feature is lost; broken: something set up here, or needed by all, does not work"),
  detail: z.string(),
  remedy: z.string().optional(),
});
export type Check = z.infer<typeof check>;

export const doctor = defineOperation({
  summary: "Say what is missing on this machine, and how to get it",
  description:
    "Checks the tools, folders, config file and models that each feature needs. It changes nothing, and calls only " +
    "a model endpoint that is configured. It exits 3 if something is broken, and 0 if only optional parts are missing.",
  example: "--json",
  positional: [],
  input: z.object({}),
  output: z.object({ results: z.array(check.extend({ feature: z.string() })) }),
  render: ({ results }, style) =>
    results
      .flatMap(({ feature, name, status, detail, remedy }, index) => [
        ...(feature === results[index - 1]?.feature ? [] : [style.strong(feature)]),
        `  ${(status === "ok" ? style.faint : style.warning)(status.padEnd(7))}  ${name}: ${detail}`,
        ...(remedy ? [`           ${remedy}`] : []),
      ])
      .join("\n"),
});
