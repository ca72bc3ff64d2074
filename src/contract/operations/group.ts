import { z } from "zod";
import { defineOperation } from "../operation.js";
import { answerFields, commitSummary, scopeFields } from "../scope.js";
import { counted } from "../wording.js";
import { renderCommit } from "./history.js";

const crashGroup = z.object({
  title: z.string().describe("The commonest of its titles"),
  otherTitles: z.array(z.string()),
  count: z.number(),
  sources: z.array(z.string()).describe("The logs that hold it"),
  example: z
    .object({ source: z.string(), crash: z.number() })
    .describe("A log that holds it under `title`, and which of that log's crashes it is, from 1"),
  firstVersion: z.string().nullable(),
  lastVersion: z.string().nullable(),
  status: z.enum(["fixed-here", "fixed-later", "unknown"]),
  fix: commitSummary.nullable().describe("The commit whose message quotes this crash"),
});
export type CrashGroup = z.infer<typeof crashGroup>;

export const group = defineOperation({
  summary: "Sort many logs into bugs, and say which are fixed",
  description:
    "One row for each bug, the commonest first, also where it shows under several titles. With an index, a bug is " +
    "fixed here or later if a commit quotes its trace.",
  example: "logs/ --rev v6.1.90",
  positional: ["path"],
  body: "report",
  local: ["path"],
  input: z.object({
    path: z.array(z.string().min(1)).optional().describe("Logs, or folders of them"),
    report: z
      .string()
      .optional()
      .describe("One text that holds any number of logs; a line `==> NAME <==` starts one, as `tail` prints it"),
    ...scopeFields,
  }),
  output: z.object({
    groups: z.array(crashGroup),
    ...z.object(answerFields).partial({ repo: true, commit: true }).shape,
  }),
  render: ({ groups }, style) =>
    groups
      .flatMap(({ title, otherTitles, count, sources, firstVersion, lastVersion, status, fix }) => {
        const versions = [...new Set([firstVersion, lastVersion])].filter(Boolean).join(" to ");
        const where = sources.length > 1 ? `${counted(sources.length, "log")}, such as ${sources[0]}` : sources[0];
        const details = [
          ...otherTitles.slice(0, 3).map((other) => style.faint(`also ${other}`)),
          style.faint([where, versions].filter(Boolean).join("; ")),
          ...(fix ? [`${status}: ${renderCommit(fix, style)}`] : []),
        ];
        return [`${String(count).padStart(5)} ${style.strong(title)}`, ...details.map((line) => `      ${line}`)];
      })
      .join("\n") || "No crashes.",
});
