import { z } from "zod";
import { defineOperation } from "../operation.js";

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(2)} GB`;

export const cache = defineOperation({
  summary: "List the warm build trees",
  description: "Each build tree that validation keeps, most recently used first, and the size of the whole cache.",
  example: "--json",
  positional: [],
  input: z.object({}),
  output: z.object({
    folder: z.string(),
    bytes: z.number(),
    trees: z.array(
      z.object({
        label: z.string(),
        commit: z.string().nullable().describe("null if it has not been built"),
        bytes: z.number(),
        usedAt: z.string(),
      }),
    ),
  }),
  render({ folder, bytes, trees }, style) {
    const lines = trees.map((tree) => {
      const commit = style.location((tree.commit ?? "unbuilt").slice(0, 12).padEnd(12));
      return `${commit} ${gigabytes(tree.bytes)} ${style.faint(tree.usedAt.slice(0, 10))} ${tree.label}`;
    });
    return [...lines, `${gigabytes(bytes)} in ${folder}`].join("\n");
  },
});
export type CacheContents = z.infer<typeof cache.output>;

export const cleanCache = defineOperation({
  summary: "Remove the build trees, compiler cache and remembered baselines",
  description: "Empties validation's cache, except what a running validation uses. Indexes and saved runs stay.",
  example: "",
  positional: [],
  input: z.object({}),
  output: z.object({ freedBytes: z.number(), inUse: z.number().describe("Trees that were kept") }),
  render: ({ freedBytes, inUse }) => `Freed ${gigabytes(freedBytes)}.${inUse > 0 ? ` Still in use: ${inUse}.` : ""}`,
});
