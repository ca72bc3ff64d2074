import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import type { AnyOperation } from "../../contract/operation.js";
import { type QueryOutput, queries } from "../../contract/queries.js";
import { gitName, nameField, pathField } from "../../contract/scope.js";
import { pageFields, pathsField, patternField } from "./fields.js";
import { toolText } from "./text.js";
import { defineReadingTool, type ToolAnswer } from "./tool.js";
import { ringsAround, widen } from "./widening.js";

function listing(operation: AnyOperation, answer: { results: { sha: string | null }[] }): ToolAnswer {
  return { text: toolText(operation, answer), commits: answer.results.flatMap(({ sha }) => sha ?? []) };
}

export const commits = defineReadingTool({
  name: "commits",
  description:
    "Find commits, newest first. `name` gives those that changed a definition, `pattern` those whose message or " +
    "diff matches a regular expression, and `about` those nearest in meaning to a description.",
  input: z.strictObject({
    name: nameField.optional(),
    pattern: patternField.optional(),
    about: z.string().min(1).max(10_000).optional(),
    paths: pathsField,
    later: z.boolean().optional().describe("Also commits that this revision lacks"),
    ...pageFields(10),
  }),
  async answer({ name, pattern, about, paths, later, ...page }, reader) {
    if (later && !reader.laterFixes)
      throw new CallerError("forbidden", "Later commits are hidden here.", "Leave out `later`.");
    if (about) return listing(queries.similar, await reader.query("similar", { text: about, all: later, ...page }));
    if (name && !pattern && !later) {
      return listing(queries.history, await reader.query("history", { name, file: paths?.[0], ...page }));
    }
    const search = (part: object): Promise<QueryOutput<"commits">> =>
      reader.query("commits", {
        pattern: pattern ?? ".",
        in: pattern ? undefined : "message",
        symbol: name,
        all: later,
        ...part,
      });
    const keyOf = ({ sha }: { sha: string }): string => sha;
    const widens = !paths && !name;
    return listing(
      queries.commits,
      await (widens ? widen(ringsAround(reader.nearFiles), page, keyOf, search) : search({ path: paths, ...page })),
    );
  },
});

export const show = defineReadingTool({
  name: "show",
  description: "Show a commit's message and hunks.",
  input: z.strictObject({
    sha: gitName,
    focus: z.string().optional().describe("Names or paths; only the hunks that mention them are shown at first"),
    context: z.number().int().min(0).max(100).optional().describe("Lines around each hunk"),
    ...pageFields(15),
  }),
  async answer(input, reader) {
    const ask = (limit: number): Promise<QueryOutput<"show">> =>
      reader.query("show", { ...input, limit, all: reader.laterFixes });
    const whole = await ask(input.limit).catch((error: unknown) => {
      if (reader.laterFixes || !(error instanceof CallerError) || error.code !== "not-found") throw error;
      throw new CallerError(
        "not-found",
        error.problem,
        "Check the hash. Commits that the revision lacks are hidden here.",
      );
    });
    const isPadded = !input.cursor && whole.focused > 0 && whole.focused < whole.hunks.length;
    return { text: toolText(queries.show, isPadded ? await ask(whole.focused) : whole), commits: [whole.sha] };
  },
});

export const blame = defineReadingTool({
  name: "blame",
  description: "Show the commit behind each line, past mere clean-ups. Its lines are those without the edits.",
  input: z.strictObject({
    location: pathField.describe("A definition's name, or `path:first-last`"),
    path: pathField.optional().describe("The file that defines the name"),
    ...pageFields(150),
  }),
  answer: async ({ location, path, ...page }, reader) =>
    listing(queries.blame, await reader.query("blame", { location, file: path, pastCleanups: true, ...page })),
});
