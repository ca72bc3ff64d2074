import { z } from "zod";
import { defineOperation } from "../operation.js";
import { counted } from "../wording.js";

const damage = z.object({ part: z.enum(["database", "vectors"]), problem: z.string(), remedy: z.string() });
export type Damage = z.infer<typeof damage>;

export const verify = defineOperation({
  summary: "Check indexes for damage, and say how to repair it",
  description:
    "Reads every byte of each index: SQLite's structure, the checksums of its tables and of the vector files, and " +
    "whether the two stores agree. It changes nothing and needs no repository. It exits 1 if an index is damaged.",
  example: "--repo linux",
  positional: [],
  input: z.object({ repo: z.string().min(1).optional().describe("Only this repository; default all") }),
  output: z.object({
    results: z.array(
      z.object({
        repo: z.string(),
        folder: z.string(),
        revisions: z.number(),
        commits: z.number(),
        embedded: z.number().describe("The commits that have a usable vector"),
        damage: z.array(damage).describe("Empty if the index is intact"),
      }),
    ),
    notes: z.array(z.string()),
  }),
  render({ results }, style) {
    const lines = results.flatMap(({ repo, revisions, commits, embedded, damage }) => {
      const holds = [counted(revisions, "revision"), counted(commits, "commit"), counted(embedded, "vector")].join(
        ", ",
      );
      if (damage.length === 0) return `${style.strong(repo)}: intact ${style.faint(`(${holds})`)}`;
      const details = damage.flatMap(({ problem, remedy }) => [`  ${problem}`, `  ${remedy}`]);
      return [`${style.strong(repo)}: ${style.warning("damaged")}`, ...details];
    });
    return lines.join("\n");
  },
});
