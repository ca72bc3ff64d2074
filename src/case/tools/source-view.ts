import type { Crash } from "../../contract/crash.js";
import { PLAIN } from "../../contract/operation.js";
import { type DefinitionWithSource, renderHeading } from "../../contract/operations/symbols.js";
import { abridge } from "../prompts.js";
import { TOOL_TEXT_LIMIT } from "./text.js";
import type { Excerpt, ToolAnswer } from "./tool.js";

/** Once this many lines are shown, definitions in other files are listed without their source. */
const LINES_BEFORE_LISTING = 60;
const DOC_CHARACTERS = 2000;

/**
 * The lines of a file that the crash's stacks or its failed check name. A frame that gives only part of the path counts
 * only if its function is `name`.
 */
export function crashLines(crash: Crash | undefined, path: string, name?: string): Set<number | undefined> {
  const here = (file: string | undefined): boolean => file === path || (file?.endsWith(`/${path}`) ?? false);
  const frames = crash?.stacks.flatMap((stack) => stack.frames) ?? [];
  const named = frames.filter(
    (frame) => here(frame.file) || (frame.function === name && path.endsWith(`/${frame.file}`)),
  );
  return new Set([...named.map(({ line }) => line), here(crash?.location?.file) ? crash?.location?.line : undefined]);
}

export function numberLines(lines: string[], first: number, marked = new Set<number | undefined>()): string[] {
  return lines.map(
    (text, index) => `${first + index}${marked.has(first + index) ? ">" : "|"}${text.replace(/\r$/, "")}`,
  );
}

/** Definitions with numbered lines, the crash's marked with `>`. */
export function viewDefinitions(
  definitions: DefinitionWithSource[],
  crashIn: (path: string) => Crash | undefined,
): ToolAnswer {
  const blocks: string[] = [];
  const excerpts: Excerpt[] = [];
  let [linesShown, left] = [0, TOOL_TEXT_LIMIT - DOC_CHARACTERS];
  for (const definition of definitions) {
    const { name, path, startLine, endLine, doc, source } = definition;
    const heading = renderHeading(definition, PLAIN);
    if (left <= 0 || (linesShown > LINES_BEFORE_LISTING && path !== definitions[0]?.path)) {
      blocks.push(`${heading} [source not shown: ask with this path]`);
      continue;
    }
    const lines = numberLines(source.replace(/\n$/, "").split("\n"), startLine, crashLines(crashIn(path), path, name));
    const shown = lines.filter((line) => {
      left -= line.length + 1;
      return left > 0;
    });
    const lastShown = startLine + shown.length - 1;
    const cut = shown.length < lines.length ? [`[lines ${lastShown + 1}-${endLine} cut: ask for them by number]`] : [];
    blocks.push([heading, ...(doc ? [abridge(doc, DOC_CHARACTERS)] : []), ...shown, ...cut].join("\n"));
    excerpts.push({ name, path });
    linesShown += shown.length;
  }
  return { text: blocks.join("\n\n") || "No definition found.", excerpts };
}
