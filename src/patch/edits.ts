import { CallerError } from "../contract/errors.js";
import type { DefinitionWithSource } from "../contract/operations/symbols.js";
import type { Bytes } from "../parse/diff/bytes.js";
import { essenceOf } from "./changes.js";
import { shownLines, spliced } from "./splice.js";

const ELISION =
  /^\s*(\/[/*]\s*)?\.\.\.(\s*\*\/)?\s*$|\/[/*][^\n]*\b(rest of (the )?(function|code)|existing code)\b[^\n]*(\.\.\.|unchanged)/im;

const refuse = (problem: string, remedy: string): CallerError => new CallerError("bad-input", problem, remedy);

/** Strips a code fence from a caller's source, and rejects line numbers or elided code unless `old` had them too. */
export function cleanSource(source: string, old = ""): string {
  const text = source.replaceAll("\r\n", "\n").replace(/^\s*```\w*\n([\s\S]*?)\n?```\s*$/, "$1");
  const brings = (pattern: RegExp): boolean => pattern.test(text) && !pattern.test(old);
  if (brings(/^\d+[|>]/m)) throw refuse("The text holds line numbers.", "Give the source alone.");
  if (brings(ELISION)) throw refuse("The text leaves code out.", "Write every line.");
  if (text.includes("\0")) throw refuse("The text holds a NUL character.", "Write it as \\0.");
  return text;
}

/** Advice for when `old` was not found. It shows any match that differs only in white space, the usual mistake. */
function nearMiss(lines: string[], old: string): string {
  const squeeze = (line: string): string => line.replace(/\s+/g, "");
  const sought = old.trim().split("\n").map(squeeze);
  const at = lines.findIndex((_, first) =>
    sought.every((line, index) => squeeze(lines[first + index] ?? "\0").includes(line)),
  );
  if (at < 0) return "Read the file as it is now, and copy from that.";
  return `Only its tabs or spaces differ from line ${at + 1} on:\n${lines.slice(at, at + sought.length).join("\n")}`;
}

/** Replaces one occurrence of `given` with `text`. If there are several, `line` chooses among them. */
export function replaceText(file: Bytes, given: string, text: string, line: number | undefined): Bytes {
  const lines = shownLines(file);
  const whole = lines.join("\n");
  const old = given.replaceAll("\r\n", "\n");
  const height = old.split("\n").length;
  const places: { at: number; start: number }[] = [];
  for (let at = whole.indexOf(old), start = 0, seen = 0; at >= 0; at = whole.indexOf(old, at + 1)) {
    start += whole.slice(seen, at).split("\n").length - 1;
    seen = at;
    places.push({ at, start });
  }
  if (places.length === 0) throw refuse("`old` does not occur in the file.", nearMiss(lines, old));
  const atLine = places.filter(({ start }) => line !== undefined && start < line && line <= start + height);
  const [place, other] = places.length > 1 ? atLine : places;
  if (!place || other) {
    const numbers = places.slice(0, 10).map(({ start }) => start + 1);
    const problem = `\`old\` occurs ${places.length} times, as at lines ${numbers.join(", ")}.`;
    throw refuse(problem, "Add text around it, or choose with `line`.");
  }
  const { at, start } = place;
  const head = whole.slice(0, at).split("\n").at(-1);
  const tail = whole.slice(at + old.length).split("\n", 1)[0];
  return spliced(file, { start, end: start + height, lines: `${head}${cleanSource(text, old)}${tail}`.split("\n") });
}

function checkBraces(path: string, before: string[], after: string[]): void {
  const balance = (lines: string[]): number => {
    const code = (essenceOf(path, lines.join("\n")) ?? "").replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g, "");
    return code.split("{").length - code.split("}").length;
  };
  // The branches of an #if may each open a brace, so code with #else or #elif is not checked.
  const conditional = [...before, ...after].some((line) => /^\s*#\s*el/.test(line));
  if (!conditional && balance(before) !== balance(after)) {
    throw refuse("The text's braces do not balance.", "Give the whole definition.");
  }
}

/** Picks the definition of `name` in a file from all definitions of that name. Throws if there is none, or several. */
export function chooseDefinition(
  namesakes: DefinitionWithSource[],
  { path, name, line }: { path: string; name: string; line?: number | undefined },
): DefinitionWithSource {
  const inFile = namesakes.filter((found) => found.path === path);
  const whole = inFile.filter(({ kind }) => kind !== "member");
  const choices = whole.length > 0 ? whole : inFile;
  const atLine = choices.filter(({ startLine, endLine }) => line !== undefined && startLine <= line && line <= endLine);
  const [chosen, ...others] = atLine.length > 0 ? atLine : choices;
  const places = (list: DefinitionWithSource[]): string =>
    list
      .map((found) => `${found.path}:${found.startLine}${found.condition ? ` (if ${found.condition})` : ""}`)
      .join(", ");
  if (!chosen) {
    const remedy = namesakes.length > 0 ? `It is at ${places(namesakes.slice(0, 5))}.` : "Use `replace`.";
    throw refuse(`${path} does not define ${name}.`, remedy);
  }
  if (others.every(({ startLine }) => startLine === chosen.startLine)) return chosen;
  throw refuse(`${name} is defined more than once, at ${places([chosen, ...others])}.`, "Choose with `line`.");
}

export function rewriteDefinition(file: Bytes, definition: DefinitionWithSource, source: string): Bytes {
  const { path, startLine, endLine, doc } = definition;
  const shown = shownLines(file);
  const text = cleanSource(source, definition.source);
  const lines = text.trim() ? text.replace(/^\n+|\s+$/g, "").split("\n") : [];
  checkBraces(path, shown.slice(startLine - 1, endLine), lines);
  // A blank line may separate a kernel-doc comment from its definition.
  const linesAbove = doc ? doc.trimEnd().split("\n").length + Number(shown[startLine - 2]?.trim() === "") : 0;
  // The old comment is removed if the definition is deleted, or if the new text starts with a comment of its own.
  const start = startLine - 1 - (lines.length === 0 || /^\s*\/[/*]/.test(lines[0] ?? "") ? linesAbove : 0);
  if (lines.length > 0) return spliced(file, { start, end: endLine, lines });
  // Deleting a definition also removes one of the blank lines around it.
  if (shown[endLine] !== "") return spliced(file, { start, end: endLine, lines });
  const isLast = endLine === shown.length - 1;
  const gap = isLast ? { start: start - Number(shown[start - 1] === ""), end: endLine } : { start, end: endLine + 1 };
  return spliced(file, { ...gap, lines });
}
