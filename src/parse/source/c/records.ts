import type { DefinitionKind } from "../../../contract/source-facts.js";
import { readDeclaration } from "./annotations.js";
import { MEMBER_GROUPS, madeNamesOf, substitute } from "./made-names.js";
import { Phrase } from "./phrase.js";
import type { FileContext } from "./scope.js";
import { nested } from "./scope.js";
import { Code, isAmong, NAMES } from "./token-codes.js";
import type { Tokens } from "./tokens.js";
import { looksLikeMacro } from "./words.js";

const KINDS: Readonly<Record<string, DefinitionKind>> = {
  [Code.struct]: "struct",
  [Code.union]: "union",
  [Code.enum]: "enum",
};

/** The `struct`, `union` or `enum` whose body this brace opens. Between them may stand a tag and an annotation. */
function keywordOf({ codes }: Tokens, open: number): number | undefined {
  let token = open - 1;
  while (token > open - 3 && isAmong(codes[token], NAMES)) token--;
  return KINDS[codes[token] ?? ""] ? token : undefined;
}

export function isRecordBody(tokens: Tokens, open: number): boolean {
  return keywordOf(tokens, open) !== undefined;
}

/** In `struct s { ... } __foo_packed;` the last word parses as a variable. */
export function isLayoutAnnotation(name: string): boolean {
  return looksLikeMacro(name) && /pack|align|attr/i.test(name);
}

interface Surroundings {
  /** The parent name for the members of an untagged type: the typedef, variable or outer struct. */
  standIn?: string | undefined;
  /** The lines of the whole declaration, where that is only about this type. */
  startLine?: number | undefined;
  endLine?: number | undefined;
}

/** Records a struct, union or enum and its members, and returns the name that they are filed under. */
export function readRecord(file: FileContext, tokens: Tokens, open: number, around: Surroundings): string | undefined {
  const keyword = keywordOf(tokens, open) ?? open;
  const kind = KINDS[tokens.codes[keyword] ?? ""] ?? "struct";
  const close = tokens.close(open);
  const words = [open - 1, open - 2].filter((token) => token > keyword && tokens.codes[token] === Code.name);
  const tag = words.map((token) => tokens.name(token)).find((name) => !isLayoutAnnotation(name) || words.length === 1);
  if (tag) {
    const { startLine = tokens.line(keyword), endLine = tokens.line(close) } = around;
    file.definitions.push({ name: tag, kind, startLine, endLine });
  }
  const parent = tag ?? around.standIn;
  if (kind === "enum") readEnumerators(file, tokens, open, parent);
  else nested(file, () => readMembers(file, tokens, open + 1, close, parent));
  return parent;
}

export function readEnumerators(file: FileContext, tokens: Tokens, open: number, parent: string | undefined): void {
  for (const [first, end] of tokens.items(open)) {
    // The last word, since a macro that lists other enumerators may stand before it without a comma.
    const name = tokens.find("=", first, end) - 1;
    if (name < first || tokens.codes[name] !== Code.name) continue;
    const [startLine, endLine] = [tokens.line(name), tokens.line(end - 1)];
    file.definitions.push({ name: tokens.name(name), kind: "enumerator", startLine, endLine, parent });
  }
}

function readMembers(
  file: FileContext,
  tokens: Tokens,
  start: number,
  close: number,
  parent: string | undefined,
): void {
  let first = start;
  while (first < close) {
    const afterMacro = readMemberMacro(file, tokens, first, parent);
    if (afterMacro !== undefined) {
      first = afterMacro;
      continue;
    }
    const end = tokens.find(";", first, close);
    if (end > first) readMember(file, tokens, first, end, parent);
    first = end + 1;
  }
}

function readMember(file: FileContext, tokens: Tokens, first: number, end: number, parent: string | undefined): void {
  const { phrase, reading } = readDeclaration(file.read, Phrase.of(tokens, first, end), "record");
  const brace = phrase.shape.indexOf("{");
  const hasBody = brace >= 0 && isRecordBody(tokens, phrase.token(brace));
  // The members of an untagged struct are filed under the outer one, which then also serves as its type.
  const inner = hasBody ? readRecord(file, tokens, phrase.token(brace), { standIn: parent }) : undefined;
  const [startLine, endLine] = [tokens.firstLine(first), tokens.line(end)];
  for (const declared of reading.declared) {
    const name = phrase.name(declared.name);
    if (hasBody && isLayoutAnnotation(name)) continue;
    const type = inner ?? phrase.optionalName(declared.type);
    file.definitions.push({ name, kind: "member", startLine, endLine, parent, type });
  }
}

/** Reads a macro that stands for whole members, and gives the token after it. */
function readMemberMacro(file: FileContext, tokens: Tokens, first: number, parent?: string): number | undefined {
  if (tokens.codes[first] !== Code.name || tokens.codes[first + 1] !== "(") return undefined;
  const close = tokens.close(first + 1);
  const next = tokens.codes[close + 1] ?? ";";
  const endsLine = tokens.line(close + 1) > tokens.line(close) && next !== "(";
  if (next !== ";" && next !== "}" && !endsLine) return undefined;

  const madeBy = tokens.name(first);
  const items = tokens.items(first + 1);
  const texts = items.map(([start, end]) => tokens.between(start - 1, end).trim());
  const lines = { startLine: tokens.line(first), endLine: tokens.line(close) };
  const group = MEMBER_GROUPS.get(madeBy);
  const named = group ?? madeNamesOf(madeBy);
  for (const template of named?.variable?.split(" ") ?? []) {
    const name = substitute(template, texts);
    const type = group ? parent : substitute(named?.type ?? "", texts);
    if (name) file.definitions.push({ name, kind: "member", ...lines, parent, type, madeBy });
  }
  const tag = substitute(group?.struct ?? "", texts);
  if (tag) file.definitions.push({ name: tag, kind: "struct", ...lines, type: parent, madeBy });
  const members = group && items[group.members]?.[0];
  if (members !== undefined) nested(file, () => readMembers(file, tokens, members, close, parent));
  return close + 1;
}
