import type { Crash } from "../../contract/crash.js";
import { PLAIN } from "../../contract/operation.js";
import { type DefinitionWithSource, renderHeading } from "../../contract/operations/symbols.js";
import { abridge } from "../prompts.js";
import type { Evidence, Excerpt } from "./memory.js";

/** Once this many lines are shown, namesakes in other files are only listed. */
const LINES_BEFORE_LISTING = 60;
const DOC_CHARACTERS = 2000;

/** The lines of a definition that the crash's stacks or its failed check name. */
function crashLines(crash: Crash | undefined, { name, path }: DefinitionWithSource): Set<number | undefined> {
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

/** Definitions with numbered lines, the crash's marked with `>`, within a number of characters. */
export function viewDefinitions(definitions: DefinitionWithSource[], crash: Crash | undefined, room: number): Evidence {
  const blocks: string[] = [];
  const excerpts: Excerpt[] = [];
  let [linesShown, left] = [0, room];
  for (const definition of definitions) {
    const { name, path, startLine, endLine, doc, source } = definition;
    const heading = renderHeading(definition, PLAIN);
    if (left <= 0 || (linesShown > LINES_BEFORE_LISTING && path !== definitions[0]?.path)) {
      blocks.push(`${heading} [source not shown: ask with this file]`);
      continue;
    }
    const lines = numberLines(source.replace(/\n$/, "").split("\n"), startLine, crashLines(crash, definition));
    const shown = lines.filter((line) => {
      left -= line.length + 1;
      return left > 0;
    });
    const lastShown = startLine + shown.length - 1;
    const cut = shown.length < lines.length ? [`[lines ${lastShown + 1}-${endLine} cut]`] : [];
    blocks.push([heading, ...(doc ? [abridge(doc, DOC_CHARACTERS)] : []), ...shown, ...cut].join("\n"));
    excerpts.push({ name, path, startLine, endLine: lastShown });
    linesShown += shown.length;
  }
  return { text: blocks.join("\n\n") || "No definition found.", excerpts };
}
