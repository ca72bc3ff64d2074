import { Code } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";
import { isScopeOperator, wordAt } from "./syntax.js";

/** Each keyword, with the codes that follow it in C++. In C these are ordinary names. */
const OPENERS: ReadonlyMap<string, string> = new Map([
  ["namespace", `${Code.name}{`],
  ["class", Code.name],
  ["template", Code.binary],
  ["using", Code.name],
]);

/** Whether the declaration at `first` of a C file can only be C++. A `.h` file may hold either language, or both. */
export function isCpp(tokens: Tokens, first: number, end: number): boolean {
  const { codes } = tokens;
  if (OPENERS.get(wordAt(tokens, first))?.includes(codes[first + 1] ?? ";")) return true;
  const isRecord = codes[first] === Code.struct || codes[first] === Code.enum;
  for (let token = first; token < end; token++) {
    const code = codes[token];
    if (code === "(" || code === ";" || code === "=") return false;
    if (code === ":") return isRecord || isScopeOperator(tokens, token);
    if (code !== "{") continue;
    if (codes[first] === Code.enum) return wordAt(tokens, first + 1) === "class";
    return isRecord && codes.slice(token, tokens.close(token)).includes("){");
  }
  return false;
}
