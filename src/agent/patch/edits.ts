import { z } from "zod";
import { CallerError } from "../../contract/errors.js";
import type { DefinitionWithSource } from "../../contract/operations/symbols.js";
import { readTreeFile } from "../../data/git/tree-files.js";
import { isSource } from "../../lab/review/policy.js";
import type { Excerpt } from "../research/memory.js";
import { numberLines } from "../research/source-view.js";
import type { Run } from "../run.js";
import { changesBehaviour, essenceOf, type FileChange } from "./changes.js";
import { includeSplice } from "./include.js";
import { type Splice, spliced, Unusable } from "./splice.js";

const definitionFields = {
  path: z.string().describe("The file, from the top of the tree"),
  name: z.string().min(1).describe("The function, macro, struct or variable"),
  line: z.number().int().optional().describe("A line inside it; needed only if the file defines the name twice"),
  source: z.string().describe("Its whole new text; empty to delete it"),
};

/** The paper's one kind of edit. */
export const rewrite = z.strictObject(definitionFields);

export const edit = z.strictObject({
  action: z
    .enum(["replace", "add-before", "add-after", "include"])
    .default("replace")
    .describe('add-*: `source` is a new definition, put next to `name`. include: `source` is `<x.h>` or `"x.h"`'),
  ...definitionFields,
  name: definitionFields.name.optional(),
  replacing: z
    .string()
    .min(1)
    .optional()
    .describe("Whole lines that occur once in the definition; only they are replaced"),
});
export type Edit = z.infer<typeof edit>;

export interface EditContext {
  run: Run;
  repository: string;
  /** What the model has read. */
  seen: Excerpt[];
}

function linesOf(source: string): string[] {
  const text = source.replaceAll("\r\n", "\n").replace(/^\s*```\w*\n([\s\S]*?)\n?```\s*$/, "$1");
  if (/^\d+[|>]/m.test(text)) throw new Unusable("it holds line numbers. Give the source alone");
  if (
    /^\s*(\/[/*]\s*)?\.\.\.(\s*\*\/)?\s*$|\/[/*][^\n]*\b(rest of (the )?(function|code)|existing code)\b[^\n]*(\.\.\.|unchanged)/im.test(
      text,
    )
  ) {
    throw new Unusable("it leaves code out. Write every line");
  }
  return text.trim() ? text.replace(/^\n+|\s+$/g, "").split("\n") : [];
}

function checkBraces(path: string, before: string[], after: string[]): void {
  const balance = (lines: string[]): number => {
    const code = (essenceOf(path, lines.join("\n")) ?? "").replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, "");
    return code.split("{").length - code.split("}").length;
  };
  // The branches of an #if may each open a brace.
  const conditional = [...before, ...after].some((line) => /^\s*#\s*el/.test(line));
  if (!conditional && balance(before) !== balance(after)) throw new Unusable("its braces do not balance");
}

async function locate({ path, name, line }: Edit, run: Run): Promise<DefinitionWithSource> {
  if (!name) throw new Unusable("it needs the `name` of a definition");
  const { results } = await run.query("def", { name, file: path, limit: 30 });
  const inFile = results.filter((found) => found.path === path);
  const whole = inFile.filter(({ kind }) => kind !== "member");
  const choices = whole.length > 0 ? whole : inFile;
  const atLine = choices.filter(({ startLine, endLine }) => line !== undefined && startLine <= line && line <= endLine);
  const [chosen, ...others] = atLine.length > 0 ? atLine : choices;
  const places = (list: DefinitionWithSource[]): string =>
    list
      .map((found) => `${found.path}:${found.startLine}${found.condition ? ` (if ${found.condition})` : ""}`)
      .join(", ");
  if (!chosen) {
    const elsewhere = results.length > 0 ? `; it is at ${places(results.slice(0, 5))}` : "";
    throw new Unusable(`${path} does not define ${name}${elsewhere}`);
  }
  if (others.some(({ startLine }) => startLine !== chosen.startLine)) {
    throw new Unusable(`${name} is defined more than once, at ${places([chosen, ...others])}. Choose with \`line\``);
  }
  return chosen;
}

function partOf(replacing: string, old: string[]): { offset: number; length: number } {
  const squeeze = (line: string): string => line.trim().replace(/\s+/g, " ");
  const sought = linesOf(replacing).map(squeeze);
  const offsets = [...old.keys()].filter((at) =>
    sought.every((line, index) => squeeze(old[at + index] ?? "\0") === line),
  );
  const [offset] = offsets;
  if (offset === undefined) throw new Unusable("`replacing` matches no run of whole lines in the definition");
  if (offsets.length > 1) throw new Unusable(`\`replacing\` occurs ${offsets.length} times. Add lines around it`);
  return { offset, length: sought.length };
}

async function spliceFor(change: Edit, file: string[], context: EditContext): Promise<Splice> {
  const { action, path, source, replacing } = change;
  if (action === "include") return includeSplice(source, file);
  const { startLine, endLine, doc } = await locate(change, context.run);
  const lines = linesOf(source);
  const old = file.slice(startLine - 1, endLine);
  // Kernel-doc may stand a blank line above its subject.
  const linesAbove = doc ? doc.trimEnd().split("\n").length + Number(file[startLine - 2]?.trim() === "") : 0;

  if (action !== "replace") {
    checkBraces(path, [], lines);
    if (action === "add-after") return { start: endLine, end: endLine, lines: ["", ...lines] };
    const start = startLine - 1 - linesAbove;
    return { start, end: start, lines: [...lines, ""] };
  }
  if (replacing) {
    const { offset, length } = partOf(replacing, old);
    checkBraces(path, old.slice(offset, offset + length), lines);
    return { start: startLine - 1 + offset, end: startLine - 1 + offset + length, lines };
  }
  if (!context.seen.some((seen) => seen.path === path && seen.startLine <= startLine && endLine <= seen.endLine)) {
    context.seen.push({ path, startLine, endLine });
    throw new Unusable(
      `you had not read this definition. Base the edit on its text:\n${numberLines(old, startLine).join("\n")}\n`,
    );
  }
  checkBraces(path, old, lines);
  // A deleted definition takes its comment along, and so does a new text that brings its own.
  const withComment = lines.length === 0 || /^\s*\/[/*]/.test(lines[0] ?? "");
  const blankAfter = lines.length === 0 && file[endLine] === "" ? 1 : 0;
  return { start: startLine - 1 - (withComment ? linesAbove : 0), end: endLine + blankAfter, lines };
}

/** The files as the edits leave them, or every reason why they cannot be used. */
export async function applyEdits(
  edits: Edit[],
  context: EditContext,
): Promise<{ changes: FileChange[]; problems: string[] }> {
  const changes: FileChange[] = [];
  const problems: string[] = [];
  async function attempt(what: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Unusable || error instanceof CallerError)) throw error;
      problems.push(`${what}: ${error.message}`);
    }
  }

  for (const path of new Set(edits.map((change) => change.path))) {
    await attempt(path, async () => {
      if (!isSource(path)) throw new Unusable("only source files may be edited");
      const file = await readTreeFile(context.repository, context.run.scope.commit, path);
      if (!file) throw new Unusable("this revision has no such file. Give its path from the top of the tree");
      const splices: Splice[] = [];
      for (const change of edits.filter((other) => other.path === path)) {
        await attempt(`${path} ${change.name ?? change.action}`, async () =>
          splices.push(await spliceFor(change, file.text.split(/\r?\n/), context)),
        );
      }
      const after = spliced(file.text, splices);
      if (after !== file.text) changes.push({ path, before: file.text, after, executable: file.executable });
    });
  }
  if (problems.length === 0 && !changes.some(changesBehaviour)) problems.push("The edits change no code.");
  return { changes, problems };
}
