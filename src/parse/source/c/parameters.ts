import { readDeclaration } from "./annotations.js";
import { NAMES_CALLBACK } from "./calling-conventions.js";
import { Phrase } from "./phrase.js";
import { type Declared, NONE } from "./reading.js";
import type { Scope } from "./scope.js";
import { Code, isAmong, RECORD_KEYWORDS } from "./token-codes.js";
import type { Tokens } from "./tokens.js";

/**
 * Declares a parameter or, without a position, a local. A typedef hides whether it is a function pointer, so that is
 * guessed from the names.
 */
export function declare(scope: Scope, phrase: Phrase, declared: Declared, position = NONE): void {
  const [name, type] = [phrase.name(declared.name), phrase.optionalName(declared.type)];
  const isTypedef = type !== undefined && !isAmong(phrase.shape[declared.type - 1], RECORD_KEYWORDS);
  const callable = declared.callable || (isTypedef && (NAMES_CALLBACK.test(type) || NAMES_CALLBACK.test(name)));
  scope.declare(name, type, position, callable);
}

export function declareParameters(scope: Scope, phrase: Phrase, parameters: readonly Declared[]): void {
  for (const [position, declared] of parameters.entries()) {
    if (declared.name !== NONE) declare(scope, phrase, declared, position);
  }
}

/** Declares the parameters of a list one by one, skipping any that do not parse. */
export function declareEach(scope: Scope, tokens: Tokens, open: number): void {
  for (const [position, [first, end]] of tokens.items(open).entries()) {
    const { phrase, reading } = readDeclaration(scope.file.read, Phrase.of(tokens, first, end), "record");
    for (const declared of reading.declared) declare(scope, phrase, declared, position);
  }
}

const PARAMETER_MACRO = /^(?:__P|_*OF)$|^[A-Z\d_]*(?:ARG|PARAM|PARM|PROTO)[A-Z\d_]*$/;
const CAPITALS = /^_*[A-Z][A-Z\d_]*$/;
const TYPE_NAME = /_t$|^_*(?:[us]|[lb]e|u?int)\d+$|^bool$/;
const ENDS_TYPE = `${Code.builtinType}${Code.name}*`;

/**
 * Finds the macro between a function's name and its parameters, as in `int name ARGS(int a)` or
 * `int name __P((int a))`. `isDefinition` says that a body follows; without one, an unknown macro there may be an
 * annotation.
 */
export function findParameterMacro(
  tokens: Tokens,
  first: number,
  end: number,
  isDefinition: boolean,
): number | undefined {
  const { codes } = tokens;
  const open = tokens.find("(", first, end);
  const [macro, name] = [open - 1, open - 2];
  if (name < first || codes[macro] !== Code.name || codes[name] !== Code.name) return undefined;
  if (tokens.close(open) !== end - 1 || !CAPITALS.test(tokens.name(macro))) return undefined;
  if (CAPITALS.test(tokens.name(name)) || TYPE_NAME.test(tokens.name(name))) return undefined;
  const before = name > first ? codes[name - 1] : undefined;
  if (isAmong(before, RECORD_KEYWORDS)) return undefined;
  return PARAMETER_MACRO.test(tokens.name(macro)) ||
    (isDefinition && isAmong(before, ENDS_TYPE) && !tokens.name(name).startsWith("__"))
    ? macro
    : undefined;
}
