import { readDeclaration } from "./annotations.js";
import { readInitializer } from "./initializers.js";
import { declare } from "./parameters.js";
import { Phrase } from "./phrase.js";
import type { Reading } from "./reading.js";
import { isRecordBody, readRecord } from "./records.js";
import { nested, type Scope } from "./scope.js";
import { CONTROL_KEYWORDS, Code, NAMES, STORAGE_CLASSES, shapePattern, TYPE_KEYWORDS } from "./token-codes.js";
import type { Tokens } from "./tokens.js";

/** After `name(...)`, these show that it heads a statement of its own, as `list_for_each(...)` does. */
const STARTS_STATEMENT = `{${NAMES}${CONTROL_KEYWORDS}${Code.case}${Code.goto}${TYPE_KEYWORDS}${Code.static}`;
const LOOP_MACRO = /for_?each/i;
const STARTS_DECLARATION = shapePattern`^[${STORAGE_CLASSES}${TYPE_KEYWORDS}]|^${Code.name}${Code.name}`;

/**
 * Conditions that cannot be split at their binary operators: `=` and `?:` bind more loosely, and `a * b` alone would
 * parse as a declaration.
 */
const NOT_SEPARABLE = shapePattern`[=?{${Code.compoundAssignment}]|${Code.name}\(?\*|${Code.name}${Code.name}`;

/** Cuts the tokens in [first, end) into simple statements and conditions, and records the references in each. */
export function readStatements(scope: Scope, tokens: Tokens, first: number, end: number): void {
  const { codes } = tokens;
  let token = first;
  while (token < end) {
    const code = codes[token];
    const next = codes[token + 1];
    if (code === ";" || code === "{" || code === "}" || code === Code.bareKeyword || code === ")") {
      token++;
    } else if ((code === Code.conditional || code === Code.for) && next === "(") {
      const close = tokens.close(token + 1);
      if (code === Code.conditional) readCondition(scope, tokens, token + 1);
      else nested(scope.file, () => readStatements(scope, tokens, token + 2, close));
      token = close + 1;
    } else if (code === Code.case || code === Code.goto) {
      token = tokens.find(code === Code.case ? ":" : ";", token, end) + 1;
    } else if ((code === Code.name || code === Code.pasted) && next === ":") {
      token += 2;
    } else {
      const last = endOfStatement(tokens, token, end);
      readPhrase(scope, Phrase.of(tokens, token, last));
      token = last;
    }
  }
}

/**
 * Reads the operands of `a && b < c` one by one. They come in far fewer shapes than whole conditions do, so fewer
 * have to be parsed.
 */
function readCondition(scope: Scope, tokens: Tokens, open: number): void {
  const close = tokens.close(open);
  if (NOT_SEPARABLE.test(tokens.codes.slice(open + 1, close))) {
    readPhrase(scope, Phrase.of(tokens, open, close + 1));
    return;
  }
  for (let first = open + 1; first < close; ) {
    const end = tokens.find(Code.binary, first, close);
    if (end - first > 2) readPhrase(scope, Phrase.of(tokens, first, end));
    first = end + 1;
  }
}

function endOfStatement(tokens: Tokens, first: number, end: number): number {
  const { codes } = tokens;
  if (codes[first] === Code.name && codes[first + 1] === "(") {
    const after = tokens.close(first + 1) + 1;
    const next = codes[after] ?? ";";
    if (next !== ";" && (STARTS_STATEMENT.includes(next) || LOOP_MACRO.test(tokens.name(first)))) return after;
  }
  let token = tokens.close(first) + 1;
  // A keyword ends a statement too, because macros often stand without their semicolon.
  for (; token < end; token = tokens.close(token) + 1) {
    const code = codes[token];
    if (code === ";" || code === "}") break;
    if (code === Code.conditional || code === Code.for || code === Code.bareKeyword || code === Code.return) break;
    if (code === "{" && token === first + 1 && codes[first] === Code.name) break;
  }
  return Math.min(token, end);
}

export function readPhrase(scope: Scope, whole: Phrase): void {
  if (whole.shape.includes(";") && readArguments(scope, whole)) return;
  let phrase = whole;
  let reading = scope.file.read(phrase.shape, "block");
  if (reading.failed && STARTS_DECLARATION.test(phrase.shape)) {
    ({ phrase, reading } = readDeclaration(scope.file.read, phrase, "block"));
  }
  for (const declared of reading.declared) if (!declared.parameters) declare(scope, phrase, declared);
  if (reading.failed && readArguments(scope, phrase)) return;
  scope.take(phrase, reading);
  readBraces(scope, phrase, reading);
}

/**
 * Reads a phrase that does not parse, taking each `name(` for a call and reading each argument alone. Macros accept
 * arguments that C does not: statements, operators, or nothing. Returns whether anything was read.
 */
function readArguments(scope: Scope, phrase: Phrase): boolean {
  const { tokens, shape } = phrase;
  if (!shape.includes("(") || STARTS_DECLARATION.test(shape.slice(0, 1))) return false;
  const end = phrase.token(shape.length - 1) + 1;
  let rest = phrase.token(0);
  nested(scope.file, () => {
    for (let open = tokens.find("(", rest, end); open < end; open = tokens.find("(", rest, end)) {
      const isCall = open > rest && tokens.codes[open - 1] === Code.name;
      const isMember = isCall && tokens.codes[open - 2] === Code.member;
      if (isMember) scope.refer(`.${tokens.name(open - 1)}`, "indirect-call", tokens.line(open - 1));
      else if (isCall) scope.callName(tokens.name(open - 1), tokens.line(open - 1));
      if (open - rest > 2) readStatements(scope, tokens, rest, open);
      for (const [first, last] of tokens.items(open)) readStatements(scope, tokens, first, last);
      rest = tokens.close(open) + 1;
    }
  });
  return rest > phrase.token(0);
}

/** Reads what a phrase's braces hold: initializers, statement expressions and local types. */
function readBraces(scope: Scope, phrase: Phrase, reading: Reading): void {
  const { shape, tokens } = phrase;
  for (let index = shape.indexOf("{"); index >= 0; index = shape.indexOf("{", index + 1)) {
    const open = phrase.token(index);
    const variable = reading.declared.find(({ initializer }) => initializer === index);
    const literal = reading.literals.find(({ brace }) => brace === index);
    nested(scope.file, () => {
      if (isRecordBody(tokens, open)) {
        if (!scope.isMacro) readRecord(scope.file, tokens, open, {});
      } else if (variable) {
        const table = { name: phrase.name(variable.name), dimensions: variable.dimensions };
        readInitializer(scope, tokens, open, phrase.optionalName(variable.type), table);
      } else if (literal || shape[index - 1] === "=") {
        readInitializer(scope, tokens, open, literal && phrase.optionalName(literal.type));
      } else {
        readStatements(scope, tokens, open + 1, tokens.close(open));
      }
    });
  }
}
