import { z } from "zod";
import { defineOperation } from "../operation.js";
import { pagedAnswerFields, pageFields, pathField, queryScopeFields } from "../scope.js";
import { lines } from "./files.js";
import { allField, shaField } from "./history.js";

const lineCount = z.number().describe("0 for a file that is empty or binary");

export const findFiles = defineOperation({
  summary: "Find files by name",
  description:
    "The file with this path, or else every file whose path ends in it. A build folder before the path, as a crash " +
    "report prints it, is passed over.",
  example: "dma.c",
  positional: ["name"],
  input: z.object({
    name: pathField.describe("A file's name, or the end of its path"),
    ...queryScopeFields,
    ...pageFields(100),
  }),
  output: z.object({ results: z.array(z.object({ path: z.string(), lineCount })), ...pagedAnswerFields }),
  render: ({ results }, style) => results.map(({ path }) => style.location(path)).join("\n") || "No such file.",
});

export const showFile = defineOperation({
  summary: "Show a file as a commit left it",
  description: "The commit's code need not be indexed: the file is read from the repository.",
  example: "8cefc107ca54 fs/pipe.c --start 1290",
  positional: ["sha", "path"],
  input: z.object({
    sha: shaField,
    path: pathField.describe("A file, from the repository's root"),
    start: z.number().int().min(1).default(1).describe("The first line"),
    all: allField,
    ...queryScopeFields,
    ...pageFields(500),
  }),
  output: lines.output.extend({ sha: z.string(), lineCount }),
  render: lines.render,
});
