import type { Definition, DefinitionKind, Reference, SourceFacts } from "../../contract/source-facts.js";

const ITEMS: ReadonlyMap<string, DefinitionKind> = new Map([
  ["fn", "function"],
  ["struct", "struct"],
  ["union", "union"],
  ["enum", "enum"],
  ["trait", "trait"],
  ["mod", "module"],
  ["type", "typedef"],
  ["const", "constant"],
  ["static", "variable"],
  ["macro_rules", "macro"],
]);
const CALLERS: ReadonlySet<DefinitionKind> = new Set(["function", "macro", "variable", "constant"]);
/** The most tokens that are read of an item's attributes, or of an `impl` before its brace. */
const MAX_HEADER_TOKENS = 200;
const NOT_CALLS = /^(if|while|for|match|return|in|let|fn|pub|as|move|mut|else|unsafe|impl|where|dyn|[A-Z]\w*)$/;
const TOKEN =
  /\/\/.*|\/\*|b?r(#*)"[\s\S]*?(?:"\1|$)|"(?:[^"\\]|\\[\s\S])*"?|'(?:\\.[^'\n]*|[^'\\])'|[$']?\w+|->|=>|::|\S/g;

interface Token {
  text: string;
  line: number;
}

/** An item whose end has not been met. */
interface OpenItem {
  definition: Definition | undefined;
  /** The `parent` name for the items inside it. */
  name: string;
  depth: number;
  endsAtBrace: boolean;
  /** The innermost item, of this one and those around it, from which a call can be made. */
  caller: string | undefined;
}

/** Items, fields, variants and calls of a Rust file, from its tokens and brackets. */
export function rustFacts(text: string): SourceFacts {
  const tokens = tokenize(text);
  const definitions: Definition[] = [];
  const references: Reference[] = [];
  const open: OpenItem[] = [];
  let depth = 0;
  /** Where the current item began, with its attributes and qualifiers. */
  let first = 0;

  for (const [index, { text: word, line }] of tokens.entries()) {
    const [previous = "", next = ""] = [tokens[index - 1]?.text, tokens[index + 1]?.text];
    const holder = open.at(-1);
    const inHeader = holder?.depth === depth;
    const startLine = tokens[first]?.line ?? line;
    const kind = ITEMS.get(word);
    const name = word === "macro_rules" || next === "mut" ? (tokens[index + 2]?.text ?? "") : next;
    const isItem = kind && !inHeader && /^[A-Za-z_]\w*$/.test(name) && !/^(fn|unsafe|extern|_)$/.test(name);
    if (isItem && !/[*<,&]/.test(previous)) {
      const parent = holder?.definition?.kind === "function" ? undefined : holder?.name;
      const condition = conditionOf(tokens.slice(Math.max(first, index - MAX_HEADER_TOKENS), index));
      const definition: Definition = { name, kind, startLine, endLine: line, parent, condition };
      definitions.push(definition);
      const caller = CALLERS.has(kind) ? name : holder?.caller;
      open.push({ definition, name, depth, endsAtBrace: !/^(type|const|static)$/.test(word), caller });
    } else if (word === "impl" && !inHeader && /^(|[;{}\]]|unsafe)$/.test(previous)) {
      open.push({
        definition: undefined,
        name: implementedType(tokens, index),
        depth,
        endsAtBrace: true,
        caller: holder?.caller,
      });
    } else if (/^[A-Za-z_]/.test(word)) {
      const holderKind = holder && depth === holder.depth + 1 ? holder.definition?.kind : undefined;
      const isField = (holderKind === "struct" || holderKind === "union") && next === ":";
      if (isField || (holderKind === "enum" && /[{,\]]/.test(previous))) {
        const memberKind = isField ? "member" : "enumerator";
        definitions.push({ name: word, kind: memberKind, startLine: line, endLine: line, parent: holder?.name });
      }
      const isCall = next === "(" || (next === "!" && /[([{]/.test(tokens[index + 2]?.text ?? ""));
      const from = holder?.caller;
      if (isCall && from && previous !== "fn" && previous !== "[" && !NOT_CALLS.test(word)) {
        references.push({ name: word, kind: "call", line, from });
      }
    }

    if (/^[([{]$/.test(word)) depth++;
    else if (/^[)\]}]$/.test(word)) depth--;
    if (/^[;{}]$/.test(word)) first = index + 1;
    if (word === "]" && tokens[first + 1]?.text === "!") first = index + 1;
    for (let item = open.at(-1); item; item = open.at(-1)) {
      const ends = item.depth === depth && (word === ";" || (word === "}" && item.endsAtBrace));
      if (!ends && item.depth <= depth) break;
      if (item.definition) item.definition.endLine = line;
      open.pop();
    }
  }
  definitions.sort((one, other) => one.startLine - other.startLine);
  return { definitions, references, unparsed: open.length };
}

function conditionOf(prefix: readonly Token[]): string | undefined {
  const source = prefix.map((token) => token.text).join("");
  return /#\[cfg\((.*?)\)\]/.exec(source)?.[1]?.replace(/\s+/g, " ");
}

/** `Bar` in `impl<T> Trait<T> for foo::Bar<T> where ...`. */
function implementedType(tokens: readonly Token[], start: number): string {
  let name = "";
  let angles = 0;
  for (const { text } of tokens.slice(start + 1, start + MAX_HEADER_TOKENS)) {
    if (text === "{" || text === "where") break;
    if (text === "<" || text === ">") angles += text === "<" ? 1 : -1;
    else if (angles === 0 && /^[A-Za-z_]/.test(text)) name = text;
  }
  return name;
}

function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let newline = text.indexOf("\n");
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    for (; newline >= 0 && newline < match.index; newline = text.indexOf("\n", newline + 1)) line++;
    if (match[0] === "/*") TOKEN.lastIndex = endOfNestedComment(text, TOKEN.lastIndex);
    else if (!match[0].startsWith("//")) tokens.push({ text: match[0], line });
  }
  return tokens;
}

function endOfNestedComment(text: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1, mark = marks.exec(text); mark; mark = marks.exec(text)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return text.length;
}
