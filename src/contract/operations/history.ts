import { z } from "zod";
import { defineOperation, type Style } from "../operation.js";
import {
  type CommitSummary,
  commitSummary,
  gitName,
  nameField,
  pagedAnswerFields,
  pageFields,
  pathField,
  queryScopeFields,
} from "../scope.js";
import { pathFilter, patternFields } from "./search.js";

export const allField = z.boolean().default(false).describe("Also commits that are not ancestors of the revision");
export const shaField = gitName.describe("A commit's hash (4 digits or more), or a tag");
const dateField = z.string().regex(/^\d{4}-\d\d-\d\d/, "expected a date such as 2024-01-31");

export function renderCommit({ sha, date, subject }: CommitSummary, style: Style): string {
  return `${style.location(sha.slice(0, 12))} ${style.faint(date.slice(0, 10))} ${subject}`;
}

export const commits = defineOperation({
  summary: "Search commit messages and diffs with a regular expression",
  description:
    "Commits whose message matches, or whose diff adds or removes a matching line, newest first: the hits of " +
    "`git log --grep` and `git log -G`. Each comes with its first matching lines.",
  example: "'pipe->ring_size' --in diff --path fs",
  positional: ["pattern"],
  input: z.object({
    ...patternFields,
    in: z.enum(["message", "diff"]).optional().describe("Where to search; default both"),
    path: pathFilter,
    symbol: nameField.optional().describe("Only commits that changed this definition"),
    author: z.string().optional().describe("Only authors whose name or address holds this text"),
    since: dateField.optional().describe("Only commits made on or after this date"),
    until: dateField.optional().describe("Only commits made on or before this date"),
    range: z.string().optional().describe("Only commits in FROM..TO, as in git; TO defaults to the revision"),
    all: allField,
    ...queryScopeFields,
    ...pageFields(20),
  }),
  output: z.object({
    results: z.array(
      commitSummary.extend({
        matches: z
          .array(z.object({ path: z.string().nullable().describe("null for the message"), text: z.string() }))
          .describe("The first matching lines; a diff's start with + or -"),
      }),
    ),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const lines = results.flatMap((commit) => [
      renderCommit(commit, style),
      ...commit.matches
        .filter(({ text }) => text !== commit.subject)
        .map(({ path, text }) => `    ${style.faint(`${path ?? "message"}:`)} ${text}`),
    ]);
    return lines.join("\n") || "No commits match.";
  },
});

export const show = defineOperation({
  summary: "Show one commit: its message and its hunks",
  description:
    "The message, the files changed, and a page of hunks. With `focus`, the hunks that mention it come first.",
  example: "8cefc107ca54 --focus pipe_resize_ring",
  positional: ["sha"],
  input: z.object({
    sha: shaField,
    focus: z.string().optional().describe("Names or paths, separated by spaces; hunks that mention them come first"),
    context: z.number().int().min(0).max(100).default(0).describe("Unchanged lines to show around each hunk"),
    all: allField,
    ...queryScopeFields,
    ...pageFields(30),
  }),
  output: z.object({
    ...commitSummary.shape,
    authorDate: z.string(),
    parents: z.array(z.string()),
    message: z.string(),
    files: z.array(
      z.object({
        path: z.string(),
        oldPath: z.string().optional().describe("Set for a rename"),
        status: z.enum(["added", "deleted", "modified", "renamed"]),
        binary: z.boolean().optional().describe("Its contents changed, and have no lines"),
        added: z.number(),
        removed: z.number(),
      }),
    ),
    hunks: z.array(
      z.object({
        path: z.string(),
        function: z.string().describe("The function or type that git names in the hunk's header, or empty"),
        oldStart: z.number().describe("The first removed line; if none, the line that the addition precedes"),
        newStart: z.number().describe("The first added line; if none, the line that followed the removal"),
        removed: z.array(z.string()),
        added: z.array(z.string()),
        before: z.array(z.string()).optional().describe("With `context`; no line is given with two hunks"),
        after: z.array(z.string()).optional(),
      }),
    ),
    focused: z.number().describe("How many of the commit's hunks mention the focus"),
    ...pagedAnswerFields,
  }),
  render(commit, style) {
    const files = commit.files.map(
      ({ path, oldPath, binary, added, removed }) =>
        `  ${oldPath ? `${oldPath} -> ` : ""}${path} ${binary ? "binary" : `+${added} -${removed}`}`,
    );
    const hunks = commit.hunks.flatMap((hunk) => [
      `${style.location(`@@ ${hunk.path}:${hunk.newStart}`)} ${hunk.function}`,
      ...(hunk.before ?? []).map((line) => ` ${line}`),
      ...hunk.removed.map((line) => `-${line}`),
      ...hunk.added.map((line) => `+${line}`),
      ...(hunk.after ?? []).map((line) => ` ${line}`),
    ]);
    const shownFiles = files.length > 40 ? [...files.slice(0, 40), `  and ${files.length - 40} more files`] : files;
    const heading = style.strong(`commit ${commit.sha}`);
    return [heading, `${commit.author}, ${commit.date}`, "", commit.message, "", ...shownFiles, "", ...hunks].join(
      "\n",
    );
  },
});

export const history = defineOperation({
  summary: "List the commits that changed a function",
  description:
    "The commits that changed a definition's lines, newest first, followed through renames of it and of its file, " +
    "and through moves to another file.",
  example: "pipe_resize_ring",
  positional: ["name"],
  input: z.object({
    name: nameField.describe("A function, or any other definition"),
    file: pathField.optional().describe("The file that defines it, where the name is ambiguous"),
    ...queryScopeFields,
    ...pageFields(50),
  }),
  output: z.object({
    results: z.array(
      commitSummary.extend({
        path: z.string().describe("The definition's file after this commit"),
        change: z.enum(["introduced", "modified", "moved"]),
        added: z.number(),
        removed: z.number(),
      }),
    ),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const lines = results.map((commit) => {
      const change =
        commit.change === "modified" ? `+${commit.added} -${commit.removed}` : `${commit.change}: ${commit.path}`;
      return `${renderCommit(commit, style)} ${style.faint(`(${change})`)}`;
    });
    return lines.join("\n") || "No commits found.";
  },
});

export const blame = defineOperation({
  summary: "Show the commit behind each line of a function or range",
  description:
    "The last commit to change each line. With `pastCleanups`, a line that a commit only re-indented, moved or " +
    "renamed something in is followed further back.",
  example: "fs/pipe.c:1290-1320 --past-cleanups",
  positional: ["location"],
  input: z.object({
    location: pathField.describe("A definition's name, `path:line` or `path:first-last`"),
    file: pathField.optional().describe("The file that defines the name, where it is ambiguous"),
    pastCleanups: z.boolean().default(false).describe("Look past commits that did not change what a line does"),
    ...queryScopeFields,
    ...pageFields(500),
  }),
  output: z.object({
    path: z.string(),
    results: z.array(
      z.object({ line: z.number(), text: z.string(), sha: z.string().nullable().describe("null where history ends") }),
    ),
    commits: z.array(commitSummary).describe("The commits that `results` name, newest first"),
    ...pagedAnswerFields,
  }),
  render({ path, results, commits: blamed }, style) {
    const lines = results.map(
      ({ line, text, sha }) =>
        `${style.faint((sha ?? "?").slice(0, 12).padEnd(12))} ${String(line).padStart(5)} ${text}`,
    );
    const heading = style.location(`${path}:${results[0]?.line ?? 1}`);
    return [heading, ...lines, "", ...blamed.map((commit) => renderCommit(commit, style))].join("\n");
  },
});

export const similar = defineOperation({
  summary: "Search commits by meaning",
  description:
    "Commits whose message, paths and functions are closest to a description, by embeddings fused with BM25. Use " +
    "it to find how the same kind of bug was fixed before. Without embeddings it ranks by BM25 alone and says so.",
  example: "'use after free when a timer fires during teardown'",
  positional: ["text"],
  input: z.object({
    text: z.string().min(1).max(10_000).describe("What to look for, in words"),
    all: allField,
    ...queryScopeFields,
    ...pageFields(10),
  }),
  output: z.object({
    results: z.array(commitSummary.extend({ score: z.number() })),
    semantic: z.boolean().describe("Whether vectors were used"),
    ...pagedAnswerFields,
  }),
  render: ({ results }, style) =>
    results.map((commit) => renderCommit(commit, style)).join("\n") || "No commits found.",
});

export const quoting = defineOperation({
  summary: "Find commits whose message quotes the same stack frames",
  description: "Past commits that quote a stack trace with these functions, those sharing the most and rarest first.",
  example: "pipe_write vfs_write ksys_write",
  positional: ["frames"],
  input: z.object({
    frames: z.array(nameField).min(1).max(200).describe("Function names, innermost first"),
    all: allField,
    ...queryScopeFields,
    ...pageFields(10),
  }),
  output: z.object({
    results: z.array(commitSummary.extend({ shared: z.array(z.string()), score: z.number() })),
    ...pagedAnswerFields,
  }),
  render({ results }, style) {
    const lines = results.map(
      (commit) => `${renderCommit(commit, style)}\n    ${style.faint(commit.shared.join(" "))}`,
    );
    return lines.join("\n") || "No commit quotes these frames.";
  },
});
