import { z } from "zod";
import { defineOperation } from "../operation.js";
import {
  answerFields,
  codeScopeFields,
  gitName,
  nameField,
  pagedAnswerFields,
  pageFields,
  pathField,
} from "../scope.js";
import {
  definitionSummary,
  definitionWithSource,
  renderDefinition,
  renderHeading,
  viewpointFields,
} from "./symbols.js";

export const outline = defineOperation({
  summary: "List the definitions in a file",
  description: "A file's definitions in line order, with their ranges and without their source.",
  example: "fs/pipe.c",
  positional: ["path"],
  input: z.object({
    path: pathField.describe("A file, from the repository's root"),
    members: z.boolean().default(false).describe("Also list members and enumerators"),
    ...codeScopeFields,
    ...pageFields(500),
  }),
  output: z.object({ results: z.array(definitionSummary), ...pagedAnswerFields }),
  render: ({ results }, style) =>
    results.map((definition) => renderHeading(definition, style)).join("\n") || "No definitions in this file.",
});

export const lines = defineOperation({
  summary: "Show lines of a file",
  description: "A file's text as of the revision, whole or in part.",
  example: "fs/pipe.c --start 1290 --end 1320",
  positional: ["path"],
  input: z.object({
    path: pathField.describe("A file, from the repository's root; `path:line` and `path:first-last` also work"),
    start: z.number().int().min(1).optional().describe("The first line; default 1"),
    end: z.number().int().min(1).optional().describe("The last line; default: the file's last"),
    ...codeScopeFields,
    ...pageFields(500),
  }),
  output: z.object({
    path: z.string(),
    results: z.array(z.object({ line: z.number(), text: z.string() })),
    ...pagedAnswerFields,
  }),
  render: ({ results }, style) =>
    results.map(({ line, text }) => `${style.faint(String(line).padStart(5))} ${text}`).join("\n") || "No lines.",
});

export const at = defineOperation({
  summary: "Show the function at a line",
  description: "The definitions whose lines include `path:line`, with their source: a function first, if there is one.",
  example: "fs/pipe.c:1300",
  positional: ["location"],
  input: z.object({ location: pathField.describe("`path:line`"), ...codeScopeFields }),
  output: z.object({ results: z.array(definitionWithSource), ...answerFields }),
  render: ({ results }, style) =>
    results.map((definition) => renderDefinition(definition, style)).join("\n\n") || "No definition holds this line.",
});

export const compare = defineOperation({
  summary: "Compare one definition across two revisions",
  description: "A definition at `base` and at `rev`, both indexed, and the difference between them.",
  example: "pipe_write v6.1 --rev v6.6",
  positional: ["name", "base"],
  input: z.object({
    name: nameField.describe("Any definition"),
    base: gitName.describe("The indexed revision to compare with"),
    ...viewpointFields,
    ...codeScopeFields,
  }),
  output: z.object({
    change: z.enum(["same", "modified", "added", "removed"]),
    baseCommit: z.string(),
    before: definitionWithSource.nullable(),
    after: definitionWithSource.nullable(),
    diff: z.string().describe("Unified hunks, numbered by each file's own lines"),
    ...answerFields,
  }),
  render({ change, baseCommit, commit, before, after, diff }, style) {
    const side = (sign: string, sha: string, definition: typeof before): string =>
      `${sign} ${sha.slice(0, 12)} ${definition ? renderHeading(definition, style) : "not defined"}`;
    const body = change === "same" ? "The text is the same." : diff;
    return [side("---", baseCommit, before), side("+++", commit, after), body].join("\n");
  },
});
