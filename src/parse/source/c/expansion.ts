import { flatten } from "./characters.js";

/* Just enough of the preprocessor to see which names a macro defines. */

export interface Macro {
  /** Undefined for an object-like macro. A variadic macro's last parameter ends in `...`. */
  parameters: string[] | undefined;
  body: string;
}

/** Every variant of a macro that may be in force at a line, the likeliest first. */
export type MacroLookup = (name: string, line: number) => readonly Macro[];

const PIECES = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|##|\S/g;
const MAX_DEPTH = 8;
const MAX_PIECES = 20_000;

/** Parses a macro from the text that follows its name in a `#define`. */
export function parseMacro(afterName: string): Macro {
  const text = flatten(afterName);
  if (!afterName.startsWith("(")) return { parameters: undefined, body: text };
  const close = text.indexOf(")");
  const list = text.slice(1, close).replaceAll(" ", "");
  return { parameters: list ? list.split(",") : [], body: text.slice(close + 1).trim() };
}

export function parameterName(parameter: string): string {
  return parameter === "..." ? "__VA_ARGS__" : parameter.replace("...", "");
}

/**
 * Expands one use of a macro, given the text between its parentheses. Nested macros are expanded only if they build a
 * name. The others are found when the result is parsed, and those in function bodies do not matter.
 */
export function expand(macro: Macro, argumentText: string, find: (name: string) => Macro | undefined): string {
  let work = 0;

  function buildsName({ parameters, body }: Macro, depth: number): boolean {
    if (!parameters) return /^\w+$/.test(body);
    if (/[;{=]|^static\b/.test(body) || depth > 3) return false;
    if (/^\w+( ?## ?\w+)*$/.test(body)) return true;
    const inner = find(/^(\w+) ?\(/.exec(body)?.[1] ?? "");
    return inner?.parameters !== undefined && buildsName(inner, depth + 1);
  }

  function replace({ parameters = [], body }: Macro, given: string[][], depth: number): string[] {
    const values = new Map<string, string[]>();
    for (const [index, parameter] of parameters.entries()) {
      const rest = given.slice(index, parameter.endsWith("...") ? undefined : index + 1);
      values.set(parameterName(parameter), rest.flatMap((value) => [",", ...value]).slice(1));
    }
    const pieces = piecesOf(body);
    const result: string[] = [];
    for (const [index, piece] of pieces.entries()) {
      if (piece === "##" || piece === "#" || work > MAX_PIECES) continue;
      const isPasted = pieces[index - 1] === "##";
      const value = values.get(piece);
      let next = value ?? [piece];
      if (pieces[index - 1] === "#") next = ['""'];
      else if (value && !isPasted && pieces[index + 1] !== "##") next = rescan(value, depth + 1, true);
      const [head = "", ...tail] = next;
      if (isPasted && result.at(-1) !== ",") result.push((result.pop() ?? "") + head, ...tail);
      else result.push(head, ...tail);
      work += next.length;
    }
    return rescan(result.filter(Boolean), depth + 1, false);
  }

  function rescan(pieces: string[], depth: number, isArgument: boolean): string[] {
    if (depth > MAX_DEPTH) return pieces;
    const result: string[] = [];
    let braces = 0;
    for (let index = 0; index < pieces.length; index++) {
      const piece = pieces[index] as string;
      if (piece === "{" || piece === "}") braces += piece === "{" ? 1 : -1;
      const isCall = pieces[index + 1] === "(";
      const inner = braces === 0 && (isCall || isArgument) && /^\w/.test(piece) ? find(piece) : undefined;
      if (!inner || (inner.parameters && !isCall) || !buildsName(inner, 0)) {
        result.push(piece);
      } else if (inner.parameters) {
        const { given, close } = argumentsAt(pieces, index + 2);
        result.push(...replace(inner, given, depth));
        index = close;
      } else {
        result.push(inner.body);
      }
    }
    return result;
  }

  return join(replace(macro, argumentsAt(piecesOf(flatten(argumentText)), 0).given, 0));
}

function piecesOf(text: string): string[] {
  return text.match(PIECES)?.slice(0, MAX_PIECES) ?? [];
}

function argumentsAt(pieces: readonly string[], first: number): { given: string[][]; close: number } {
  const given: string[][] = [[]];
  let depth = 0;
  for (let index = first; index < pieces.length; index++) {
    const piece = pieces[index] as string;
    if (piece === ")" && depth === 0) return { given, close: index };
    if (piece === "(" || piece === ")") depth += piece === "(" ? 1 : -1;
    if (piece === "," && depth === 0) given.push([]);
    else given.at(-1)?.push(piece);
  }
  return { given, close: pieces.length };
}

/** Joins the pieces with a space before each word. Operators were split into characters, which must rejoin. */
function join(pieces: readonly string[]): string {
  return pieces.map((piece) => (/^[\w"']|^[*/]$/.test(piece) ? ` ${piece}` : piece)).join("");
}
