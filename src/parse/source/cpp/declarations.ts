import type { Definition, DefinitionKind } from "../../../contract/source-facts.js";
import { readEnumerators } from "../c/records.js";
import { type FileContext, nested, Scope } from "../c/scope.js";
import { Code, isAmong, shapePattern } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";
import { linkageOf, readAsC } from "../c/top-level.js";
import { looksLikeMacro } from "../c/words.js";
import { readBody } from "./bodies.js";
import { type Head, readHead, type ScopedName } from "./heads.js";
import { isColon, readScopedName, skipTemplateArguments, wordAt } from "./syntax.js";

/** Where a declaration stands. */
interface Place {
  file: FileContext;
  tokens: Tokens;
  /** The namespaces and classes around it, outermost first. */
  scopes: string[];
  inClass: boolean;
  /** Whether it is inside an anonymous namespace. */
  isPrivate: boolean;
}

const RECORDS: Readonly<Record<string, DefinitionKind>> = {
  [Code.struct]: "struct",
  [Code.union]: "union",
  [Code.enum]: "enum",
};
const ACCESS_LABEL = /^(public|protected|private|signals|Q_SIGNALS)$/;
const OPENS_DECLARATION = /^(namespace|template|class|using|public|protected|private)$/;
/** `::`, a template's bracket, a reference or a lambda. */
const NOT_C = shapePattern`::|[${Code.binary}&]${Code.name}|\]\(`;
/** GoogleTest and similar macros make a class of each test, and a stack trace names that class. */
const TEST_MACRO = /^(TYPED_)?TEST(_[FP])?$/;

/** Reads the declaration at `first`, at the top of a file, and gives the token after it. */
export function readCppDeclaration(file: FileContext, tokens: Tokens, first: number, end: number): number {
  return readDeclaration({ file, tokens, scopes: [], inClass: false, isPrivate: false }, first, end);
}

function readBlock(place: Place, open: number): number {
  const close = place.tokens.close(open);
  nested(place.file, () => {
    for (let token = open + 1; token < close; ) token = readDeclaration(place, token, close);
  });
  return close + 1;
}

function readDeclaration(place: Place, first: number, end: number): number {
  const { tokens } = place;
  const { codes } = tokens;
  const word = wordAt(tokens, first);
  if (codes[first] === ";" || codes[first] === "}" || standsAlone(tokens, first)) return first + 1;
  if (codes.startsWith(`${Code.extern}${Code.string}{`, first)) return readBlock(place, first + 2);
  if (word === "namespace") return readNamespace(place, first, end);
  const colon = ACCESS_LABEL.test(word) ? [first + 1, first + 2].find((token) => isColon(tokens, token)) : undefined;
  if (colon !== undefined) return colon + 1;
  if (isMacroLine(tokens, first)) {
    return place.inClass ? tokens.close(first + 1) + 1 : readPlain(place, first, end);
  }

  let start = first;
  while (wordAt(tokens, start) === "template") start = skipTemplateArguments(tokens, start + 1);
  const head = readHead(tokens, start, end);
  const hasBody = codes[head.end] === "{";
  const keyword = isAmong(codes[start], Code.static + Code.typedef) ? start + 1 : start;
  const record = wordAt(tokens, keyword) === "class" ? "class" : RECORDS[codes[keyword] ?? ""];
  const isMacro = looksLikeMacro(head.callable?.names.at(-1) ?? "");
  if (hasBody && head.callable && !(record && isMacro)) return readFunction(place, first, head.callable, head.end);

  const last = tokens.find(";", head.end, end);
  const isPlain = start === first && !NOT_C.test(codes.slice(first, last));
  if (hasBody && record && !(isPlain && keyword > start)) readClass(place, first, head, record);
  else if (word === "friend" || (record && !hasBody && head.words.length <= (record === "class" ? 2 : 1)))
    return last + 1;
  else if (isPlain && !place.inClass && word !== "using" && !head.callable) readPlain(place, first, last + 1);
  else if (!head.callable) readData(place, first, start, head, last);
  return last + 1;
}

/** Reads a declaration that is also valid C with the C reader, which handles function tables and name-making macros. */
function readPlain({ file, tokens, scopes }: Place, first: number, end: number): number {
  const known = file.definitions.length;
  const after = readAsC(file, tokens, first, end);
  if (scopes.length > 0)
    for (const definition of file.definitions.slice(known)) definition.parent ??= scopes.join("::");
  return after;
}

/** A macro such as `Q_OBJECT` or `BEGIN_NAMESPACE`, on a line of its own. */
function standsAlone(tokens: Tokens, token: number): boolean {
  const gap = tokens.firstLine(token + 1) - tokens.line(token);
  if (gap < 1 || !looksLikeMacro(wordAt(tokens, token))) return false;
  return gap > 1 || tokens.codes[token + 1] === "}" || OPENS_DECLARATION.test(wordAt(tokens, token + 1));
}

/** `MACRO(...)` with neither a body nor the rest of a declaration after it. */
function isMacroLine(tokens: Tokens, token: number): boolean {
  if (tokens.codes[token + 1] !== "(" || !/^[A-Z][A-Z\d_]+$/.test(wordAt(tokens, token))) return false;
  const close = tokens.close(token + 1);
  const next = tokens.codes[close + 1];
  return next === ";" || (next !== "{" && next !== ":" && tokens.line(close + 1) > tokens.line(close));
}

function readNamespace(place: Place, first: number, end: number): number {
  const { tokens } = place;
  const open = readHead(tokens, first + 1, end).end;
  if (tokens.codes[open] !== "{") return tokens.find(";", open, end) + 1;
  const { names } = readScopedName(tokens, first + 1);
  const isPrivate = place.isPrivate || names.length === 0;
  return readBlock({ ...place, scopes: [...place.scopes, ...names], isPrivate }, open);
}

function define(place: Place, names: string[], kind: DefinitionKind, first: number, last: number): Definition {
  const { file, tokens, scopes } = place;
  const definition: Definition = {
    name: names.at(-1) ?? "",
    kind,
    startLine: tokens.firstLine(first),
    endLine: tokens.line(last),
    // A member is filed under its class's own name, as in C.
    parent: (kind === "member" ? scopes.at(-1) : [...scopes, ...names.slice(0, -1)].join("::")) || undefined,
  };
  file.definitions.push(definition);
  return definition;
}

function linkageAt({ tokens, inClass, isPrivate }: Place, first: number, end: number): Definition["linkage"] {
  if (isPrivate) return "static";
  return inClass ? undefined : linkageOf(tokens, first, end);
}

function readFunction(place: Place, first: number, { names, end: open }: ScopedName, body: number): number {
  const { file, tokens } = place;
  const close = tokens.close(body);
  const [suite, test] = tokens.items(open).map(([token]) => wordAt(tokens, token));
  const macro = open === first + 1 && !place.inClass && looksLikeMacro(tokens.name(first)) ? names[0] : undefined;
  const made = macro && TEST_MACRO.test(macro) && suite && test ? [`${suite}_${test}_Test`, "TestBody"] : undefined;
  const definition = macro && !made ? undefined : define(place, made ?? names, "function", first, close);
  if (definition) Object.assign(definition, { linkage: linkageAt(place, first, open), madeBy: macro });
  // The arguments in a constructor's initializer list are read for calls. The members that it names are not calls.
  const scope = new Scope(file, definition?.name ?? "");
  for (let token = tokens.find(":", open, body); token < body; token = tokens.close(token) + 1) {
    readBody(scope, tokens, token + 1, tokens.close(token));
  }
  const inside = { ...place, scopes: [...place.scopes, ...(made ?? names)], inClass: false };
  readBody(scope, tokens, body + 1, close, (token) => readDeclaration(inside, token, close));
  return close + 1;
}

function readClass(place: Place, first: number, { words, end: open }: Head, kind: DefinitionKind): void {
  const { file, tokens } = place;
  const { names = [] } = words.findLast((word) => !/^(class|final)$/.test(word.names.join())) ?? {};
  if (names.length > 0) define(place, names, kind, first, tokens.close(open));
  if (kind === "enum") readEnumerators(file, tokens, open, names.at(-1) ?? place.scopes.at(-1));
  else readBlock({ ...place, scopes: [...place.scopes, ...names], inClass: true }, open);
}

/** Records a variable, a data member or a type alias. */
function readData(place: Place, first: number, start: number, { words, end }: Head, last: number): void {
  const { file, tokens, inClass } = place;
  const { codes } = tokens;
  const isAlias = wordAt(tokens, start) === "using";
  const isType = isAlias || codes[start] === Code.typedef;
  if ((isAlias && codes[end] !== "=") || (codes[start] === Code.extern && codes[end] === ";")) return;
  const declared = words.filter((word) => word === words.at(-1) || isAmong(codes[word.end], ",["));
  for (const { names } of declared.filter((word) => word.names.length > 0 && word.end > start + 1)) {
    const definition = define(place, names, isType ? "typedef" : inClass ? "member" : "variable", first, last);
    if (isType) continue;
    definition.type = words[words.length - declared.length - 1]?.names.at(-1);
    if (!inClass) definition.linkage = linkageAt(place, first, end);
  }
  if (!isType) readBody(new Scope(file, declared.at(-1)?.names.at(-1) ?? ""), tokens, end, last);
}
