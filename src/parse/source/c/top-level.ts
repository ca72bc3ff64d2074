import type { Definition } from "../../../contract/source-facts.js";
import { readCppDeclaration } from "../cpp/declarations.js";
import { isCpp } from "../cpp/in-header.js";
import { readDeclaration } from "./annotations.js";
import { readInitializer } from "./initializers.js";
import { expandName, readMacroUse } from "./macro-uses.js";
import { declareEach, declareParameters, findParameterMacro } from "./parameters.js";
import { Phrase } from "./phrase.js";
import { NONE } from "./reading.js";
import { isLayoutAnnotation, isRecordBody, readRecord } from "./records.js";
import { type FileContext, Scope } from "./scope.js";
import { readStatements } from "./statements.js";
import { Code, shapePattern, TYPE_KEYWORDS } from "./token-codes.js";
import type { Tokens } from "./tokens.js";
import { looksLikeMacro } from "./words.js";

/** A K&R definition: parameter names, then their declarations, then a body. */
const OLD_STYLE_PARAMETERS = new RegExp(
  shapePattern`\(${Code.name}(?:,${Code.name})*\)(?:[${Code.name}${TYPE_KEYWORDS}][^;{}=]{1,40};){1,30}(?=\{)`,
  "y",
);
const EXTERN_C_BLOCK = `${Code.extern}${Code.string}{`;

const TYPE_AND_NAME = shapePattern`^[${Code.static}${Code.extern}${TYPE_KEYWORDS}${Code.name}*]+${Code.name}$`;

const MAX_HEADERS = 20;

/** Cuts the tokens in [start, end) into functions, declarations and uses of macros, and records each. */
export function readTopLevel(file: FileContext, tokens: Tokens, start = 0, end = tokens.codes.length): void {
  const { codes } = tokens;
  let token = start;
  while (token < end) {
    if (codes[token] === ";" || codes[token] === "}") token++;
    else if (codes.startsWith(EXTERN_C_BLOCK, token)) token += EXTERN_C_BLOCK.length;
    else if (file.isCpp || isCpp(tokens, token, end)) token = readCppDeclaration(file, tokens, token, end);
    else token = readAsC(file, tokens, token, end);
  }
}

/** Reads the function, declaration or use of a macro at `first`, and gives the token after it. */
export function readAsC(file: FileContext, tokens: Tokens, first: number, end: number): number {
  return readMacroUse(file, tokens, first) ?? readItem(file, tokens, first, end);
}

function readItem(file: FileContext, tokens: Tokens, first: number, end: number): number {
  const { codes } = tokens;
  // Several headers may share a body, one under each branch of an `#if`.
  const headers = [first];
  let token = first;
  for (; token < end && codes[token] !== ";" && codes[token] !== "="; token = tokens.close(token) + 1) {
    if (codes[token] === "{" && !isRecordBody(tokens, token)) {
      for (const [index, header] of headers.entries()) {
        readFunction(file, tokens, header, headers[index + 1] ?? token, token, index === 0);
      }
      return tokens.close(token) + 1;
    }
    if (codes[token] !== "(") continue;
    const after = tokens.close(token) + 1;
    if (codes[after] === ";" || codes[after] === "{") continue;
    if (headers.length < MAX_HEADERS && /\n#\s*el/.test(tokens.between(after - 1, after))) headers.push(after);
    OLD_STYLE_PARAMETERS.lastIndex = token;
    if (OLD_STYLE_PARAMETERS.test(codes)) {
      const body = OLD_STYLE_PARAMETERS.lastIndex;
      readFunction(file, tokens, first, after, body, true);
      return tokens.close(body) + 1;
    }
  }
  const last = tokens.find(";", token, end);
  if (!isPrototype(tokens, first, last)) readGlobals(file, tokens, first, last);
  return last + 1;
}

/** Whether this is plainly a prototype, which defines nothing and need not be parsed. `last` is its semicolon. */
function isPrototype(tokens: Tokens, first: number, last: number): boolean {
  const { codes } = tokens;
  if (codes[last - 1] !== ")" || codes[first] === Code.typedef) return false;
  const open = tokens.find("(", first, last);
  if (tokens.close(open) !== last - 1 || !TYPE_AND_NAME.test(codes.slice(first, open))) return false;
  return !looksLikeMacro(tokens.name(open - 1)) || findParameterMacro(tokens, first, last, false) !== undefined;
}

export function linkageOf(tokens: Tokens, first: number, end: number): Definition["linkage"] {
  if (tokens.find(Code.static, first, end) < end) return "static";
  return tokens.weak.some((token) => token >= first && token <= end) ? "weak" : undefined;
}

function readFunction(
  file: FileContext,
  tokens: Tokens,
  first: number,
  end: number,
  body: number,
  isFirst: boolean,
): void {
  const close = tokens.close(body);
  let header = Phrase.of(tokens, first, close + 1);
  if (end < body) header = header.without((token) => token >= end && token < body);
  const macro = findParameterMacro(tokens, first, end, true);
  if (macro !== undefined) {
    const isDoubled = tokens.codes[macro + 2] === "(" && tokens.close(macro + 2) === end - 2;
    header = header.without((token) => token === macro || (isDoubled && (token === macro + 1 || token === end - 1)));
  }
  const { phrase, reading } = readDeclaration(file.read, header, "file");
  const declared = reading.failed ? undefined : reading.declared.find(({ parameters }) => parameters);
  let nameToken = declared ? phrase.token(declared.name) : guessName(tokens, first, end);
  if (macro !== undefined) nameToken = macro - 1;
  if (nameToken === undefined) {
    file.unparsed++;
    readStatements(new Scope(file, ""), tokens, body + 1, close);
    return;
  }

  const brace = tokens.find("{", first, end);
  if (brace < end) readRecord(file, tokens, brace, {});

  // `FNAME(walk)(...)` has its name made by a macro.
  const isMade = tokens.codes[nameToken + 1] === "(" && tokens.codes[tokens.close(nameToken + 1) + 1] === "(";
  const names = isMade ? expandName(file, tokens, nameToken) : [tokens.name(nameToken)];
  for (const name of names) {
    file.definitions.push({
      name,
      kind: "function",
      startLine: tokens.firstLine(first),
      endLine: tokens.line(close),
      linkage: linkageOf(tokens, first, end),
      type: declared && phrase.optionalName(declared.type),
      madeBy: isMade ? tokens.name(nameToken) : undefined,
    });
  }
  if (!isFirst) return;
  const scope = new Scope(file, names[0] ?? "");
  if (declared && !isMade) declareParameters(scope, phrase, declared.parameters ?? []);
  else declareEach(scope, tokens, isMade ? tokens.close(nameToken + 1) + 1 : (macro ?? nameToken) + 1);
  readStatements(scope, tokens, body + 1, close);
}

/**
 * Guesses the function's name in a header that does not parse: the last word before a parenthesis that does not look
 * like a macro, or else the last such word.
 */
function guessName(tokens: Tokens, first: number, end: number): number | undefined {
  const candidates: number[] = [];
  for (let open = tokens.find("(", first, end); open < end; open = tokens.find("(", tokens.close(open) + 1, end)) {
    if (open > first && tokens.codes[open - 1] === Code.name) candidates.push(open - 1);
  }
  return candidates.findLast((token) => !looksLikeMacro(tokens.name(token))) ?? candidates.at(-1);
}

/** Reads the declaration in [first, last], where `last` is its semicolon. */
function readGlobals(file: FileContext, tokens: Tokens, first: number, last: number): void {
  const whole = Phrase.of(tokens, first, last);
  const { phrase, reading } = readDeclaration(file.read, whole, "block");
  const { shape } = phrase;
  if (reading.failed) file.unparsed++;
  const [startLine, endLine] = [tokens.firstLine(first), tokens.line(last)];

  const brace = shape.indexOf("{");
  const hasBody = brace >= 0 && isRecordBody(tokens, phrase.token(brace));
  const declared = reading.declared.filter(({ name }) => !(hasBody && isLayoutAnnotation(phrase.name(name))));
  const lines = shape.includes("=") ? {} : { startLine, endLine };
  const standIn = declared[0] && phrase.name(declared[0].name);
  const record = hasBody ? readRecord(file, tokens, phrase.token(brace), { standIn, ...lines }) : undefined;

  const isTypedef = shape.includes(Code.typedef);
  for (const [index, { name: nameIndex, type: typeIndex, parameters, dimensions, initializer }] of declared.entries()) {
    if (!isTypedef && (parameters || (shape.includes(Code.extern) && !shape.includes("=")))) continue;
    const name = phrase.name(nameIndex);
    const type = record ?? phrase.optionalName(typeIndex);
    const linkage = linkageOf(tokens, first, last);
    file.definitions.push({ name, kind: isTypedef ? "typedef" : "variable", startLine, endLine, linkage, type });
    if (!shape.includes("=")) continue;
    const scope = new Scope(file, name);
    if (index === 0) scope.take(phrase, reading);
    if (initializer !== NONE) readInitializer(scope, tokens, phrase.token(initializer), type, { name, dimensions });
  }
}
