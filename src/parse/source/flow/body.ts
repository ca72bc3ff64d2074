import { Directives } from "../c/directives.js";
import { tokenize } from "../c/lexer.js";
import { Code } from "../c/token-codes.js";
import type { Tokens } from "../c/tokens.js";
import { skipTemplateArguments } from "../cpp/syntax.js";

const DEFINE = /^\s*#\s*define\s+\w+/;

/** One function or macro, cut into tokens when a question is asked about its calls. */
export class Body {
  readonly tokens: Tokens;
  readonly isMacro: boolean;
  /** Its statements are the tokens in [first, end). */
  readonly first: number;
  readonly end: number;
  /** For each token, the opening bracket that encloses it. For a closing bracket, the one that it closes. */
  readonly #openers: number[] = [];

  constructor(source: string, firstLine: number) {
    const text = source.replace(DEFINE, "");
    this.isMacro = text !== source;
    this.tokens = tokenize(text, firstLine, this.isMacro ? undefined : new Directives(text));
    const { codes } = this.tokens;
    const open: number[] = [];
    for (let token = 0; token < codes.length; token++) {
      while (open.length > 0 && this.tokens.close(open.at(-1) ?? 0) < token) open.pop();
      this.#openers.push(open.at(-1) ?? -1);
      if (this.tokens.close(token) > token) open.push(token);
    }
    this.end = codes.length;
    if (this.isMacro) this.first = text.startsWith("(") ? this.tokens.close(0) + 1 : 0;
    else this.first = Math.max(0, this.opener(codes.lastIndexOf("}")));
  }

  /** What precedes the statements, with the annotations that the tokens leave out. */
  get header(): string {
    return this.tokens.text.slice(0, this.tokens.starts[this.first]);
  }

  opener(token: number): number {
    return this.#openers[token] ?? -1;
  }

  /** The tokens in [first, end) as they are written, without white space. */
  textOf(first: number, end: number): string {
    return Array.from({ length: Math.max(end - first, 0) }, (_, at) => this.tokens.name(first + at)).join("");
  }

  /** The first token of `a->b[i].c` or `f(x)->g`, given its last. */
  startOfOperand(last: number): number {
    const { codes } = this.tokens;
    let token = last;
    for (;;) {
      const opener = codes[token] === ")" || codes[token] === "]" ? this.opener(token) : -1;
      if (opener >= 0 && (codes[opener - 1] === Code.name || codes[opener - 1] === "]")) token = opener - 1;
      else if (opener >= 0) return opener;
      else if (codes[token - 1] === Code.member && token > 1) token -= 2;
      else if (codes.startsWith(`${Code.name}::`, token - 3) && token > 2) token -= 3;
      else return token;
    }
  }

  /**
   * The opening parenthesis of each call of `name` on a line. If the name is only passed to a macro, the macro's
   * parenthesis is given, since the macro calls it. Without `name`, it finds calls through a parameter or a local.
   */
  callsAt(line: number, name: string | undefined): number[] {
    const { tokens } = this;
    const { codes } = tokens;
    const named = (token: number): boolean =>
      name === undefined ? this.#isVariable(tokens.name(token)) : tokens.name(token) === name;
    const called: number[] = [];
    const handed: number[] = [];
    for (let token = this.first; token < this.end && tokens.line(token) <= line; token++) {
      if (tokens.line(token) < line || codes[token] !== Code.name || !named(token)) continue;
      let next = skipTemplateArguments(tokens, token + 1, true);
      while (codes[next] === "[" || (codes[next] === ")" && codes[next + 1] === "(")) next = tokens.close(next) + 1;
      // `Lock held(&mutex)` calls `Lock`.
      if (codes[next] === Code.name) next++;
      if (codes[next] === "(") called.push(next);
      else if (codes[this.opener(token) - 1] === Code.name) handed.push(this.opener(token));
    }
    return called.length > 0 ? called : handed.slice(0, 1);
  }

  #isVariable(name: string): boolean {
    const { codes } = this.tokens;
    return [...codes].some((code, at) => code === Code.name && codes[at + 1] !== "(" && this.tokens.name(at) === name);
  }
}
