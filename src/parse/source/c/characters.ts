/** Scanning below the level of tokens, shared by the lexer and the directive scanner. */

import { withoutComments } from "../comments.js";

export const NEWLINE = 10;
const BACKSLASH = 92;
export const SLASH = 47;
export const STAR = 42;
export const QUOTE = 34;
export const APOSTROPHE = 39;

const WORD_CHARACTERS = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w$]/.test(String.fromCharCode(code))));

export function isWordCharacter(code: number): boolean {
  return code < 128 ? WORD_CHARACTERS[code] === 1 : code >= 0xc0 && code !== 0xfeff;
}

export function endOfWord(text: string, from: number): number {
  let at = from;
  while (at < text.length && isWordCharacter(text.charCodeAt(at))) at++;
  return at;
}

export function skipBlanks(text: string, from: number): number {
  let at = from;
  while (text[at] === " " || text[at] === "\t") at++;
  return at;
}

export function countLines(text: string, from: number, end: number): number {
  // Slice first, or in a one-line generated table each `indexOf` would scan to the end of that line.
  const part = text.slice(from, end);
  let count = 0;
  for (let at = part.indexOf("\n"); at >= 0; at = part.indexOf("\n", at + 1)) count++;
  return count;
}

export function isContinued(text: string, newline: number): boolean {
  const last = text.charCodeAt(newline - 1);
  return last === BACKSLASH || (last === 13 && text.charCodeAt(newline - 2) === BACKSLASH);
}

/** The offset just past the comment that starts at `from`. A line comment ends before its newline. */
export function endOfComment(text: string, from: number): number {
  if (text.charCodeAt(from + 1) === STAR) {
    const close = text.indexOf("*/", from + 2);
    return close < 0 ? text.length : close + 2;
  }
  let end = text.indexOf("\n", from);
  while (end >= 0 && isContinued(text, end)) end = text.indexOf("\n", end + 1);
  return end < 0 ? text.length : end;
}

/**
 * The offset just past the string or character literal at `from`. An unterminated literal, as in prose under `#if 0`,
 * ends with its line.
 */
export function endOfLiteral(text: string, from: number): number {
  const quote = text.charCodeAt(from);
  for (let at = from + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === quote) return at + 1;
    if (code === NEWLINE) return at;
    if (code === BACKSLASH) at += text.charCodeAt(at + 1) === 13 ? 2 : 1;
  }
  return text.length;
}

const RAW_STRING = /(?<=\b(?:u8|[uUL])?R)"([^\s()\\"]{0,16})\(/y;

/** Just past the raw string of C++, as `R"x(...)x"`, whose quote is at `from`; undefined if it is not one. */
export function endOfRawString(text: string, from: number): number | undefined {
  if (text[from - 1] !== "R") return undefined;
  RAW_STRING.lastIndex = from;
  const delimiter = RAW_STRING.exec(text)?.[1];
  const close = delimiter === undefined ? -1 : text.indexOf(`)${delimiter}"`, from);
  return close < 0 ? undefined : text.indexOf('"', close) + 1;
}

/** The text on one line, without comments and line continuations. */
export function flatten(text: string): string {
  return withoutComments(text)
    .replace(/(?:\\\r?\n|\s)+/g, " ")
    .trim();
}
