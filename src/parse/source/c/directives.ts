import type { Definition } from "../../../contract/source-facts.js";
import {
  APOSTROPHE,
  countLines,
  endOfComment,
  endOfLiteral,
  endOfWord,
  flatten,
  isContinued,
  NEWLINE,
  QUOTE,
  SLASH,
  STAR,
  skipBlanks,
} from "./characters.js";

/** A `#define` whose body may hold code. Plain constants, of which Linux has six million, are only definitions. */
export interface MacroSource {
  name: string;
  line: number;
  /** The offsets of the text that follows the macro's name. */
  start: number;
  end: number;
}

/** What a directive does to the nesting of conditions. */
export type Branching = "if" | "if-never" | "else" | "endif" | undefined;

interface Branch {
  /** The negations of the earlier branches' tests. */
  passed: string[];
  test: string | undefined;
  /** The whole condition, with those of the enclosing branches. */
  condition: string | undefined;
}

const MAX_CONDITION_LENGTH = 400;
const ASSEMBLER_MACRO = /\.macro[ \t]+(\w+)[\s\S]{0,20000}?\.endm/y;
const GUARD = /^!defined ?\(? ?(\w+)/;
const GUARD_DEFINITION = /(?:\s|\/\*[^*]*\*\/)*#\s*define\s+(\w+)[ \t]*1?[ \t]*(?:\r?\n|\/[*/])/y;

/** Reads preprocessor lines, so that they never reach the parser. */
export class Directives {
  readonly definitions: Definition[] = [];
  readonly macros: MacroSource[] = [];
  /** Where the last directive ended, and how many newlines it contained. */
  end = 0;
  newlines = 0;
  private readonly text: string;
  private readonly branches: Branch[] = [];
  private readonly changes: { line: number; condition: string | undefined }[] = [];
  private mayHoldCode = false;

  constructor(text: string) {
    this.text = text;
  }

  /** Reads the directive whose `#` is at `hash`. */
  read(hash: number, line: number): Branching {
    const { text } = this;
    const wordStart = skipBlanks(text, hash + 1);
    const wordEnd = endOfWord(text, wordStart);
    if (wordEnd - wordStart === 6 && text.startsWith("define", wordStart)) {
      this.define(skipBlanks(text, wordEnd), line);
      return undefined;
    }
    this.findEnd(wordEnd);
    const word = text.slice(wordStart, wordEnd);
    if (!/^(if|el|endif)/.test(word)) return undefined;
    const branching = this.branch(word, flatten(text.slice(wordEnd, this.end)));
    this.changes.push({ line, condition: this.branches.at(-1)?.condition });
    return branching;
  }

  /** If an assembler's `.macro` starts at `dot`, records it and gives its end. */
  readAssemblerMacro(dot: number, line: number): number | undefined {
    ASSEMBLER_MACRO.lastIndex = dot;
    const [whole, name] = ASSEMBLER_MACRO.exec(this.text) ?? [];
    if (!whole || !name) return undefined;
    this.definitions.push({ name, kind: "macro", startLine: line, endLine: line + countLines(whole, 0, whole.length) });
    return dot + whole.length;
  }

  /** Gives each definition, which must be in line order, the condition in force at its first line. */
  applyConditions(definitions: readonly Definition[]): void {
    let next = 0;
    let condition: string | undefined;
    for (const definition of definitions) {
      for (let change = this.changes[next]; change && change.line < definition.startLine; change = this.changes[next]) {
        condition = change.condition;
        next++;
      }
      if (condition) definition.condition = condition;
    }
  }

  private define(nameStart: number, line: number): void {
    const nameEnd = endOfWord(this.text, nameStart);
    this.findEnd(nameEnd);
    if (nameEnd === nameStart) return;
    const name = this.text.slice(nameStart, nameEnd);
    this.definitions.push({ name, kind: "macro", startLine: line, endLine: line + this.newlines });
    if (this.mayHoldCode) this.macros.push({ name, line, start: nameEnd, end: this.end });
  }

  private findEnd(from: number): void {
    const { text } = this;
    let at = from;
    this.newlines = 0;
    this.mayHoldCode = text[from] === "(";
    while (at < text.length) {
      const code = text.charCodeAt(at);
      let next = at + 1;
      if (code === NEWLINE) {
        if (!isContinued(text, at)) break;
        this.newlines++;
      } else if (code >= 48 && code <= 57) {
        next = endOfWord(text, at);
      } else if (code >= 65) {
        this.mayHoldCode = true;
      } else if (code === QUOTE || code === APOSTROPHE) {
        next = endOfLiteral(text, at);
        this.newlines += countLines(text, at, next);
      } else if (code === SLASH && (text.charCodeAt(next) === STAR || text.charCodeAt(next) === SLASH)) {
        next = endOfComment(text, at);
        this.newlines += countLines(text, at, next);
      }
      at = next;
    }
    this.end = at;
  }

  private branch(word: string, argument: string): Branching {
    let test: string | undefined = argument;
    if (word.endsWith("ndef")) test = `!defined(${argument})`;
    else if (word.endsWith("def")) test = `defined(${argument})`;

    if (word.startsWith("if")) {
      this.enter([], this.isGuard(test) ? undefined : test);
      return test === "0" ? "if-never" : "if";
    }
    const left = this.branches.pop();
    if (!left) return undefined;
    if (word === "endif") return "endif";
    const passed = left.test ? [...left.passed.slice(-20), negate(left.test)] : left.passed;
    this.enter(passed, word === "else" ? undefined : test);
    return "else";
  }

  private enter(passed: string[], test: string | undefined): void {
    const own = test?.includes("||") ? `(${test})` : test;
    const whole = [this.branches.at(-1)?.condition, ...passed, own].filter(Boolean).join(" && ");
    const condition = whole.length > MAX_CONDITION_LENGTH ? `... ${whole.slice(-MAX_CONDITION_LENGTH)}` : whole;
    this.branches.push({ passed, test, condition: whole === own ? test : condition || undefined });
  }

  private isGuard(test: string): boolean {
    if (this.branches.length > 0) return false;
    const name = GUARD.exec(test)?.[1];
    GUARD_DEFINITION.lastIndex = this.end;
    if (name === undefined || GUARD_DEFINITION.exec(this.text)?.[1] !== name) return false;
    return this.changes.length === 0 || /_H_*$/.test(name);
  }
}

function negate(test: string): string {
  if (!/^!?\w+(\(\w+\))?$/.test(test)) return `!(${test})`;
  return test.startsWith("!") ? test.slice(1) : `!${test}`;
}
