import type { Scope } from "../c/scope.js";
import { Code, isAmong } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";
import { ON_OBJECT } from "../scoped-names.js";
import { isColon, isScopeOperator, KEYWORDS, skipTemplateArguments, wordAt } from "./syntax.js";

/** Reads a class that is local to a function, and gives the token after it. */
type ClassReader = (first: number) => number;

/** Records the calls and member accesses in [first, end). Types are not resolved, so all are recorded by name. */
export function readBody(scope: Scope, tokens: Tokens, first: number, end: number, readClass?: ClassReader): void {
  const { codes } = tokens;
  /** A name that directly follows a type is being declared: `Lock held(&mutex)` calls `Lock`. */
  let type = { name: "", end: -1 };
  for (let token = first; token < end; token++) {
    if (readClass && startsClass(tokens, token)) {
      token = readClass(token) - 1;
      continue;
    }
    const name = wordAt(tokens, token);
    if (!name || KEYWORDS.has(name)) continue;
    const line = tokens.line(token);
    const after = skipTemplateArguments(tokens, token + 1, true);
    const isMember = codes[token - 1] === Code.member;
    if (codes[after] !== "(") {
      if (isMember) scope.refer(`.${name}`, isWritten(tokens, token) ? "write" : "read", line);
      else if (token >= type.end) type = { name, end: after };
    } else if (isMember) {
      scope.refer(name, "call", line, undefined, ON_OBJECT);
    } else if (token === type.end) {
      scope.refer(type.name, "call", line);
    } else if (codes[token - 1] !== Code.builtinType) {
      const qualifier = isScopeOperator(tokens, token - 2) ? wordAt(tokens, token - 3) : "";
      scope.refer(name, "call", line, undefined, qualifier || undefined);
    }
  }
}

function startsClass(tokens: Tokens, token: number): boolean {
  const { codes } = tokens;
  if (!isAmong(codes[token - 1], ";{}") || codes[token + 1] !== Code.name) return false;
  if (codes[token] !== Code.struct && wordAt(tokens, token) !== "class") return false;
  return codes[token + 2] === "{" || isColon(tokens, token + 2) || wordAt(tokens, token + 2) === "final";
}

function isWritten({ codes }: Tokens, member: number): boolean {
  const next = codes[member + 1];
  if (next === "=" || next === Code.compoundAssignment || next === Code.increment) return true;
  return next !== Code.member && codes[member - 3] === Code.increment;
}
