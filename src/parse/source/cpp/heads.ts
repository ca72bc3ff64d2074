import { Code } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";
import { looksLikeMacro } from "../c/words.js";
import { isColon, KEYWORDS, readScopedName, skipTemplateArguments } from "./syntax.js";

/** A name with its scopes, as in `Table::Open`. */
export interface ScopedName {
  names: string[];
  /** The token after it, which for a function opens its parameters. */
  end: number;
}

/** A declaration up to its body, its value or its semicolon. */
export interface Head {
  /** The names outside all brackets, up to the function's name or a colon. */
  words: ScopedName[];
  /** The name before the parameters, if it declares a function. */
  callable: ScopedName | undefined;
  /** The token that ends it: `{`, `=`, `;`, or the end of its scope. */
  end: number;
}

const POINTER_TO_FUNCTION = `(*${Code.name})(`;

export function readHead(tokens: Tokens, first: number, limit: number): Head {
  const { codes } = tokens;
  const head: Head = { words: [], callable: undefined, end: limit };
  /** The first macro with arguments. It is an annotation if a function's name follows, and otherwise is that name. */
  let macro: ScopedName | undefined;
  let isPastColon = false;
  let token = first;
  while (token < limit) {
    const code = codes[token];
    if (code === ";" || code === "=" || code === "}") break;
    // After a constructor's colon, `size_{0}` gives a member its value.
    const isValue =
      isPastColon && head.callable && (codes[token - 1] === Code.name || codes[token - 1] === Code.binary);
    if (code === "{" && !isValue) break;
    isPastColon ||= isColon(tokens, token);
    if (head.callable || isPastColon) {
      token = Math.max(skipTemplateArguments(tokens, token), tokens.close(token) + 1);
    } else if (codes.startsWith(POINTER_TO_FUNCTION, token)) {
      head.words.push({ names: [tokens.name(token + 2)], end: token + 3 });
      token = tokens.close(token) + 1;
    } else if (code === Code.name || code === Code.not) {
      const word = readScopedName(tokens, token);
      const name = word.names.at(-1) ?? "";
      const takesArguments = codes[word.end] === "(" && !codes.startsWith(POINTER_TO_FUNCTION, word.end);
      if (!takesArguments) head.words.push(word);
      else if (word.names.length === 1 && looksLikeMacro(name) && !/^__[a-z]/.test(name)) macro ??= word;
      else if (name === "operator" || !KEYWORDS.has(name)) head.callable = word;
      token = word.end;
    } else {
      token = tokens.close(token) + 1;
    }
  }
  head.end = Math.min(token, limit);
  const isLast = macro && head.words.every(({ end }) => end < macro.end);
  if (codes[head.end] === "{" && isLast) head.callable ??= macro;
  return head;
}
