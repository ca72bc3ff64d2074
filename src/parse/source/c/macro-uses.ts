import { DEFINITION_KINDS, type Definition } from "../../../contract/source-facts.js";
import { memberSlot, TAKES_NO_CALLBACK } from "./calling-conventions.js";
import { expand, type Macro } from "./expansion.js";
import { readInitializer } from "./initializers.js";
import { tokenize } from "./lexer.js";
import { DECLARATION_WRAPPERS, type MadeNames, madeNamesOf, substitute } from "./made-names.js";
import { declareEach } from "./parameters.js";
import { type FileContext, nested, Scope } from "./scope.js";
import { readStatements } from "./statements.js";
import { Code, isAmong, STORAGE_CLASSES, shapePattern } from "./token-codes.js";
import type { Tokens } from "./tokens.js";
import { linkageOf, readTopLevel } from "./top-level.js";
import { looksLikeMacro } from "./words.js";

/** A macro that stands where a declaration or a function's header would. */
interface MacroUse {
  macro: string;
  /** Its first token, which may be `static`; its parenthesis; and its last token, which may end a body. */
  first: number;
  open: number;
  last: number;
  body: number | undefined;
}

/** A use of an unknown macro is indexed under this many of its arguments, so that a query for a name can expand it. */
const FILED_ARGUMENTS = 4;
const LEAST_EXPANSION_COST = 500;
const MAX_EXPANSION_DEPTH = 10;
/** An annotation that ends a declaration, such as `__aligned(8);` after a macro that declares a variable. */
const ANNOTATION_THEN_END = shapePattern`^${Code.name}(\(${Code.number}\))?[;=]`;

/** If a macro stands at `first` in place of a declaration, records what it defines and gives the token after it. */
export function readMacroUse(file: FileContext, tokens: Tokens, first: number): number | undefined {
  const { codes } = tokens;
  const name = isAmong(codes[first], STORAGE_CLASSES) ? first + 1 : first;
  if (codes[name] !== Code.name) return undefined;
  if (codes[name + 1] !== "(") return name === first && standsAlone(tokens, name) ? name + 1 : undefined;

  const use = delimit(tokens, first, name);
  if (!use) return undefined;
  const made = madeNamesOf(use.macro);
  if (codes[first] === Code.typedef && !made) return undefined;
  if (codes[first] === Code.extern) return use.last + 1;
  if (DECLARATION_WRAPPERS.has(use.macro)) {
    nested(file, () => readTopLevel(file, tokens, use.open + 1, tokens.close(use.open)));
    return use.last + 1;
  }

  const known = file.definitions.length;
  if (made) defineListed(file, tokens, use, made);
  else defineByExpansion(file, tokens, use);
  const defined = file.definitions.slice(known);
  // A function with no return type looks like a macro, so a lower-case name with a body is left to the C reader.
  if (use.body !== undefined && defined.length === 0 && /[a-z]/.test(use.macro)) return undefined;
  readReferences(file, tokens, use, made, defined);
  return use.last + 1;
}

/** Whether the word is a bare macro such as `__BEGIN_DECLS`, with a blank line, `extern` or `typedef` after it. */
function standsAlone(tokens: Tokens, name: number): boolean {
  const gap = tokens.firstLine(name + 1) - tokens.line(name);
  return (
    (gap > 1 || (gap === 1 && isAmong(tokens.codes[name + 1], Code.extern + Code.typedef))) &&
    looksLikeMacro(tokens.name(name))
  );
}

function delimit(tokens: Tokens, first: number, name: number): MacroUse | undefined {
  const { codes } = tokens;
  const close = tokens.close(name + 1);
  const next = codes[close + 1] ?? "";
  const use = { macro: tokens.name(name), first, open: name + 1, last: close, body: undefined };
  if (next === "{") return { ...use, last: tokens.close(close + 1), body: close + 1 };
  if (next === ";" || next === "=") return { ...use, last: tokens.find(";", close + 1, codes.length) };
  if (next === "(" || next === "*" || next === "[") return undefined;
  const isAnnotated = next === Code.name && ANNOTATION_THEN_END.test(codes.slice(close + 1, close + 6));
  if (isAnnotated && madeNamesOf(use.macro) && looksLikeMacro(tokens.name(close + 1))) {
    return { ...use, last: tokens.find(";", close + 1, codes.length) };
  }
  const endsLine = next === "" || tokens.line(close + 1) > tokens.line(close);
  const isOneOfMany = next === Code.name && codes[close + 2] === "(" && !/[a-z]/.test(tokens.name(close + 1));
  return endsLine || isOneOfMany ? use : undefined;
}

function argumentTexts(tokens: Tokens, open: number): string[] {
  return tokens.items(open).map(([first, end]) => tokens.between(first - 1, end));
}

function defineListed(file: FileContext, tokens: Tokens, use: MacroUse, made: MadeNames): void {
  const texts = argumentTexts(tokens, use.open);
  for (const kind of DEFINITION_KINDS) {
    for (const template of made[kind]?.split(" ") ?? []) {
      const name = substitute(template, texts);
      if (!name) continue;
      file.definitions.push({
        name,
        kind: tokens.codes[use.first] === Code.typedef ? "typedef" : kind,
        startLine: tokens.firstLine(use.first),
        endLine: tokens.line(use.last),
        linkage: made.weak ? "weak" : linkageOf(tokens, use.first, use.open),
        type: kind === "variable" ? substitute(made.type ?? "", texts) : undefined,
        madeBy: use.macro,
      });
    }
  }
}

function expandAt(file: FileContext, tokens: Tokens, macro: Macro, open: number): string {
  const line = tokens.line(open);
  const text = expand(macro, tokens.between(open, tokens.close(open)), (name) => file.macros(name, line)[0]);
  file.expansionBudget -= Math.max(text.length, LEAST_EXPANSION_COST);
  return text;
}

function defineByExpansion(file: FileContext, tokens: Tokens, use: MacroUse): void {
  if (file.depth >= MAX_EXPANSION_DEPTH || file.expansionBudget <= 0) return;
  const line = tokens.line(use.open);
  const storage = tokens.codes[use.first] === Code.static ? "static " : "";
  const [known, unparsed] = [file.definitions.length, file.unparsed];
  for (const macro of file.macros(use.macro, line)) {
    if (!macro.parameters || file.expansionBudget <= 0 || file.definitions.length > known) continue;
    const text = storage + expandAt(file, tokens, macro, use.open) + (use.body === undefined ? ";" : "{}");
    nested(file, () => readTopLevel(file, tokenize(text, line)));
  }
  file.unparsed = unparsed;
  for (const definition of file.definitions.slice(known)) {
    definition.startLine = tokens.firstLine(use.first);
    definition.endLine = tokens.line(use.last);
    definition.madeBy = use.macro;
  }
}

/** The names that `MACRO(word)` expands to, one for each variant of the macro; if there are none, the word itself. */
export function expandName(file: FileContext, tokens: Tokens, name: number): string[] {
  const variants = file.macros(tokens.name(name), tokens.line(name));
  const names = variants.map((macro) => expandAt(file, tokens, macro, name + 1).trim());
  const plain = [...new Set(names)].filter((text) => /^\w+$/.test(text));
  return plain.length > 0 ? plain : [substitute("$1", argumentTexts(tokens, name + 1)) ?? tokens.name(name)];
}

function readReferences(
  file: FileContext,
  tokens: Tokens,
  use: MacroUse,
  made: MadeNames | undefined,
  defined: readonly Definition[],
): void {
  const { macro, open, body } = use;
  const main = body === undefined ? defined[0] : defined.findLast(({ kind }) => kind === "function");
  const scope = new Scope(file, main?.name ?? "");
  const line = tokens.line(open);
  if (TAKES_NO_CALLBACK.test(macro) && body === undefined) return;
  const items = tokens.items(open);
  const isUnknown = !made && defined.length === 0;
  if (body === undefined) scope.refer(macro, "call", line);
  for (const [position, [first, end]] of items.entries()) {
    if (end !== first + 1 || tokens.codes[first] !== Code.name) continue;
    const name = tokens.name(first);
    if (isUnknown && position < FILED_ARGUMENTS) scope.refer(`(${name}`, "macro-argument", line, undefined, macro);
    if (body === undefined && !(main && position === 0)) scope.pass(name, tokens.line(first), macro, position);
  }
  for (const [template, member] of Object.entries(made?.stores ?? {})) {
    const name = substitute(template, argumentTexts(tokens, open));
    if (name) scope.store(name, line, memberSlot(member));
  }

  if (body !== undefined) {
    if (made?.pairs) declarePairs(scope, tokens, open);
    else declareEach(scope, tokens, open);
    for (const [name, type] of Object.entries(made?.parameters ?? {})) scope.declare(name, type || undefined);
    readStatements(scope, tokens, body + 1, use.last);
  } else if (tokens.codes.startsWith("={", tokens.close(open) + 1)) {
    readInitializer(scope, tokens, tokens.close(open) + 2, main?.type);
  } else if (defined.some(({ kind }) => kind === "tracepoint")) {
    readStatements(scope, tokens, open - 1, use.last);
  }
}

function declarePairs(scope: Scope, tokens: Tokens, open: number): void {
  const items = tokens.items(open).slice(1);
  for (let index = 0; index + 1 < items.length; index += 2) {
    const [[first, end], [name]] = [items[index], items[index + 1]] as [[number, number], [number, number]];
    const type = tokens.find(Code.name, first, end);
    scope.declare(tokens.name(name), type < end ? tokens.name(type) : undefined, index / 2);
  }
}
