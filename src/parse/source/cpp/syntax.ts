import { Code } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";

/* The lexer is that of C, so `::` is two colons, `<` is an operator, and the keywords of C++ are names. */

const MAX_TEMPLATE_TOKENS = 400;
const ANGLES: Readonly<Record<string, number>> = { "<": 1, ">": -1, ">>": -2 };

/** Words that a parenthesis may follow, and that name no function or type. */
export const KEYWORDS: ReadonlySet<string> = new Set(
  `decltype noexcept throw catch try requires explicit constexpr static_assert typeid new delete co_await co_return
  co_yield static_cast dynamic_cast reinterpret_cast const_cast mutable operator and or not bool`.split(/\s+/),
);

/** The token's text if it is a name, and else nothing. */
export const wordAt = (tokens: Tokens, token: number): string =>
  tokens.codes[token] === Code.name ? tokens.name(token) : "";

export const isScopeOperator = ({ codes }: Tokens, token: number): boolean =>
  codes[token] === ":" && codes[token + 1] === ":";

/** Whether the token is a colon that is not part of `::`. */
export const isColon = ({ codes }: Tokens, token: number): boolean =>
  codes[token] === ":" && codes[token + 1] !== ":" && codes[token - 1] !== ":";

/**
 * The token after the template arguments that start here, or this token if none do. In an expression, `&&` shows
 * that `a < b && c > d` compares.
 */
export function skipTemplateArguments(tokens: Tokens, first: number, inExpression = false): number {
  const { codes } = tokens;
  if (codes[first] !== Code.binary || tokens.name(first) !== "<") return first;
  let depth = 0;
  const end = Math.min(first + MAX_TEMPLATE_TOKENS, codes.length);
  for (let token = first; token < end && !";{})]".includes(codes[token] ?? ""); token = tokens.close(token) + 1) {
    if (codes[token] !== Code.binary) continue;
    const operator = tokens.name(token);
    if (inExpression && /^(&&|\|\|)$/.test(operator) && codes[token + 1] !== Code.binary) break;
    depth += ANGLES[operator] ?? 0;
    if (depth <= 0) return depth === 0 ? token + 1 : first;
  }
  return first;
}

/** Reads `a::b<T>::c`, and gives its names and the token after it. */
export function readScopedName(tokens: Tokens, first: number): { names: string[]; end: number } {
  const names: string[] = [];
  let token = first;
  for (;;) {
    const isDestructor = tokens.codes[token] === Code.not;
    const word = wordAt(tokens, token + Number(isDestructor));
    if (!word) return { names, end: Math.max(token, first + 1) };
    names.push(isDestructor ? `~${word}` : word);
    token += isDestructor ? 2 : 1;
    if (word === "operator") return { names, end: endOfOperator(tokens, token) };
    token = skipTemplateArguments(tokens, token);
    if (!isScopeOperator(tokens, token)) return { names, end: token };
    token += 2;
  }
}

/** The parenthesis of the parameters, after `()`, `==` or the type that a conversion gives. */
function endOfOperator({ codes }: Tokens, first: number): number {
  let token = codes.startsWith("()(", first) ? first + 2 : first;
  while (token < codes.length && !"(;{".includes(codes[token] ?? "")) token++;
  return token;
}
