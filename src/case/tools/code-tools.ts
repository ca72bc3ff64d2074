import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import { USES } from "../../contract/operations/symbols.js";
import { type QueryOutput, queries } from "../../contract/queries.js";
import { gitName, nameField, pathField } from "../../contract/scope.js";
import { pageFields, pathsField, patternField } from "./fields.js";
import { crashLines, numberLines, viewDefinitions } from "./source-view.js";
import { framedText, toolText } from "./text.js";
import { defineReadingTool, type Reader } from "./tool.js";
import { ringsAround, widen } from "./widening.js";

const NAMESAKES = 5;
const [USUAL_LINES, MOST_LINES] = [100, 1000];

/** A reader that sees one file as it is at another commit. Its answers name that commit. */
async function asOf(reader: Reader, rev: string, { name, path }: { name?: string; path?: string }): Promise<Reader> {
  const file = path ?? (name && (await reader.query("def", { name, limit: 1 })).results[0]?.path);
  if (!file) throw new CallerError("bad-input", "`rev` needs the file to read.", "Give `path`.");
  const { commit, patch } = await reader.otherVersion(file, rev);
  const query: Reader["query"] = async (queryName, input) => {
    const answer = await reader.query(queryName, { ...input, patch });
    if (queryName !== "def") return { ...answer, commit };
    // The other files are still at the case's revision, so their definitions are left out.
    const results = (answer as QueryOutput<"def">).results.filter((found) => found.path === file);
    return { ...answer, results, next: null, notes: [], commit };
  };
  return Object.assign(Object.create(reader), { query, crashToMark: () => undefined });
}

export const read = defineReadingTool({
  name: "read",
  description:
    "Read source, with the edits. `name` gives a definition: a function, macro, type, `STRUCT.MEMBER` or stack " +
    "frame. `path` with `start` gives lines, and `path` alone lists the file's definitions.",
  input: z.strictObject({
    name: nameField.optional(),
    path: pathField.optional(),
    start: z.number().int().min(1).optional(),
    end: z.number().int().min(1).optional(),
    rev: gitName.optional().describe("Read it as of another commit, such as HASH^; a name that is gone needs `path`"),
  }),
  async answer({ name, path, start, end, rev }, current) {
    const reader = rev ? await asOf(current, rev, { name, path }) : current;
    if (name) {
      const answer = await reader.query("def", { name, file: path, limit: NAMESAKES });
      const here = answer.results.filter((found) => found.path === path);
      const view = viewDefinitions(here.length > 0 ? here : answer.results, (file) => reader.crashToMark(file));
      return { ...view, text: framedText(view.text, { ...answer, next: null }) };
    }
    if (!path) throw new CallerError("bad-input", "There is nothing to read.", "Give `name` or `path`.");
    if (!(start ?? end) && !/:\d/.test(path)) {
      const outline = await reader.query("outline", { path, limit: 0 });
      const listed = outline.results.map((found) => `${found.startLine}-${found.endLine} ${found.kind} ${found.name}`);
      if (listed.length > 0) return { text: framedText(listed.join("\n"), outline) };
    }
    const answer = await reader.query("lines", {
      path,
      start,
      end,
      limit: end || /:\d/.test(path) ? MOST_LINES : USUAL_LINES,
    });
    const texts = answer.results.map(({ text }) => text);
    const first = answer.results[0]?.line ?? 1;
    const lines = numberLines(texts, first, crashLines(reader.crashToMark(answer.path), answer.path));
    const more = answer.next ? [`[It goes on at line ${first + texts.length}.]`] : [];
    const text = framedText([...lines, ...more].join("\n") || "No lines.", { ...answer, next: null });
    return { text, excerpts: [{ path: answer.path }] };
  },
});

export const grep = defineReadingTool({
  name: "grep",
  description:
    "Search every file, line by line, with an RE2 regular expression. Without `paths`, hits near the crash come first.",
  input: z.strictObject({
    pattern: patternField,
    paths: pathsField,
    context: z.number().int().min(0).max(100).optional().describe("Lines around each hit"),
    ...pageFields(20),
  }),
  async answer({ pattern, paths, context, ...page }, reader) {
    const search = (part: object): Promise<QueryOutput<"grep">> =>
      reader.query("grep", { pattern, context, showFunction: true, ...part });
    const keyOf = ({ path, line }: { path: string; line: number }): string => `${path}:${line}`;
    const answer = await (paths
      ? search({ path: paths, ...page })
      : widen(ringsAround(reader.nearFiles), page, keyOf, search));
    return { text: toolText(queries.grep, answer) };
  },
});

export const uses = defineReadingTool({
  name: "uses",
  description:
    "List the uses of a name or of `STRUCT.MEMBER`, each with the function that it is in. `use: call` gives the " +
    "callers, also through pointers; with `details`, each call's locks, atomic context and use of the result.",
  input: z.strictObject({
    name: nameField,
    use: z.enum(USES).optional(),
    details: z.boolean().optional(),
    paths: pathsField,
    ...pageFields(30),
  }),
  async answer({ name, use, details, paths, ...page }, reader) {
    if (details && (paths || (use ?? "call") !== "call")) {
      throw new CallerError("bad-input", "`details` are for all the callers.", "Give `use: call`, and no `paths`.");
    }
    if (details || (use === "call" && !paths))
      return { text: toolText(queries.callers, await reader.query("callers", { name, details, ...page })) };
    return { text: toolText(queries.refs, await reader.query("refs", { name, use, path: paths, ...page })) };
  },
});
