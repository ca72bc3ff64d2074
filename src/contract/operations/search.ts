import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import { codeScopeFields, pagedAnswerFields, pageFields, pathField } from "../scope.js";

export const patternFields = {
  pattern: z.string().min(1).max(2000).describe("A regular expression in RE2 syntax, matched line by line"),
  ignoreCase: z.boolean().default(false).describe("Fold case"),
};

export const pathFilter = z
  .array(pathField)
  .optional()
  .describe("Only these files, folders or globs (`fs`, `*.h`, `net/**/af_*.c`); a leading ! excludes");

const match = z.object({
  path: z.string(),
  line: z.number(),
  text: z.string(),
  before: z.array(z.string()).optional(),
  after: z.array(z.string()).optional(),
  within: z.string().optional().describe("With `showFunction`, the definition around the line, if there is one"),
});

export type Match = z.infer<typeof match>;

/**
 * Renders matches as `git grep` does: overlapping context is shown once, and `--` separates groups of lines. Matches
 * outside `start` to `end` are not printed, and serve only to detect overlaps.
 */
export function renderMatches(matches: Match[], style: Style, start = 0, end = matches.length): string {
  const printed: string[] = [];
  for (const [at, { path, line, text, before = [], after = [], within }] of matches.entries()) {
    if (at < start || at >= end) continue;
    const [previous, next] = [matches[at - 1], matches[at + 1]].map((near) => (near?.path === path ? near : undefined));
    const shownUpTo = previous ? previous.line + (previous.after?.length ?? 0) : Number.NEGATIVE_INFINITY;
    const context = (lines: string[], first: number, from: number, to = Number.POSITIVE_INFINITY): string[] =>
      lines.flatMap((other, index) =>
        first + index > from && first + index < to ? style.faint(`${path}-${first + index}-${other}`) : [],
      );
    if (at > 0 && matches[at]?.before && line - before.length > shownUpTo + 1) printed.push("--");
    printed.push(
      ...context(before, line - before.length, shownUpTo),
      `${style.location(`${path}:${line}`)}:${text}${within ? style.faint(`  [in ${within}]`) : ""}`,
      ...context(after, line + 1, line, next?.line),
    );
  }
  return printed.join("\n");
}

export const grep = defineOperation({
  summary: "Search all text files with a regular expression",
  description:
    "Finds every line that matches. A pattern with a literal of three or more characters is answered " +
    "from the trigram index; any other reads the whole tree.",
  example: "'kfree_rcu\\(\\w+, rcu\\)' --path net --context 2",
  positional: ["pattern"],
  input: z.object({
    ...patternFields,
    path: pathFilter,
    context: z.number().int().min(0).max(100).default(0).describe("Lines to show before and after each match"),
    showFunction: z.boolean().default(false).describe("Name the definition that each match stands in"),
    ...codeScopeFields,
    ...pageFields(100),
  }),
  output: z.object({
    results: z.array(match),
    ...pagedAnswerFields,
  }),
  render: ({ results }, style) => renderMatches(results, style) || "No matches.",
});
