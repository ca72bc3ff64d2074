import { Branches } from "./branches.js";
import {
  APOSTROPHE,
  countLines,
  endOfComment,
  endOfLiteral,
  endOfRawString,
  endOfWord,
  isWordCharacter,
  NEWLINE,
  QUOTE,
  SLASH,
  STAR,
  skipBlanks,
} from "./characters.js";
import type { Directives } from "./directives.js";
import { Code } from "./token-codes.js";
import { Tokens } from "./tokens.js";
import { ASSEMBLY, DROP, DROP_WITH_ARGUMENTS, TYPEOF, WEAK_WORDS, WORDS } from "./words.js";

const codeOf = (character: string): number => character.charCodeAt(0);
const NAME = codeOf(Code.name);
const PASTED = codeOf(Code.pasted);
const NUMBER = codeOf(Code.number);
const TYPE = codeOf(Code.builtinType);
const EXTERN = codeOf(Code.extern);
const HASH = codeOf("#");
const DOT = codeOf(".");
const OPEN = codeOf("(");
const CLOSE = codeOf(")");

/** Operators by their first character, longest first, with their codes. */
const OPERATORS: [spelling: string, code: number][][] = Array.from({ length: 128 }, () => []);
for (const [code, spellings] of Object.entries({
  [Code.ellipsis]: "...",
  [Code.compoundAssignment]: "<<= >>= += -= *= /= %= &= |= ^=",
  [Code.increment]: "++ --",
  [Code.member]: "-> .",
  [Code.binary]: "<< >> <= >= == != && || < > / % | ^",
  [Code.sign]: "+ -",
  [Code.not]: "! ~",
  ...Object.fromEntries([..."()[]{},;:?=*&"].map((character) => [character, character])),
})) {
  for (const spelling of spellings.split(" ")) OPERATORS[codeOf(spelling)]?.push([spelling, codeOf(code)]);
}
for (const operators of OPERATORS) operators.sort(([one], [other]) => other.length - one.length);

const DEPTH_CHANGES = new Int8Array(128);
for (const bracket of "([{") DEPTH_CHANGES[codeOf(bracket)] = 1;
for (const bracket of ")]}") DEPTH_CHANGES[codeOf(bracket)] = -1;

/** A cheap hash that lets most names skip the lookup in `WORDS`, and the substring that it needs. */
const fingerprint = (text: string, start: number, end: number): number =>
  (((end - start) * 131 + text.charCodeAt(start)) * 1021 +
    text.charCodeAt(end - 1) * 37 +
    text.charCodeAt((start + end) >> 1)) &
  0xffff;
const MAY_BE_WORD = new Uint8Array(0x10000);
for (const word of WORDS.keys()) MAY_BE_WORD[fingerprint(word, 0, word.length)] = 1;

/** The buffer of token codes. All lexers share it, since no two run at once. */
let codes = Buffer.alloc(1 << 16);

/** Splits C into tokens. With `directives`, preprocessor lines go there; without, the text is a macro's body. */
export function tokenize(text: string, firstLine: number, directives?: Directives): Tokens {
  return new Lexer(text, firstLine, directives).run();
}

class Lexer {
  private readonly tokens: Tokens;
  private readonly text: string;
  private readonly directives: Directives | undefined;
  private line: number;
  private count = 0;
  private depth = 0;
  /** The line of the first annotation since the last token, or 0. */
  private leadLine = 0;
  /** The depth within an annotation's arguments, -1 just before them, and 0 elsewhere. */
  private dropping = 0;
  private pasting = false;
  /** The end of the last assembler `.macro`, which headers share with assembly files and which is not C. */
  private assemblerEnd = 0;

  constructor(text: string, firstLine: number, directives: Directives | undefined) {
    this.tokens = new Tokens(text);
    this.text = text;
    this.line = firstLine;
    this.directives = directives;
  }

  run(): Tokens {
    const { text } = this;
    const branches = new Branches();
    let at = 0;
    while (at < text.length) {
      const character = text.charCodeAt(at);
      let end = at + 1;
      if (character <= 32) {
        if (character === NEWLINE) this.line++;
      } else if (isWordCharacter(character)) {
        end = endOfWord(text, end);
        if (character > 57 || character < 48) this.word(at, end);
        else end = this.number(at, end);
      } else if (character === SLASH && (text.charCodeAt(end) === STAR || text.charCodeAt(end) === SLASH)) {
        end = endOfComment(text, at);
        this.line += countLines(text, at, end);
      } else if (character === QUOTE || character === APOSTROPHE) {
        end = endOfRawString(text, at) ?? endOfLiteral(text, at);
        this.add(character === QUOTE ? QUOTE : NUMBER, at, end);
        this.line += countLines(text, at, end);
      } else if (character !== HASH) {
        end = this.operator(character, at);
      } else if (this.directives) {
        this.depth = branches.take(this.directives.read(at, this.line), codes, this.count, this.depth);
        this.line += this.directives.newlines;
        this.leadLine = 0;
        end = this.directives.end;
      } else {
        end = this.hash(at);
      }
      at = end;
    }
    this.tokens.finish(codes.toString("latin1", 0, this.count));
    return this.tokens;
  }

  private word(start: number, end: number): void {
    const { text, tokens } = this;
    if (this.dropping > 0 && WEAK_WORDS.has(text.slice(start, end))) tokens.weak.push(this.count);
    const code = MAY_BE_WORD[fingerprint(text, start, end)] ? WORDS.get(text.slice(start, end)) : undefined;
    if (code === undefined || this.pasting || codes[this.count - 1] === DOT) {
      this.add(NAME, start, end);
    } else if (this.dropping > 0 || (this.dropping < 0 && code === Code.goto)) {
      // The word is skipped: it is within dropped arguments, or is the `goto` of `asm goto`.
    } else if (code === DROP || code === DROP_WITH_ARGUMENTS || code === ASSEMBLY) {
      this.leadLine ||= this.line;
      if (code !== DROP) this.dropping = -1;
      else if (WEAK_WORDS.has(text.slice(start, end))) tokens.weak.push(this.count);
      if (code === ASSEMBLY && this.depth === 0) tokens.assembly.push({ start: end, end: -1, line: this.line });
    } else if (code === TYPEOF) {
      this.add(TYPE, start, end);
      this.dropping = -1;
    } else {
      this.add(codeOf(code), start, end);
    }
  }

  private number(start: number, digitsEnd: number): number {
    const isFraction = this.text[digitsEnd] === "." && this.text[digitsEnd + 1] !== ".";
    let end = isFraction ? endOfWord(this.text, digitsEnd + 1) : digitsEnd;
    // Digit separators, as in 1'000'000.
    while (this.text[end] === "'" && /[\da-f]/i.test(this.text[end + 1] ?? "")) end = endOfWord(this.text, end + 1);
    this.add(NUMBER, start, end);
    return end;
  }

  private operator(character: number, start: number): number {
    if (character === DOT && this.text[start + 1] === "m" && this.directives) {
      this.assemblerEnd = this.directives.readAssemblerMacro(start, this.line) ?? this.assemblerEnd;
    }
    for (const operator of OPERATORS[character] ?? []) {
      const spelling = operator[0];
      if (spelling.length > 1 && !this.text.startsWith(spelling, start)) continue;
      this.add(operator[1], start, start + spelling.length);
      return start + spelling.length;
    }
    return start + 1;
  }

  /** In a macro's body, `##` pastes and `#name` is a string. */
  private hash(start: number): number {
    if (this.text[start + 1] === "#") {
      const last = codes[this.count - 1];
      this.pasting = this.dropping === 0 && (last === NAME || last === PASTED || last === NUMBER);
      return start + 2;
    }
    const end = endOfWord(this.text, skipBlanks(this.text, start + 1));
    this.add(QUOTE, start, end);
    return end;
  }

  private add(code: number, start: number, end: number): void {
    if (start < this.assemblerEnd || (this.dropping !== 0 && this.drop(code, end))) return;
    const { tokens, count } = this;
    const last = count > 0 ? codes[count - 1] : 0;
    // A name next to a string is taken for a macro that continues it, except after `extern "C"`.
    const joinsString =
      last === QUOTE
        ? code === QUOTE || (code === NAME && codes[count - 2] !== EXTERN)
        : code === QUOTE && last === NAME;
    if (this.pasting || joinsString || (code === TYPE && last === TYPE)) {
      codes[count - 1] = this.pasting ? PASTED : joinsString ? QUOTE : TYPE;
      tokens.ends[count - 1] = end;
      this.pasting = false;
      this.leadLine = 0;
      return;
    }
    if (this.leadLine !== 0) {
      if (this.leadLine < this.line) tokens.leadLines.set(count, this.leadLine);
      this.leadLine = 0;
    }
    if (count === codes.length) codes = Buffer.concat([codes], count * 2);
    codes[this.count++] = code;
    this.depth += DEPTH_CHANGES[code] as number;
    tokens.starts.push(start);
    tokens.ends.push(end);
    tokens.lines.push(this.line);
  }

  /** Whether the token is part of an annotation's arguments. A semicolon ends them, in case `#if` unbalanced them. */
  private drop(code: number, end: number): boolean {
    const isDropped = this.dropping < 0 ? code === OPEN : code !== codeOf(";");
    if (!isDropped) this.dropping = 0;
    else if (code === OPEN) this.dropping = Math.max(this.dropping, 0) + 1;
    else if (code === CLOSE) this.dropping--;
    const assembly = this.tokens.assembly.at(-1);
    if (this.dropping === 0 && assembly?.end === -1) assembly.end = end;
    return isDropped;
  }
}
