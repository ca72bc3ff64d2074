import { z } from "zod";
import { defineOperation } from "../operation.js";
import { pagedAnswerFields, pageFields, scopeFields } from "../scope.js";

export const patternFields = {
  pattern: z.string().min(1).max(2000).describe("A regular expression in RE2 syntax, matched line by line"),
  ignoreCase: z.boolean().default(false).describe("Fold case"),
};

export const pathFilter = z
  .array(z.string().min(1))
  .optional()
  .describe("Only these files, folders or globs (`fs`, `*.h`, `net/**/af_*.c`); a leading ! excludes");

export const grep = defineOperation({
  summary: "Search all text files with a regular expression",
  description:
    "Finds every line that matches, in path order. A pattern with a literal of three or more characters is answered " +
    "from the trigram index; any other reads the whole tree.",
  example: "'kfree_rcu\\(\\w+, rcu\\)' --path net --context 2",
  positional: ["pattern"],
  input: z.object({
    ...patternFields,
    path: pathFilter,
    context: z.number().int().min(0).max(100).default(0).describe("Lines to show before and after each match"),
    ...scopeFields,
    ...pageFields(100),
  }),
  output: z.object({
    results: z.array(
      z.object({
        path: z.string(),
        line: z.number(),
        text: z.string(),
        before: z.array(z.string()).optional(),
        after: z.array(z.string()).optional(),
      }),
    ),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const blocks = results.map(({ path, line, text, before = [], after = [] }) =>
      [
        ...before.map((other, index) => style.faint(`${path}-${line - before.length + index}-${other}`)),
        `${style.location(`${path}:${line}`)}:${text}`,
        ...after.map((other, index) => style.faint(`${path}-${line + 1 + index}-${other}`)),
      ].join("\n"),
    );
    return blocks.join(results[0]?.before ? "\n--\n" : "\n") || "No matches.";
  },
});
